package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/target"
)

// Try runs an input concretely for about so many instructions, and makes its cases. If it finds new code, the symbolic
// search goes on along its path. Try returns nil for a witness that the shape rules out.
func (w *Worker) Try(witness expr.Witness, instructions uint64) (run *machine.State, isNovel bool) {
	const leastInstructions = 300_000
	if run = w.runInput(witness, max(instructions, leastInstructions)); run != nil && w.novel {
		w.search.scheduler.adopter.adopt(w, run, w.discoveries)
	}
	return run, w.novel
}

func (w *Worker) runInput(witness expr.Witness, instructions uint64) *machine.State {
	w.active = w.Machine
	w.forgetStep()
	base := w.bases.For(w, w.Machine, witness)
	if base == nil {
		return nil
	}
	run := base.Concrete(witness)
	w.RunConcretely(run, instructions)
	return run
}

// RunConcretely runs a state that never forks for some instructions, makes its cases, and reports whether the step has found new code.
func (w *Worker) RunConcretely(run *machine.State, instructions uint64) (isNovel bool) {
	// If a stack overflow is sought, a run goes on while its stack grows: a path that forks at each level would never get to the bottom.
	const leastGrowth = 16
	seeksOverflow := slices.ContainsFunc(w.search.Goals, func(g *Goal) bool {
		return g.Kind == target.Stack && len(g.Stack.Recursion) > 0 && !g.IsMet()
	})
	for goesOn := true; goesOn; {
		before := callDepth(run)
		if w.Machine.Run(run, instructions) == machine.Ended {
			w.detector.checkEnd(run)
			break
		}
		goesOn = seeksOverflow && callDepth(run) >= before+leastGrowth && w.ctx.Err() == nil
	}
	w.judge.makeCases(run)
	w.unconfirmed, w.detector.candidates = false, w.detector.candidates[:0]
	return w.novel
}

func callDepth(state *machine.State) int {
	if f := state.CallStack(); f != nil {
		return f.Depth
	}
	return 0
}

// Bases are states from which concrete runs start on one machine, each just before the first fork of one number of arguments.
type Bases []*machine.State

// For returns the base that a witness leads to, or nil if the shape rules it out.
func (bases *Bases) For(w *Worker, m *machine.Machine, witness expr.Witness) *machine.State {
	const mostBases, stride, farthest = 64, 2000, 200_000_000
	if i := slices.IndexFunc(*bases, func(base *machine.State) bool { return m.Admits(base, witness) }); i >= 0 {
		return (*bases)[i]
	}
	s := w.InitialState()
	if !m.Admits(s, witness) {
		return nil
	}
	s.SetWitness(witness)
	base := s.Clone()
	for s.Instructions() < farthest && w.ctx.Err() == nil {
		// The forks on the number of arguments come before the first instruction.
		if stop := m.Run(s, stride); stop == machine.Ended || stop == machine.Forked && s.Instructions() > 0 {
			break
		}
		base = s.Clone()
	}
	if len(*bases) == mostBases {
		*bases = (*bases)[1:]
	}
	*bases = append(*bases, base)
	return base
}
