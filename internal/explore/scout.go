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
		if !w.novel && len(w.sightings) == 0 && scout.End().Kind != machine.Killed {
			continue
		}
		// Its path does not say what it relied on, so no byte may change.
		m.Enter(scout, func() {
			for id, value := range witness.Bytes() {
				m.Assume(m.Exprs().EqConst(m.Exprs().Input(uint32(id)), uint64(value)))
			}
		})
		for i := range w.sightings {
			w.sightings[i].path, w.sightings[i].witness = scout.Path(), witness
		}
		w.makeCases(scout)
		w.unconfirmed, w.sightings = false, w.sightings[:0]
		state.SetWitness(witness)
	}
}
