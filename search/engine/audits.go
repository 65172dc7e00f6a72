package engine

import (
	"slices"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/internal/chopped"
)

// An audit follows an input that did not do, in a whole run, what its chopped path had done: a skipped call
// exited, say. It recovers the remaining calls, and so finds the inputs on which all of them return.
type audit struct {
	seen  sighting // with no goal, if the path only took new edges
	edges [][2]*machine.Unit
	steps atomic.Int64
}

// mostAuditSteps bounds what is spent on the edges of one step. A target is worth any number.
const mostAuditSteps = 256

// audits are a worker's, in its current step.
type audits struct {
	ofEdges *audit
	missed  []*audit
}

// noteChoppedEdge remembers where the running state took a new edge.
func (w *worker) noteChoppedEdge(m *machine.Machine, from, to *machine.Unit) {
	state := m.State()
	debt := chopped.DebtOf(state)
	if debt == nil || len(w.search.goals) > 0 {
		return
	}
	if w.audits.ofEdges == nil {
		w.audits.ofEdges = &audit{}
	}
	// An input that takes the last edge takes those before it.
	a := w.audits.ofEdges
	a.seen, a.edges = sighting{path: state.Path(), witness: state.Witness(), debt: debt}, append(a.edges, [2]*machine.Unit{from, to})
}

// missed takes note of a sighting that its whole run did not bear out.
func (w *worker) missed(seen sighting) {
	if seen.debt != nil {
		w.audits.missed = append(w.audits.missed, &audit{seen: seen})
	}
}

// startAudits returns a state for each miss of a step whose cases have been made.
func (w *worker) startAudits(state *machine.State) (started []*machine.State) {
	if a := w.audits.ofEdges; a != nil && !w.isSettled(a) {
		w.audits.missed = append(w.audits.missed, a)
	}
	for _, a := range w.audits.missed {
		started = append(started, w.search.chopping.engine.Audit(w.forward, state, a.seen.debt, a.seen.path, a.seen.witness, a))
	}
	w.audits = audits{}
	return started
}

func (w *worker) isSettled(a *audit) bool {
	if a.seen.goal != nil {
		return a.seen.goal.met.Load()
	}
	isLacking := func(edge [2]*machine.Unit) bool { return w.search.confirmed.Lacks(edge[0], edge[1]) }
	return a.steps.Add(1) > mostAuditSteps || !slices.ContainsFunc(a.edges, isLacking)
}

// isSpentAudit reports whether a state is part of an audit that has nothing more to find.
func (w *worker) isSpentAudit(state *machine.State) bool {
	purpose, _ := chopped.AuditOf(state)
	return purpose != nil && w.isSettled(purpose.(*audit))
}

// checkAudit has the input of a state that has passed an audit tried.
func (w *worker) checkAudit(state *machine.State) {
	purpose, passed := chopped.AuditOf(state)
	if !passed {
		return
	}
	seen := purpose.(*audit).seen
	if seen.goal == nil {
		w.unconfirmed = true
		return
	}
	seen.path, seen.witness, seen.debt = state.Path(), state.Witness(), nil
	w.sightings = append(w.sightings, seen)
}
