package explore

import (
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/solver"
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
		if m.Run(scout, scoutInstructions) == machine.Ended {
			w.checkEnd(scout)
		}
		w.makeCases(scout)
		if w.unconfirmed, w.sightings = false, w.sightings[:0]; w.novel {
			state.SetWitness(witness)
		}
	}
}
