package fuzzing

import (
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/search/engine"
)

// otherWitnesses is the Filter that runs copies of a state on other witnesses of its path, where the strategy asks for that.
// They never fork, so they get past arithmetic that would stall the solver. The state adopts the witness of one that finds something.
type otherWitnesses struct{ search *engine.Search }

// JoinWitnesses adds that to a search.
func JoinWitnesses(s *engine.Search) (*engine.Part, error) {
	return &engine.Part{Filter: otherWitnesses{s}}, nil
}

// Before implements engine.Filter.
func (o otherWitnesses) Before(w *engine.Worker, j *engine.Job) engine.Decision {
	const workOfAll, instructionsOfEach = 100_000, 200_000
	state, m := j.Entry.State, w.Machine
	if !j.Entry.TriesWitnesses || o.search.Is(state, engine.Incomplete) {
		return engine.Run
	}
	j.Entry.TriesWitnesses = false
	if m.Confirm(state) != solver.Sat {
		return engine.Run
	}
	for until := m.Work() + workOfAll; m.Work() < until && !w.IsStopped(); {
		witness := solver.Vary(state.Path(), state.Witness(), w.Random)
		if w.Runner.Run(state.Concrete(witness), instructionsOfEach) {
			state.SetWitness(witness)
			break
		}
	}
	return engine.Run
}

// After implements engine.Filter.
func (otherWitnesses) After(*engine.Worker, *engine.Job, *engine.Report) {}
