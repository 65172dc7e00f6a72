package chopped

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/engine"
)

// A find is the input of a round's state that took a new edge.
type find struct {
	witness      expr.Witness
	instructions uint64
}

// step runs a state of a round. It has no slow queue, so it is given up at a hard query, or after long without a fork.
func (a *rounds) step(w *engine.Worker, j *engine.Job) (engine.Report, bool) {
	const mostAttempts, longestQuiet = 2, 30_000_000
	e := j.Entry
	if !isChopped(e) {
		return engine.Report{}, false
	}
	r, hasFound := w.StepAside(j, a.seen)
	if hasFound {
		a.finds[w.Index] = append(a.finds[w.Index], find{e.State.Witness(), e.State.Instructions()})
	}
	r.Ended = r.Ended || r.Stop == machine.Undecided && e.Attempts+1 >= mostAttempts || e.State.Depth() > 0 && e.Quiet > longestQuiet
	return r, true
}

// tryFinds runs whole what chopped states have found, so that the plain search goes on from there.
func (a *rounds) tryFinds(w *engine.Worker) {
	finds := a.finds[w.Index]
	if len(finds) == 0 {
		return
	}
	before := w.Machine.Work()
	for _, f := range finds {
		if _, isNovel := w.Runner.Try(f.witness, 4*f.instructions); isNovel {
			a.hasFound.Store(true)
		}
	}
	a.finds[w.Index] = finds[:0]
	w.Charge(w.Machine.Work() - before)
}
