package explore

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/binexec/binexec/internal/chop"
	"github.com/binexec/binexec/internal/coverage"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/prune"
	"github.com/binexec/binexec/internal/solver"
	"github.com/binexec/binexec/internal/target"
)

// A PruneMode says whether redundant states are dropped.
type PruneMode string

// The modes. The zero value is PruneOff.
const (
	PruneOff  PruneMode = "off"
	PruneOn   PruneMode = "on"
	PruneAuto PruneMode = "auto" // with a small share of the work, which grows while states match

	// pruneWatch drops nothing, but looks out for a write that refutes what an earlier run dropped.
	pruneWatch PruneMode = "watch"
)

// A pruner joins the detector of redundant states to a search.
type pruner struct {
	*prune.Detector
	isRefuted atomic.Bool
}

func (s *Search) preparePruning() error {
	mode := s.options.Prune
	s.pruner, s.scheduler.closer = nil, closer{}
	switch {
	case mode == "" || mode == PruneOff || mode == PruneAuto && s.options.KeepAll:
		return nil
	case mode != PruneOn && mode != PruneAuto && mode != pruneWatch:
		return fmt.Errorf("--prune %q: write auto, on or off", mode)
	}
	goals := prune.Goals{Unmet: s.unmetTargets, Avoid: s.avoid, Stubs: slices.Collect(maps.Keys(s.stubs))}
	if len(s.goals) == 0 {
		goals.Covered = []*coverage.Set{s.explored, s.confirmed}
	}
	s.scheduler.closer = newCloser(mode, len(s.goals) > 0)
	s.pruner = &pruner{Detector: prune.New(s.program, goals, s.scheduler.closer.mostBlocks)}
	return nil
}

// pruneModeAfter returns the mode in which to go on from other runs or tasks.
func (s *Search) pruneModeAfter(others *account) PruneMode {
	switch {
	case others.Refuted:
		return PruneOff
	case others.Summary.Pruned > 0 && s.pruner == nil:
		return pruneWatch
	}
	return s.options.Prune
}

func (s *Search) unmetTargets() (unmet []*target.Target) {
	for _, g := range s.goals {
		if !g.met.Load() {
			unmet = append(unmet, g.Target)
		}
	}
	return unmet
}

// A pruningStep is what one step of a worker has meant for pruning.
type pruningStep struct {
	isActive bool
	verdict  prune.Verdict
	stop     machine.Stop
	gaps     uint64 // the worker's count, before the step
	refutes  bool   // the state did what pruning takes to be impossible
	work     uint64 // of slicing
	matching uint64 // work, which is part of the step's
}

// runUnlessRedundant is Machine.Run for a state of the forward search. For one that it prunes, it returns Infeasible.
func (w *worker) runUnlessRedundant(j job, budget uint64) machine.Stop {
	m, p, step, state := w.forward, w.search.pruner, &w.pruning, j.entry.State
	if step.isActive = j.grant.prunes && !p.isRefuted.Load() && !chop.HasSkipped(state); !step.isActive {
		return m.Run(state, budget)
	}
	m.ForgetForks()
	step.stop = machine.Infeasible
	// A match before the query saves it. One after it can use the branch's own condition.
	if step.verdict = w.judge(j); step.verdict == prune.Explore && state.IsPending() {
		switch m.Confirm(state) {
		case solver.Unknown:
			step.stop = machine.Undecided
			return step.stop
		case solver.Unsat:
			return step.stop
		}
		step.verdict = w.judge(j)
	}
	if step.verdict == prune.Explore {
		p.Begin(state, j.grant.follows)
		step.stop = m.Run(state, budget)
	}
	return step.stop
}

func (w *worker) judge(j job) prune.Verdict {
	if !j.grant.matches {
		return prune.Explore
	}
	before := w.forward.Work()
	defer func() { w.pruning.matching += w.forward.Work() - before }()
	return w.search.pruner.Judge(w.forward, j.entry.State)
}

// finishPruning tells the detector of a step whose cases have been made, and lets it slice.
func (w *worker) finishPruning(j job, r *report) {
	m, p, step, state := w.forward, w.search.pruner, &w.pruning, j.entry.State
	if p == nil || j.entry.Keeper != nil {
		return
	}
	switch {
	case step.verdict != prune.Explore:
	case p.IsRefutedBy(state, len(r.forks) > 0):
		step.refutes = true
		p.isRefuted.Store(true)
	case step.isActive:
		p.Ran(state, step.stop, r.forks, w.tally.gapCount == step.gaps)
	}
	if step.isActive && j.grant.slicing > 0 && !p.isRefuted.Load() {
		// The machine is about to be used again, and its hooks to write where the report points.
		r.forks, r.found = slices.Clone(r.forks), slices.Clone(r.found)
		before, chances := m.Work(), len(w.outcomes.chances)
		p.Summarise(m, j.grant.slicing, j.grant.refines)
		step.work, w.outcomes.chances = m.Work()-before, w.outcomes.chances[:chances]
	}
	r.pruning = *step
}
