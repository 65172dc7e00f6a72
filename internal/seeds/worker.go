package seeds

import (
	"context"
	"hash/maphash"
	"math/rand/v2"
	"time"

	"github.com/binexec/binexec/internal/casestore"
	"github.com/binexec/binexec/internal/distance"
	"github.com/binexec/binexec/internal/expr"
	"github.com/binexec/binexec/internal/guest"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/sandbox"
)

// A worker runs, follows and changes inputs on one core.
type worker struct {
	*Engine
	ctx    context.Context
	index  int
	start  *machine.State
	round  int
	random *rand.Rand
	err    error

	runner   *machine.Machine
	hits     hits
	ran      uint64 // the instructions of the last run that ended
	edgesRun uint64
	steers   bool
	nearest  uint32 // of the run in hand to a target
	runtimes []*guest.Module
	tried    map[uint64]bool
	hashSeed maphash.Seed

	follower   *follower
	squandered map[uint64]uint64 // on dear queries, by site
	hopeless   map[uint64]bool   // the sites where a long query was not settled
	words      expr.Memo[[]byte] // the constant of each condition
}

func newWorker(ctx context.Context, e *Engine, index int, start *machine.State) *worker {
	w := &worker{Engine: e, ctx: ctx, index: index, start: start, squandered: map[uint64]uint64{}, hopeless: map[uint64]bool{}, tried: map[uint64]bool{}, hashSeed: maphash.MakeSeed()}
	w.random = rand.New(rand.NewPCG(e.options.Seed, uint64(index)))
	for _, module := range e.program.Modules() {
		if module.IsRuntime {
			w.runtimes = append(w.runtimes, module)
		}
	}
	w.runner = machine.New(machine.Config{Code: e.examiner.Code(), Observer: w})
	w.follower = newFollower(w)
	return w
}

func (w *worker) run() {
	for w.err == nil {
		var e *entry
		if e, w.round = w.queue.next(); e == nil {
			return
		}
		before := w.runner.Work() + w.follower.Work()
		switch w.steers = w.examiner.Steers(); e.class {
		case offered:
			w.admit(e)
		case unchecked:
			const costOfChecks = 3
			w.examiner.Examine(w.index, w.input(e.data), e.instructions)
			w.runner.Spend(costOfChecks * e.instructions)
		default:
			w.expand(e)
		}
		w.queue.done(e, w.runner.Work()+w.follower.Work()-before)
	}
}

// isRuntime is not the opposite of Program.IsSubject, which leaves out the libraries that are loaded late.
func (w *worker) isRuntime(addr uint64) bool {
	for _, module := range w.runtimes {
		if module.Holds(addr) {
			return true
		}
	}
	return false
}

// Edge implements machine.Observer. Only choices are counted, since the other edges follow from them.
func (w *worker) Edge(m *machine.Machine, from, to *machine.Unit) bool {
	if from == nil || !from.IsChoice() || w.isRuntime(from.IR.Addr()) {
		return false
	}
	w.edgesRun++
	if e := edgeOf(from.IR.End, to.IR.Addr()); w.hits.add(e) && w.steers && !w.coverage.has(e) {
		w.nearest = min(w.nearest, w.examiner.Distance(to.IR.Addr(), m.CallStack()))
	}
	return true
}

// An outcome is what came of trying an input.
type outcome uint8

const (
	nothingNew outcome = iota
	kept
	crashed
	hung
	abandoned
	repeated
)

// try runs an input for about limit instructions, and keeps it if it covers more.
func (w *worker) try(data []byte, limit uint64) outcome {
	const slice, costOfEdge = 200_000, 16
	defer func(edges uint64) { w.runner.Spend(costOfEdge * (w.edgesRun - edges)) }(w.edgesRun)
	w.hits.reset()
	w.nearest = distance.Infinite
	s, deadline := refill(w.runner, w.start, data), time.Now().Add(w.options.TimePerInput)
	for w.runner.Run(s, slice) != machine.Ended {
		if s.Instructions()-w.start.Instructions() > limit || w.isPast(deadline) {
			return hung
		}
	}
	w.ran = s.Instructions() - w.start.Instructions()
	switch end := s.End().Kind; {
	case end == machine.Killed:
		if w.coverage.mergeCrash(&w.hits, edgeOf(s.PC(), 0)) {
			w.examiner.Examine(w.index, w.input(data), s.Instructions())
		}
		return crashed
	case end == machine.Exhausted || guest.Kernel(s).Waited() > sandbox.DefaultTimeout:
		return hung
	case end != machine.Exited:
		return abandoned
	}
	gain, isNews := w.coverage.merge(&w.hits)
	if !isNews {
		return nothingNew
	}
	w.keep(data, gain)
	if len(w.options.Targets) > 0 {
		w.examiner.Examine(w.index, w.input(data), s.Instructions())
	} else {
		w.queue.add(&entry{class: unchecked, data: data, gain: gain, instructions: s.Instructions()})
	}
	return kept
}

func (w *worker) isPast(deadline time.Time) bool {
	return w.ctx.Err() != nil || time.Now().After(deadline)
}

func (w *worker) keep(data []byte, gain int) {
	e := &entry{class: newCounts, data: data, gain: gain, distance: w.nearest}
	if gain > 0 {
		e.class = newEdges
		w.queue.remember(data)
		w.queue.add(&entry{class: revisited, data: data, gain: len(w.hits.taken) + gain, distance: w.nearest})
	}
	w.queue.add(e)
	if w.options.Keep != nil && w.err == nil && len(data) > 0 {
		if w.err = w.options.Keep(data); w.err == nil {
			w.written.Add(1)
		}
	}
}

// admit runs an input that was offered or made from nothing.
func (w *worker) admit(e *entry) {
	if e.name != "" {
		w.read.Add(1)
	}
	result := w.try(e.data, ^uint64(0))
	switch {
	case w.ctx.Err() != nil || result == kept:
		return
	case result == hung:
		if w.passOver(e.name, "hangs"); e.name != "" {
			return
		}
	case result == crashed:
		w.passOver(e.name, "crashes")
	case result == abandoned:
		w.passOver(e.name, "cannot be run to its end in the model")
	}
	// Its branches may yet lead somewhere.
	if e.name == "" || result != nothingNew {
		w.queue.remember(e.data)
	}
	w.queue.add(&entry{class: newCounts, data: e.data, distance: w.nearest})
}

// isFresh reports whether this worker has not made an input lately.
func (w *worker) isFresh(data []byte) bool {
	const most = 1 << 18
	hash := maphash.Bytes(w.hashSeed, data)
	if w.tried[hash] {
		return false
	}
	if len(w.tried) == most {
		clear(w.tried)
	}
	w.tried[hash] = true
	return true
}

func (w *worker) report(s *casestore.Summary) {
	for _, m := range [...]*machine.Machine{w.runner, w.follower.Machine} {
		stats := m.Solver().Stats()
		s.Instructions += m.Stats().Instructions
		s.Work += m.Work()
		s.Solver.Queries += stats.Queries
		s.Solver.SATCalls += stats.SATCalls
		s.Solver.Seconds += stats.Time.Seconds()
	}
}
