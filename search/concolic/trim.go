package concolic

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/engine"
)

// A shrinker tries smaller forms of an input. holds says whether one does as well, and so takes its place.
type shrinker = func(data []byte, holds func(smaller []byte) bool)

// acceptanceOf judges a run that has exited.
func acceptanceOf(s *machine.State) (a engine.Acceptance) {
	if s.End().Status.Bits&0xff == 0 {
		a++
	}
	if !guest.Kernel(s).HasComplained() {
		a++
	}
	return a
}

// trim returns the smallest input that it finds which has all that is new about the last run, and runs that.
func (w *worker) trim(data []byte, s *machine.State, shrink shrinker) ([]byte, *machine.State) {
	acceptance, limit := acceptanceOf(s), 2*w.ran
	news := w.coverage.news(&w.hits, acceptance)
	if len(news) == 0 {
		return data, s
	}
	shrink(data, func(smaller []byte) bool {
		s := w.run(smaller, limit)
		if s == nil || s.End().Kind != machine.Exited || acceptanceOf(s) < acceptance || !w.hits.hasAll(news) {
			return false
		}
		data = smaller
		return true
	})
	return data, w.run(data, limit)
}
