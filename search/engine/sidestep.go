package engine

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
)

// A side is what a worker keeps apart for the chopped states of an autoSkipper. Their paths, gaps and
// failed sightings say nothing of the search, and what they cover may be covered by no real run.
type side struct {
	isRunning  bool
	tally      tally
	errorGoals map[machine.Site]*goal
	finds      []find
}

// A find is the input of a chopped state that took a new edge.
type find struct {
	witness      expr.Witness
	instructions uint64
}

// longestSideQuiet is the work without a fork after which a chopped state is given up: it has no slow lane.
const longestSideQuiet = 30_000_000

// turnAside swaps the worker's accounts with those of its side, or back.
func (w *worker) turnAside() {
	s := &w.side
	if s.errorGoals == nil {
		s.tally, s.errorGoals = newTally(), map[machine.Site]*goal{}
	}
	s.isRunning = !s.isRunning
	w.tally, s.tally = s.tally, w.tally
	w.errorGoals, s.errorGoals = s.errorGoals, w.errorGoals
}

func (w *worker) stepAside(j job) report {
	e := j.entry
	j.grant = grant{}
	w.turnAside()
	r := w.step(j)
	if w.novel || w.unconfirmed {
		w.side.finds = append(w.side.finds, find{e.State.Witness(), e.State.Instructions()})
	}
	w.turnAside()
	if r.undecided && e.Attempts+1 >= quickAttempts || e.State.Depth() > 0 && e.Quiet > longestSideQuiet {
		r.Ended, r.undecided = true, false
	}
	return r
}

// sideEdge is Edge for a chopped state. It leaves an edge to be news to the first real run that takes it.
func (w *worker) sideEdge(m *machine.Machine, from, to *machine.Unit) (again bool) {
	s := w.search
	if !s.explored.Lacks(from, to) {
		return false
	}
	if s.autoSkip.seen.Add(from, to) {
		w.novel = true
		w.noteChoppedEdge(m, from, to)
		w.unconfirmed = w.unconfirmed || s.confirmed.Lacks(from, to)
	}
	return true
}

// tryFinds runs whole what chopped states have found, so that the plain search goes on from there.
func (w *worker) tryFinds() {
	if len(w.side.finds) == 0 {
		return
	}
	before := w.forward.Work()
	for _, f := range w.side.finds {
		if w.try(f.witness, max(trialInstructions, 4*f.instructions)); w.novel {
			w.search.autoSkip.hasFound.Store(true)
		}
	}
	w.side.finds = w.side.finds[:0]
	w.search.scheduler.charge(w.forward.Work() - before)
}
