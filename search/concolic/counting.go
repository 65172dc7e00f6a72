package concolic

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/linux"
	blocks "github.com/binexec/binexec/search/coverage"
)

// An edgeCounter fills a worker's hits.
type edgeCounter struct{ *worker }

// counterOf returns nil in the runtime, and in the other programs that children execute.
func (w edgeCounter) counterOf(from, to *machine.Unit) *uint32 {
	if w.isUncounted(from.IR.Addr()) || w.runner.OS().(*linux.Kernel).IsForeign() {
		return nil
	}
	return w.hits.counter(hit{edge: edgeOf(from.IR.End, to.IR.Addr()), isSideline: w.isSideline(from.IR.Addr()), landmark: w.landmarks[to.IR.Addr()]})
}

// Edge implements machine.Observer. Only choices are counted, since the other edges follow from them.
// The machine takes the counting over, once an edge can no longer bring a run nearer to a target.
func (w edgeCounter) Edge(m *machine.Machine, from, to *machine.Unit) (again bool) {
	if w.search.WantsOnlyCrash() { // no case will say which blocks have run
		blocks.Recorder{Set: w.search.Confirmed}.Edge(m, from, to)
	}
	if from == nil || !from.IsChoice() {
		return false
	}
	counter := w.counterOf(from, to)
	if counter == nil {
		return false
	}
	isNew := w.steers && !w.coverage.has(edgeOf(from.IR.End, to.IR.Addr()))
	if *counter++; *counter == 1 && isNew {
		w.nearest = min(w.nearest, w.search.Steering.Distance(to.IR.Addr(), m.CallStack()))
	}
	return isNew
}
