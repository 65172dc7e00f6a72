package engine

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/coverage"
)

// An observer tells which of the edges that a worker's states take are new.
type observer struct {
	worker *Worker
	// lately is what the worker has covered in its current epoch; nil in the first.
	lately      *coverage.Set
	epoch       uint64
	seenAside   *coverage.Set // nil outside StepAside
	hasRunExact bool          // it has run a state that refuses shortcuts
	owed        owedBlocks
}

// Edge implements machine.Observer.
func (o *observer) Edge(m *machine.Machine, from, to *machine.Unit) bool {
	w := o.worker
	s := w.search
	if graph := s.Steering.graph; graph != nil {
		graph.Observe(m, from, to)
	}
	if m.IsRebuilding() {
		return s.isNewEdge(from, to)
	}
	if o.seenAside != nil {
		return o.edgeAside(m, from, to)
	}
	if o.lately != nil && o.lately.Add(from, to) {
		w.fresh = true
	}
	if s.Explored.Add(from, to) {
		o.noteNewEdge(m, from, to)
		w.discoveries = append(w.discoveries, discovery{to.IR.Addr(), m.CallStack(), m.State().Instructions()})
	} else if m.State().RefusesShortcuts() {
		w.unconfirmed = w.unconfirmed || s.Confirmed.Lacks(from, to)
	}
	return s.Program.Call().IsGuessed() && o.noteOwed(m, to)
}

func (o *observer) edgeAside(m *machine.Machine, from, to *machine.Unit) (again bool) {
	if !o.worker.search.Explored.Lacks(from, to) {
		return false
	}
	if o.seenAside.Add(from, to) {
		o.noteNewEdge(m, from, to)
	}
	return true
}

func (o *observer) noteNewEdge(m *machine.Machine, from, to *machine.Unit) {
	w := o.worker
	w.novel, w.unconfirmed = true, w.unconfirmed || w.search.Confirmed.Lacks(from, to)
	if v := w.search.verifier; v != nil {
		v.NewEdge(w, m, from, to)
	}
}

// turnEpoch forgets, now and then, which edges have been taken. The path that found an edge
// first may have used up the input that what follows needs; this lets another path stand for it.
func (o *observer) turnEpoch() {
	w := o.worker
	const epochWork = 100_000_000
	if epoch := w.Machine.Work() / epochWork; epoch > o.epoch {
		o.epoch, o.lately = epoch, coverage.NewSet(w.search.Program)
		w.Machine.Relink()
	}
}

// meetExact has edges reported again when exact states start to run. An input of a path that took
// a shortcut may go another way when it is run from the start, and leave an edge with no case.
func (o *observer) meetExact(state *machine.State) {
	if state.RefusesShortcuts() && !o.hasRunExact {
		o.hasRunExact = true
		o.worker.Machine.Relink()
	}
}
