package engine

import (
	"slices"
	"sync"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/search/testcase"
)

// A judge runs from the start the inputs that a worker has come across, and decides which become cases.
type judge struct {
	worker   *Worker
	replayer *replayer
}

// A settler stores the cases that answer goals.
type settler struct {
	search    *Search
	accepting sync.Mutex // held during Options.Accept
}

// makeCases turns what the last step came across into cases.
func (u *judge) makeCases(state *machine.State) {
	w := u.worker
	s := w.search
	w.detector.checkFindings(state)
	for _, seen := range w.detector.candidates {
		w.Pursue(seen, state)
	}
	faultsAnew := w.detector.faultsAnew(state)
	if len(s.Goals) > 0 {
		if faultsAnew {
			u.keepFault(state)
		}
		return
	}
	defer w.outcomes.takeChances() // last, since the state's own case may have them
	end := state.End().Kind
	if linux.IsOrderly(state.End()) && state.Findings() == nil {
		w.announceExit(state)
	}
	completed := end == machine.Exited || end == machine.Killed || end == machine.Exhausted
	always := s.Options.KeepAll && completed && !state.IsConcreteRun() && !state.Repeats() && !u.hasCase(state)
	w.unconfirmed = w.observer.mayPayOwed(state) || w.unconfirmed
	if wanted := always || w.unconfirmed && !s.Options.KeepAll || faultsAnew || completed && s.mayCoverExcluded(state); u.departs(state, w.novel || faultsAnew) || !wanted {
		return
	}
	if run := u.replay(state, state.Path(), state.Witness()); run != nil {
		u.keep(run, always)
	}
}

// keep makes a case of a run that has a new fault or adds coverage.
func (u *judge) keep(run *replay, always bool) {
	w := u.worker
	cases := w.search.cases
	switch hasGoals := len(w.search.Goals) > 0; {
	case run.excused != nil && w.search.Program.Call().MayFindOtherwise(run.input.Stdin):
		cases.doubt(run) // and the fault stays unclaimed
	case !cases.claim(run.result.Findings) && (hasGoals || !run.novel && !always), w.search.Options.Accept != nil:
	case w.search.remoteWorker != nil:
		w.search.remoteWorker.collect(run, always)
	default:
		if len(run.result.Findings) == 0 { // more of one fault is no better test
			w.search.announceCase(run.input)
		}
		cases.enqueue(run, hasGoals)
	}
}

// keepFault makes a case of a fault that was met on the way to a target. The verdict does not rest on it.
func (u *judge) keepFault(state *machine.State) {
	witness := u.prettified(state, state.Path(), state.Witness())
	if run := u.replayer.run(u.worker.search.Program.Shape().Input(witness), state.Instructions()); run != nil {
		run.witness = u.worker.search.inputOf(witness)
		u.keep(run, false)
	}
}

// pursueError makes a case of a memory error that no target asked for.
func (u *judge) pursueError(seen Candidate, state *machine.State) {
	const maxAttempts = 8
	run := u.replay(state, seen.Path, seen.Witness)
	if run == nil {
		return
	}
	if u.keep(run, false); len(run.errors) == 0 {
		u.missed(seen)
		u.worker.Counters.AddGap(seen.gap("an input made no memory error when run from the start"), seen.site)
	}
	seen.Goal.mutex.Lock() // a full recovery takes a worker's goal to others
	defer seen.Goal.mutex.Unlock()
	if seen.Goal.diverged++; seen.Goal.diverged >= maxAttempts {
		seen.Goal.met.Store(true)
	}
}

// replay runs a witness of a path that a state has taken.
func (u *judge) replay(state *machine.State, path *solver.Path, witness expr.Witness) *replay {
	return u.replayWitness(u.prettified(state, path, witness), state.Instructions(), state.SiteOf(state.PC()))
}

func (u *judge) prettified(state *machine.State, path *solver.Path, witness expr.Witness) expr.Witness {
	// A concrete run's path does not say what it relied on, so no byte may change. Letters would put guessed numbers out of range.
	if !state.IsConcreteRun() && !u.worker.search.Program.Call().IsGuessed() && state.Departure(witness) == "" {
		if pretty := u.worker.active.Solver().Prettify(path, witness); state.Departure(pretty) == "" {
			return pretty
		}
	}
	return witness
}

func (u *judge) replayWitness(witness expr.Witness, instructions uint64, site machine.Site) *replay {
	w := u.worker
	run := u.replayer.run(w.search.Program.Shape().Input(witness), instructions)
	if run == nil {
		w.Counters.AddGap("no time was left to confirm an input", site)
		return nil
	}
	run.witness = w.search.inputOf(witness)
	return run
}

// maxDivergedCases is how many cases are kept for one goal that the real CPU does not bear out.
const maxDivergedCases = 3

func (u *judge) pursue(seen Candidate, state *machine.State) {
	g := seen.Goal
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.met.Load() {
		return
	}
	if run := u.replay(state, seen.Path, seen.Witness); run != nil {
		u.settleCandidate(seen, run)
	}
}

// settleCandidate confirms a candidate by its whole run, and ends the search if it meets the last goal.
func (u *judge) settleCandidate(seen Candidate, run *replay) {
	w := u.worker
	s, g := w.search, seen.Goal
	switch {
	case run.excused != nil:
		u.missed(seen)
		s.cases.doubt(run)
		return
	case !run.meets(g.Target) && seen.isPartial && g.Arrival != nil:
		u.settleArrival(seen, run)
		return
	case !run.meets(g.Target) && seen.departure != "":
		if c := s.settler.tryChance(seen, run); c != nil {
			s.settler.meet(g, c)
		} else {
			w.Counters.AddGap(seen.departure.Gap(), seen.site)
		}
		return
	case !run.meets(g.Target) && seen.isPartial:
		u.missed(seen)
		// The search's heap is not laid out quite as a run's, so some input like this one may yet abort.
		w.Counters.AddGap("a memory error did not end in the abort", seen.site)
		if s.Options.Accept != nil && g.partialMatches.isNews(run) {
			s.settler.offer(g, run)
		} else if s.remoteWorker != nil && s.remoteWorker.Terms.WantsPartial && g.partialMatches.isNews(run) {
			s.remoteWorker.collectCandidate(seen, run)
		}
		return
	case !run.meets(g.Target):
		u.missed(seen)
		w.Counters.AddGap("an input did not reach the target when run from the start", seen.site)
		return
	case slices.ContainsFunc(s.Avoid, run.meets):
		u.missed(seen)
		w.Counters.AddGap("an input reached the target, but also an outcome to avoid", seen.site)
		return
	case s.remoteWorker != nil:
		s.remoteWorker.collectCandidate(seen, run)
		return
	case s.Options.Accept != nil:
		if s.settler.offer(g, run); !g.met.Load() {
			w.Counters.AddGap("an input reached the target, but was turned down", seen.site)
		}
		return
	}
	c, native := s.cases.confirm(run)
	for _, other := range s.Goals {
		if run.meets(other.Target) {
			c.Reached = append(c.Reached, other.Text)
		}
	}
	if native != nil && !g.MetBy(native) {
		w.Counters.AddGap("an input did not reach the target on the real CPU", seen.site)
		if g.diverged++; g.diverged <= maxDivergedCases {
			s.cases.store(c)
		}
		return
	}
	s.settler.meet(g, c)
}

// meet stores the case of a Goal, and ends the search if that was the last.
func (t *settler) meet(g *Goal, c *testcase.Case) {
	s := t.search
	if g.finding = s.cases.store(c); g.finding == nil {
		return
	}
	g.finding.Target = g.Text
	g.met.Store(true)
	if s.isReached() {
		s.scheduler.onStop()
	}
}

// missed tells the verifier of a candidate that its whole run did not bear out.
func (u *judge) missed(seen Candidate) {
	if seen.Pending != nil {
		u.worker.search.verifier.Missed(u.worker, seen)
	}
}

// Pursue makes the case of a candidate that a state has led to. With no goal, that is for what its input covers.
func (w *Worker) Pursue(seen Candidate, state *machine.State) {
	switch {
	case seen.Goal == nil:
		if run := w.judge.replay(state, seen.Path, seen.Witness); run != nil {
			w.judge.keep(run, false)
		}
	case seen.Goal.Target == nil:
		w.judge.pursueError(seen, state)
	default:
		w.judge.pursue(seen, state)
	}
}
