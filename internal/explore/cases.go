package explore

import (
	"slices"

	"github.com/binexec/binexec/internal/expr"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/solver"
	"github.com/binexec/binexec/internal/target"
)

// makeCases turns what the last step came across into cases.
func (w *worker) makeCases(state *machine.State) {
	s := w.search
	for _, seen := range w.sightings {
		w.pursue(seen, state.Instructions())
	}
	if len(s.goals) > 0 {
		return
	}
	end := state.End().Kind
	completed := end == machine.Exited || end == machine.Killed || end == machine.Exhausted
	wanted := w.unconfirmed || end == machine.Killed && s.cases.isNewCrash(s.program.Result(w.machine, state).Outcome)
	if s.options.KeepAll {
		wanted = completed
	}
	if !wanted {
		return
	}
	if run := w.rerun(state.Path(), state.Witness(), state.Instructions()); run != nil {
		if crashesAnew := s.cases.claimCrash(run.result.Outcome); crashesAnew || run.novel || s.options.KeepAll {
			s.cases.enqueue(run, crashesAnew)
		}
	}
}

func (w *worker) rerun(path *solver.Path, witness expr.Witness, instructions uint64) *rerun {
	witness = w.machine.Solver().Prettify(path, witness)
	return w.rerunner.run(w.search.program.Shape().Input(witness), instructions)
}

// maxDivergedCases is how many cases are kept for one goal that the real CPU does not bear out.
const maxDivergedCases = 3

// pursue confirms a sighting, and ends the search if it meets the last goal.
func (w *worker) pursue(seen sighting, instructions uint64) {
	s, g := w.search, seen.goal
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.met.Load() {
		return
	}
	run := w.rerun(seen.path, seen.witness, instructions)
	switch {
	case run == nil:
		w.tally.addGap("no time was left to confirm an input", seen.site)
		return
	case !g.MetBy(&run.result):
		w.tally.addGap("an input did not reach the target when run from the start", seen.site)
		return
	case slices.ContainsFunc(s.avoid, func(t *target.Target) bool { return t.MetBy(&run.result) }):
		w.tally.addGap("an input reached the target, but also an outcome to avoid", seen.site)
		return
	}
	c, native := s.cases.confirm(run)
	for _, other := range s.goals {
		if other.MetBy(&run.result) {
			c.Reached = append(c.Reached, other.Text)
		}
	}
	if native != nil && !g.MetBy(native) {
		w.tally.addGap("an input did not reach the target on the real CPU", seen.site)
		if g.diverged++; g.diverged <= maxDivergedCases {
			s.cases.store(c)
		}
		return
	}
	if g.finding = s.cases.store(c); g.finding == nil {
		return
	}
	g.finding.Target = g.Text
	g.met.Store(true)
	if !slices.ContainsFunc(s.goals, func(other *goal) bool { return !other.met.Load() }) {
		s.scheduler.onStop()
	}
}
