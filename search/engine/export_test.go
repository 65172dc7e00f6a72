package engine

import (
	"testing"

	"github.com/binexec/binexec/posixmodel/guest"
)

// Checkpoint saves a search that is under way, as the clock otherwise has it do.
func (s *Search) Checkpoint() error {
	_, err := s.saver.checkpoint()
	return err
}

// LoadForTest serves the tests that need the techniques, and so cannot be in this package.
func LoadForTest(t *testing.T, program string, words ...string) *guest.Program {
	t.Helper()
	return load(t, program, words...)
}
