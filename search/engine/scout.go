package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/search/target"
)

// How much work one round of scouts takes, and how far one of them may run.
const scoutingWork, scoutInstructions = 100_000, 200_000

// scout runs copies of a state on other witnesses of its path. They are concrete and
// never fork, so they get past arithmetic that would stall the solver. The state adopts
// the witness of one that finds something new.
func (w *worker) scout(state *machine.State) {
	m := w.forward
	for until := m.Work() + scoutingWork; m.Work() < until && !w.novel && w.ctx.Err() == nil; {
		witness := solver.Vary(state.Path(), state.Witness(), w.random)
		scout := state.Scout(witness)
		w.runScout(scout, scoutInstructions)
		w.makeCases(scout)
		if w.unconfirmed, w.sightings = false, w.sightings[:0]; w.novel {
			state.SetWitness(witness)
		}
	}
}

// runScout runs a scout for some instructions. If a stack overflow is sought, it goes on while its stack grows:
// a path that forks at each level of a recursion would never get to the bottom.
func (w *worker) runScout(scout *machine.State, instructions uint64) {
	const leastGrowth = 16
	seeksOverflow := slices.ContainsFunc(w.search.goals, func(g *goal) bool {
		return g.Kind == target.Stack && len(g.Stack.Recursion) > 0 && !g.met.Load()
	})
	for before := callDepth(scout); w.forward.Run(scout, instructions) != machine.Ended; before = callDepth(scout) {
		if !seeksOverflow || callDepth(scout) < before+leastGrowth || w.ctx.Err() != nil {
			return
		}
	}
	w.checkEnd(scout)
}

func callDepth(state *machine.State) int {
	if f := state.CallStack(); f != nil {
		return f.Depth
	}
	return 0
}
