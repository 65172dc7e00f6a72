package concolic

import (
	"testing"

	"github.com/binexec/binexec/search/checkpoint/codec/codectest"
)

func TestNoFieldOfAReleasedCheckpointIsDropped(t *testing.T) {
	codectest.ExpectFields[snapshot](t, "testdata/snapshot-3afef9a.txt")
}
