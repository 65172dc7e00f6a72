package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/search/testcase"
)

// makeCases turns what the last step came across into cases.
func (w *worker) makeCases(state *machine.State) {
	s := w.search
	w.checkFindings(state)
	for _, seen := range w.sightings {
		if seen.goal.Target != nil {
			w.pursue(seen, state)
		} else {
			w.pursueError(seen, state)
		}
	}
	faultsAnew := w.faultsAnew(state)
	if len(s.goals) > 0 {
		if faultsAnew {
			w.keepFault(state)
		}
		return
	}
	defer w.takeChances() // last, since the state's own case may have them
	end := state.End().Kind
	completed := end == machine.Exited || end == machine.Killed || end == machine.Exhausted
	always := s.options.KeepAll && completed && !state.IsScout() && !state.Repeats() && !w.hasCase(state)
	if wanted := always || w.unconfirmed && !s.options.KeepAll || faultsAnew; w.departs(state, w.novel || faultsAnew) || !wanted {
		return
	}
	if run := w.rerun(state, state.Path(), state.Witness()); run != nil {
		w.keep(run, always)
	}
}

// keep makes a case of a run that has a new fault or adds coverage.
func (w *worker) keep(run *rerun, always bool) {
	cases := w.search.cases
	switch hasGoals := len(w.search.goals) > 0; {
	case !cases.claim(run.result.Findings) && (hasGoals || !run.novel && !always):
	case w.search.assistant != nil:
		w.search.assistant.collect(run, always)
	default:
		cases.enqueue(run, hasGoals)
	}
}

// keepFault makes a case of a fault that was met on the way to a target. The verdict does not rest on it.
func (w *worker) keepFault(state *machine.State) {
	witness := w.prettified(state, state.Path(), state.Witness())
	if run := w.rerunner.run(w.search.program.Shape().Input(witness), state.Instructions()); run != nil {
		run.witness = w.search.inputOf(witness)
		w.keep(run, false)
	}
}

// pursueError makes a case of a memory error that no target asked for.
func (w *worker) pursueError(seen sighting, state *machine.State) {
	const maxAttempts = 8
	run := w.rerun(state, seen.path, seen.witness)
	if run == nil {
		return
	}
	if w.keep(run, false); len(run.errors) == 0 {
		w.missed(seen)
		w.tally.addGap(seen.gap("an input made no memory error when run from the start"), seen.site)
	}
	seen.goal.mutex.Lock() // an audit takes a worker's goal to others
	defer seen.goal.mutex.Unlock()
	if seen.goal.diverged++; seen.goal.diverged >= maxAttempts {
		seen.goal.met.Store(true)
	}
}

// rerun runs a witness of a path that a state has taken.
func (w *worker) rerun(state *machine.State, path *solver.Path, witness expr.Witness) *rerun {
	return w.rerunWitness(w.prettified(state, path, witness), state.Instructions(), state.SiteOf(state.PC()))
}

func (w *worker) prettified(state *machine.State, path *solver.Path, witness expr.Witness) expr.Witness {
	// A scout's path does not say what it relied on, so no byte may change.
	if !state.IsScout() && state.Departure(witness) == "" {
		if pretty := w.machine.Solver().Prettify(path, witness); state.Departure(pretty) == "" {
			return pretty
		}
	}
	return witness
}

func (w *worker) rerunWitness(witness expr.Witness, instructions uint64, site machine.Site) *rerun {
	run := w.rerunner.run(w.search.program.Shape().Input(witness), instructions)
	if run == nil {
		w.tally.addGap("no time was left to confirm an input", site)
		return nil
	}
	run.witness = w.search.inputOf(witness)
	return run
}

// maxDivergedCases is how many cases are kept for one goal that the real CPU does not bear out.
const maxDivergedCases = 3

func (w *worker) pursue(seen sighting, state *machine.State) {
	g := seen.goal
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.met.Load() {
		return
	}
	if run := w.rerun(state, seen.path, seen.witness); run != nil {
		w.settleSighting(seen, run)
	}
}

// settleSighting confirms a sighting by its whole run, and ends the search if it meets the last goal.
func (w *worker) settleSighting(seen sighting, run *rerun) {
	s, g := w.search, seen.goal
	switch {
	case !run.meets(g.Target) && seen.isLead && g.Arrival != nil:
		w.settleArrival(seen, run)
		return
	case !run.meets(g.Target) && seen.departure != "":
		if c := s.tryChance(seen, run); c != nil {
			s.meet(g, c)
		} else {
			w.tally.addGap(seen.departure.Gap(), seen.site)
		}
		return
	case !run.meets(g.Target) && seen.isLead:
		w.missed(seen)
		// The search's heap is not laid out quite as a run's, so some input like this one may yet abort.
		w.tally.addGap("a memory error did not end in the abort", seen.site)
		if s.options.Accept != nil && g.leads.isNews(run) {
			s.offer(g, run)
		} else if s.assistant != nil && s.assistant.Terms.WantsLeads && g.leads.isNews(run) {
			s.collectSighting(seen, run)
		}
		return
	case !run.meets(g.Target):
		w.missed(seen)
		w.tally.addGap("an input did not reach the target when run from the start", seen.site)
		return
	case slices.ContainsFunc(s.avoid, run.meets):
		w.missed(seen)
		w.tally.addGap("an input reached the target, but also an outcome to avoid", seen.site)
		return
	case s.assistant != nil:
		s.collectSighting(seen, run)
		return
	case s.options.Accept != nil:
		if s.offer(g, run); !g.met.Load() {
			w.tally.addGap("an input reached the target, but was turned down", seen.site)
		}
		return
	}
	c, native := s.cases.confirm(run)
	for _, other := range s.goals {
		// The run may have gone on to another goal by way of a place to avoid.
		if other == g || len(s.avoid) == 0 && run.meets(other.Target) {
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
	s.meet(g, c)
}

// meet stores the case of a goal, and ends the search if that was the last.
func (s *Search) meet(g *goal, c *testcase.Case) {
	if g.finding = s.cases.store(c); g.finding == nil {
		return
	}
	g.finding.Target = g.Text
	g.met.Store(true)
	if s.isReached() {
		s.scheduler.onStop()
	}
}
