package concolic

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/internal/share"
)

// overruns ration a worker's runs that last much longer than usual, and its cases that do not end.
type overruns struct{ runs, hangs share.Credit }

func newOverruns() overruns {
	return overruns{share.NewCredit(1.0/32, 8*leastLimit, 0), share.NewCredit(1.0/32, 1, 0)}
}

// examineHang takes one that has got somewhere new. Its case would wait long for the real CPU, so such cases are rationed.
func (o *overruns) examineHang(w *worker, data []byte, s *machine.State) {
	cost := uint64(200_000_000)
	if s.End().Kind != 0 { // it sleeps or prints, which is soon seen
		cost /= 8
	}
	o.hangs.Follow(w.work())
	if !w.host.IsStopped() && !w.search.WantsOnlyCrash() && (o.hangs.IsDue() || w.search.SeeksHang()) && w.coverage.mergeCrash(&w.hits, edgeOf(0, 0)) {
		if w.examine(data, s.Instructions()-w.ran); w.search.Options.Infers {
			o.hangs.Pay(cost)
		}
	}
}

// run cuts short a run that is much longer than usual. Most such are only slow, which is dear to find out.
// It is patient with one that has got somewhere new, and with others for a small part of the work.
func (o *overruns) run(w *worker, data []byte, usual, limit uint64) (_ *machine.State, isPatient bool) {
	if usual == 0 || 4*usual >= limit {
		return w.run(data, limit), true
	}
	s := w.run(data, 4*usual)
	if s == nil || s.End().Kind != 0 {
		return s, true
	}
	o.runs.Follow(w.work())
	if !o.runs.IsDue() && (len(w.coverage.news(&w.hits, 0)) == 0 || !w.coverage.mergeCrash(&w.hits, edgeOf(0, 1))) {
		return s, false
	}
	before := w.work()
	s = w.run(data, limit)
	o.runs.Pay(w.work() - before)
	return s, true
}
