package engine

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/internal/chopped"
	"github.com/binexec/binexec/search/internal/redundant"
	"github.com/binexec/binexec/search/target"
)

// A PruneMode says whether redundant states are dropped.
type PruneMode string

// The modes. The zero value is PruneOff.
const (
	PruneOff  PruneMode = "off"
	PruneOn   PruneMode = "on"   // also on the assumption that no write leaves its object
	PruneAuto PruneMode = "auto" // only by a proof, and with a small share of the work, which grows while states match

	// pruneWatch drops nothing, but looks out for a write that refutes what an earlier run dropped.
	pruneWatch PruneMode = "watch"
)

// A pruner is what the workers share of pruning. The detector of redundant states comes with each job's grant.
type pruner struct {
	mayAssume bool // no target is a crash
	isRefuted atomic.Bool
}

func (s *Search) preparePruning() error {
	mode := s.options.Prune
	s.pruner, s.scheduler.closer = nil, closer{}
	switch {
	case mode == "" || mode == PruneOff || mode == PruneAuto && s.options.KeepAll:
		return nil
	case s.seeksHang(): // a slice leaves out the loops that decide nothing, and any of them may never end
		return nil
	case mode != PruneOn && mode != PruneAuto && mode != pruneWatch:
		return fmt.Errorf("--prune %q: write auto, on or off", mode)
	}
	goals := redundant.Goals{Unmet: s.unmetTargets, Avoid: s.avoid, Stubs: slices.Collect(maps.Keys(s.stubs))}
	if len(s.goals) == 0 {
		goals.Covered = []*coverage.Set{s.explored, s.confirmed}
	}
	if s.seeksOutcomes() {
		goals.Cases = s.confirmed
	}
	s.pruner = &pruner{mayAssume: !goals.SeekFaults()}
	if mode != pruneWatch {
		s.scheduler.closer = newCloser(mode, s.program, goals)
	}
	return nil
}

// pruneModeAfter returns the mode in which to go on from other runs or tasks.
func (s *Search) pruneModeAfter(others *account) PruneMode {
	switch {
	case others.Refuted && s.options.Prune == PruneOn:
		return PruneAuto
	case others.Summary.PrunedOnAssumption() > 0 && s.pruner == nil:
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
	verdict  redundant.Verdict
	stop     machine.Stop
	gaps     uint64 // the worker's count, before the step
	isCut    bool   // the state was ended from outside, which no replay of its path shows
	refutes  bool   // the state did what pruning takes to be impossible
	work     uint64 // of slicing
	matching uint64 // work, which is part of the step's
}

// runUnlessRedundant is Machine.Run for a state of the forward search. For one that it prunes, it returns Infeasible.
func (w *worker) runUnlessRedundant(j job, budget uint64) machine.Stop {
	m, step, state := w.forward, &w.pruning, j.entry.State
	if step.isActive = w.mayPrune(j) && !chopped.HasSkipped(state); !step.isActive {
		return m.Run(state, budget)
	}
	m.ForgetForks()
	step.stop = machine.Infeasible
	// A match before the query saves it. One after it can use the branch's own condition.
	if step.verdict = w.judge(j); step.verdict == redundant.Explore && state.IsPending() {
		switch m.Confirm(state) {
		case solver.Unknown:
			step.stop = machine.Undecided
			return step.stop
		case solver.Unsat:
			return step.stop
		}
		step.verdict = w.judge(j)
	}
	if step.verdict == redundant.Explore {
		j.grant.detector.Begin(state, j.grant.follows)
		step.stop = m.Run(state, budget)
	}
	return step.stop
}

// mayPrune reports false once the assumption on which a job would drop states is refuted.
func (w *worker) mayPrune(j job) bool {
	return j.grant.detector != nil && (j.grant.isGuess || !j.grant.detector.Assumes() || !w.search.pruner.isRefuted.Load())
}

func (w *worker) judge(j job) redundant.Verdict {
	if !j.grant.matches {
		return redundant.Explore
	}
	before := w.forward.Work()
	defer func() { w.pruning.matching += w.forward.Work() - before }()
	return j.grant.detector.Judge(w.forward, j.entry.State)
}

// finishPruning tells the detector of a step whose cases have been made, and lets it slice.
func (w *worker) finishPruning(j job, r *report) {
	m, p, step, state := w.forward, w.search.pruner, &w.pruning, j.entry.State
	if p == nil || j.entry.Keeper != nil {
		return
	}
	if step.refutes = step.verdict == redundant.Explore && p.mayAssume && redundant.Refutes(state, len(r.forks) > 0); step.refutes {
		p.isRefuted.Store(true)
	}
	step.isActive = step.isActive && w.mayPrune(j)
	if step.isActive && step.verdict == redundant.Explore {
		j.grant.detector.Ran(state, step.stop, r.forks, w.tally.gapCount == step.gaps && !step.isCut)
	}
	if step.isActive && j.grant.slicing > 0 {
		// The machine is about to be used again, and its hooks to write where the report points.
		r.forks, r.found = slices.Clone(r.forks), slices.Clone(r.found)
		before := m.Work()
		w.summarise(j.grant)
		step.work = m.Work() - before
	}
	r.pruning = *step
}

// summarise takes every chance of an outcome on the paths that a proof rests on: the states that it drops get none.
func (w *worker) summarise(g grant) {
	w.outcomes.takesAll = !g.detector.Assumes()
	g.detector.Summarise(w.forward, g.slicing, g.refines)
	if !w.outcomes.takesAll {
		w.outcomes.chances = w.outcomes.chances[:0]
	}
	w.outcomes.takesAll = false
	w.takeChances()
}
