package concolic

import (
	"cmp"
	"context"
	"hash/maphash"
	"math/rand/v2"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/search/internal/distance"
)

// A worker runs, follows and changes inputs on one core.
type worker struct {
	*Engine
	ctx      context.Context
	index    int
	start    *machine.State
	round    int
	random   *rand.Rand
	finds    [][]byte // for the starter, if the engine assists
	reported effort

	runner   *machine.Machine
	surveyor *machine.Machine // made when first needed
	hits     hits
	ran      uint64 // the instructions of the last run that ended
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
	w.runner = machine.New(machine.Config{Code: e.examiner.Code(), Hooks: e.program.WithPanicHooks(nil), Observer: w, OnGap: w.noteGap})
	w.follower = newFollower(w)
	return w
}

func (w *worker) run(d duty) {
	for w.ctx.Err() == nil {
		var e *entry
		if e, w.round = w.queue.next(d, true); e == nil {
			return
		}
		if work := w.handle(e); w.ctx.Err() == nil {
			w.queue.done(e, work)
		} else {
			w.queue.interrupt(e)
		}
	}
}

// handle does what an entry waits for, and returns the work that it took.
func (w *worker) handle(e *entry) uint64 {
	data, err := w.spill.get(e.input)
	course, courseErr := w.spill.get(e.course)
	if err = cmp.Or(err, courseErr); err != nil {
		w.fail(err)
		return 0
	}
	switch w.steers = w.examiner.Steers(); e.class {
	case offered:
		w.admit(e, data)
	case unchecked:
		const costOfChecks = 3
		w.examine(data, e.instructions)
		w.runner.Spend(costOfChecks * e.instructions)
	default:
		if e.length > 0 {
			data = w.grown(data, e.length)
		}
		w.expand(*e, data, course)
	}
	total := w.effort()
	spent := total.since(w.reported)
	w.reported = total
	w.statistics.add(counts{Effort: spent})
	return spent.Work
}

func (w *worker) noteGap(reason string, site machine.Site) {
	if w.ctx.Err() == nil {
		w.statistics.addGap(reason, site)
	}
}

// siteOf names an address of a run.
func (w *worker) siteOf(addr uint64) machine.Site {
	if module := w.program.ModuleAt(addr); module != nil {
		return module.Site(addr - module.Bias)
	}
	return machine.Site{Offset: addr}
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
	const costOfEdge = 16
	m.Spend(costOfEdge)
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
	const slice = 200_000
	w.makeRoom()
	w.hits.reset()
	w.nearest = distance.Infinite
	s, deadline := refill(w.runner, w.start, data), w.newDeadline()
	for w.runner.Run(s, slice) != machine.Ended {
		if s.Instructions()-w.start.Instructions() > limit || w.isPast(deadline) {
			w.noteGap(gapHang, machine.Site{})
			if w.ctx.Err() == nil && w.coverage.mergeCrash(&w.hits, edgeOf(0, 0)) {
				w.examine(data, w.start.Instructions())
			}
			return hung
		}
	}
	w.ran = s.Instructions() - w.start.Instructions()
	if incidents := guest.Kernel(s).Incidents(); len(incidents) > 0 && w.coverage.mergeCrash(&w.hits, edgeOf(incidents[len(incidents)-1].Stack[0].Offset, 0)) {
		w.examine(data, s.Instructions())
	}
	switch end := s.End().Kind; {
	case end == machine.Killed:
		return crashed
	case end == machine.Exhausted || guest.Kernel(s).Waited() > sandbox.DefaultTimeout:
		w.noteGap(gapHang, machine.Site{})
		return hung
	case end != machine.Exited:
		return abandoned
	}
	gain, isNews := w.keep(data, s.Instructions())
	switch {
	case !isNews:
		return nothingNew
	case w.assists:
		return kept
	case len(w.options.Targets) > 0:
		w.examiner.Examine(w.index, w.input(data), s.Instructions())
	case gain > 0:
		w.noteBlocks(data)
	}
	w.noteGrowth()
	return kept
}

// work stands in for the clock, so that a busy host does not change what is found.
func (w *worker) work() uint64 { return w.runner.Work() + w.follower.Work() }

// newDeadline returns the work by which the time for one input is up.
func (w *worker) newDeadline() uint64 { return w.work() + solver.WorkIn(w.options.TimePerInput) }

func (w *worker) isPast(deadline uint64) bool { return w.ctx.Err() != nil || w.work() > deadline }

// keep takes in a run that has ended well.
func (w *worker) keep(data []byte, instructions uint64) (gain int, isNews bool) {
	w.settling.RLock()
	defer w.settling.RUnlock()
	if gain, isNews = w.coverage.merge(&w.hits); !isNews {
		return 0, false
	}
	if w.assists {
		w.finds = append(w.finds, data)
		return gain, true
	}
	input := w.spill.put(data)
	e := &entry{class: newCounts, input: input, gain: gain, distance: w.nearest}
	if gain > 0 {
		e.class = newEdges
		w.queue.remember(input)
		w.enqueue(&entry{class: revisited, input: input, gain: len(w.hits.taken) + gain, distance: w.nearest})
	}
	w.enqueue(e)
	if check := (&entry{class: unchecked, input: input, gain: gain, instructions: instructions}); len(w.options.Targets) > 0 {
		w.queue.noteExamined(check)
	} else {
		w.enqueue(check)
	}
	w.publish(data)
	return gain, true
}

func (w *worker) publish(data []byte) {
	if w.options.Keep == nil || len(data) == 0 || w.failure() != nil {
		return
	}
	if err := w.options.Keep(data); err != nil {
		w.fail(err)
	} else {
		w.statistics.mark(data, wasWritten)
	}
}

// examine makes a case of an input, if it deserves one.
func (w *worker) examine(data []byte, instructions uint64) {
	if w.assists {
		w.finds = append(w.finds, data)
		return
	}
	w.queue.noteExamined(&entry{class: unchecked, input: w.spill.put(data), instructions: instructions})
	w.examiner.Examine(w.index, w.input(data), instructions)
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

func (w *worker) effort() (total effort) {
	for _, m := range [...]*machine.Machine{w.runner, w.follower.Machine} {
		stats := m.Solver().Stats()
		total.add(effort{m.Stats().Instructions, m.Work(), stats.Queries, stats.SATCalls, stats.Time})
	}
	return total
}
