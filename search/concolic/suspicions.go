package concolic

import (
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/search/internal/share"
)

// suspicions decide which of a worker's runs are examined for the heap errors that they seem to make.
type suspicions struct {
	byKind map[memcheck.Suspicion]*recurrence
	run    uint64

	// Of the present run.
	isDue, damages bool
}

// A recurrence counts the runs that had one suspicion.
type recurrence struct{ runs, latest uint64 }

func (s *suspicions) begin() { s.run, s.isDue, s.damages = s.run+1, false, false }

// note has a suspicion examined in its first run, and then ever more rarely: it may be harmless in one input and not in another.
func (s *suspicions) note(suspicion memcheck.Suspicion) {
	r := s.byKind[suspicion]
	if r == nil {
		r = new(recurrence)
		s.byKind[suspicion] = r
	}
	if r.latest != s.run {
		r.runs, r.latest = r.runs+1, s.run
		s.isDue, s.damages = s.isDue || share.IsPowerOfFour(r.runs), s.damages || suspicion.Damages
	}
}
