package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/internal/share"
)

// A seed is a given input whose path has yet to be forked along.
type seed struct {
	witness      expr.Witness
	instructions uint64
	tries        int
}

// A seedReplay is the Explorer that follows seeds, with half of the work. Those that found something go first.
type seedReplay struct {
	scheduler *scheduler
	waiting   []seed
	novel     int // how many did, while they are being added
	credit    share.Credit
}

const (
	seedWork = 10 * followingWork
	// The state that a seed leads to may be running each time that it asks.
	seedTries = 64
)

func (r *seedReplay) add(run *machine.State, found []discovery) {
	r.scheduler.mutex.Lock()
	defer r.scheduler.mutex.Unlock()
	r.scheduler.search.Steering.publish(run, found, true)
	at := len(r.waiting)
	if len(found) > 0 {
		at = r.novel
		r.novel++
	}
	r.waiting = slices.Insert(r.waiting, at, seed{witness: run.Witness(), instructions: run.Instructions()})
}

// Choose implements Explorer.
func (r *seedReplay) Choose(w *Worker, isIdle bool) Job {
	s := r.scheduler
	if isIdle || len(r.waiting) == 0 || r.credit.Left() < 0 || s.living == 0 {
		return Job{}
	}
	next := r.waiting[0]
	r.waiting = r.waiting[1:]
	switch e := s.adopter.holder(w.Machine, next.witness); {
	case e == nil:
	case s.adopter.isFree(e):
		j := s.adopter.follow(e, next.witness, next.instructions+1, seedWork)
		j.Note = r
		return j
	default:
		if next.tries++; next.tries < seedTries {
			r.waiting = append(r.waiting, next)
		}
	}
	return Job{}
}

// Done implements Explorer.
func (r *seedReplay) Done(_ *Worker, j *Job, report *Report) {
	if j.Note == r {
		r.credit.Pay(report.Work)
	} else {
		r.credit.Earn(report.Work)
	}
}
