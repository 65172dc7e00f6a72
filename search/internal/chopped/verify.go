package chopped

import (
	"slices"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/engine"
)

// A miss is an input that did not do, in a whole run, what its chopped path had done: a skipped call exited, say.
// A full recovery of the remaining calls then finds the inputs on which all of them return.
type miss struct {
	candidate engine.Candidate // with no goal, if the path only took new edges
	edges     [][2]*machine.Unit
	steps     atomic.Int64
}

// mostStepsForEdges bounds what is spent on the edges of one step. A target is worth any number.
const mostStepsForEdges = 256

// misses are a worker's, in its current step.
type misses struct {
	ofEdges *miss
	all     []*miss
}

// A verifier is the engine.Verifier and the engine.Filter of chopped states.
type verifier struct {
	*part
	workers []misses
}

// Pending returns the record of a state that has calls yet to run whole, unless it is in a full recovery or a slice.
func (*verifier) Pending(s *machine.State) any {
	r := recordOf(s)
	if r.purpose != nil || r.recovery != nil && r.recovery.slice != nil || r.oldestOwed() == nil {
		return nil
	}
	return r
}

// Missed implements engine.Verifier.
func (v *verifier) Missed(w *engine.Worker, c engine.Candidate) {
	v.workers[w.Index].all = append(v.workers[w.Index].all, &miss{candidate: c})
}

// NewEdge implements engine.Verifier.
func (v *verifier) NewEdge(w *engine.Worker, m *machine.Machine, from, to *machine.Unit) {
	own, state := &v.workers[w.Index], m.State()
	pending := v.Pending(state)
	if pending == nil || len(v.search.Goals) > 0 {
		return
	}
	if own.ofEdges == nil {
		own.ofEdges = new(miss)
	}
	// An input that takes the last edge takes those before it.
	own.ofEdges.candidate = engine.Candidate{Path: state.Path(), Witness: state.Witness(), Pending: pending}
	own.ofEdges.edges = append(own.ofEdges.edges, [2]*machine.Unit{from, to})
}

// Before drops a state of a full recovery that has nothing more to find.
func (v *verifier) Before(_ *engine.Worker, j *engine.Job) engine.Decision {
	if purpose := recordOf(j.Entry.State).purpose; purpose != nil && v.isSettled(purpose) {
		return engine.Drop
	}
	return engine.Run
}

// After has the input of a full recovery tried, and starts one for each miss of the step.
func (v *verifier) After(w *engine.Worker, j *engine.Job, r *engine.Report) {
	own, state := &v.workers[w.Index], j.Entry.State
	if state.End().Reason == fullRecoveryPassed {
		c := recordOf(state).purpose.candidate
		c.Path, c.Witness, c.Pending = state.Path(), state.Witness(), nil
		w.Pursue(c, state)
	}
	if own.ofEdges != nil && !v.isSettled(own.ofEdges) {
		own.all = append(own.all, own.ofEdges)
	}
	for _, m := range own.all {
		r.States = append(r.States, v.skipper.recoverAll(w.Machine, state, m))
	}
	*own = misses{}
}

func (v *verifier) isSettled(m *miss) bool {
	if m.candidate.Goal != nil {
		return m.candidate.Goal.IsMet()
	}
	isLacking := func(edge [2]*machine.Unit) bool { return v.search.Confirmed.Lacks(edge[0], edge[1]) }
	return m.steps.Add(1) > mostStepsForEdges || !slices.ContainsFunc(m.edges, isLacking)
}
