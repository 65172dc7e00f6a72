package engine

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/coverage"
)

// StepAside runs a job whose state only guesses at inputs. Its paths, gaps and failed candidates say nothing of the search,
// and an edge that it takes stays new to real runs. seen is the edges that such states have taken before any real run.
// StepAside also reports whether the state's input is worth a Try.
func (w *Worker) StepAside(j *Job, seen *coverage.Set) (r Report, hasFound bool) {
	w.Counters, w.observer.seenAside = &w.allCounters.aside, seen
	r = w.step(j, w.Machine, w.runPath)
	w.Counters, w.observer.seenAside = &w.allCounters.own, nil
	return r, w.novel || w.unconfirmed
}

// StepOn runs a job on a machine from NewMachine. It counts no path and no gap: the forward search answers for those.
// run reports whether the state has ended.
func (w *Worker) StepOn(m *machine.Machine, j *Job, run func() (ended bool)) Report {
	return w.step(j, m, func(j *Job, r *Report) {
		r.Ended = run()
		if state := j.Entry.State; state.End().Kind == machine.Killed && !w.search.Is(state, Hypothetical) {
			w.detector.checkEnd(state)
		}
	})
}
