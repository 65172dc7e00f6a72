package redundant

import (
	"maps"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/libcspec"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/target"
)

// A reach says from where in the program a goal may be reached. It holds for ever, since goals only get fewer.
type reach struct {
	code    *code
	library *library
	version uint64

	// assumes says that the graph and the effects are trusted. Without that, a goal may lie ahead of any point.
	assumes bool
	// faults says that a goal is a crash or a call stack, which any instruction may bring about.
	faults      bool
	readsOutput bool  // a text is sought or avoided
	statuses    []int // of the goals that are exits
	// outside says that any library function may meet a goal.
	outside bool
	// isAvoiding says that a path may be dropped on its way out.
	isAvoiding bool

	// These serve proofs.
	places      map[uint64]bool // of targets, by their address in a run
	stubs       []machine.Site
	covered     []*coverage.Set
	cases       *coverage.Set // nil unless the outcomes that it lacks are goals
	onFootprint map[*footprint]bool

	// These rest on the graph.
	stubbed map[*cfg.Function]bool
	// By the index of a block: whether it is a goal or may go anywhere, and whether one lies between its start and its function's return.
	holds, leads []bool
	atExit       bool // a handler of exit leads to a goal
	within       map[*region]bool
}

// newReach trusts the graph only if it is given a library.
func newReach(c *code, l *library, goals Goals) *reach {
	r := &reach{code: c, library: l, version: goals.version(l != nil), isAvoiding: len(goals.Avoid) > 0, places: map[uint64]bool{}}
	targets := goals.Unmet()
	r.readsOutput = slices.ContainsFunc(slices.Concat(targets, goals.Avoid), func(t *target.Target) bool { return t.Kind == target.Output })
	r.faults = slices.ContainsFunc(targets, isFault)
	for _, t := range targets {
		if t.Kind == target.Exit {
			r.statuses = append(r.statuses, t.Number)
		}
		for _, place := range t.Places {
			r.places[place.Module.Bias+place.Addr] = true
		}
	}
	isOffGraph := func(addr uint64) bool { return c.module.Holds(addr) && c.blockAt(addr) == nil }
	if r.assumes = l != nil && !slices.ContainsFunc(slices.Collect(maps.Keys(r.places)), isOffGraph); r.assumes {
		r.followGraph(goals)
		return r
	}
	r.stubs, r.covered, r.cases, r.onFootprint = goals.Stubs, goals.Covered, goals.Cases, map[*footprint]bool{}
	r.faults = r.faults || goals.Covered != nil
	return r
}

// isFault reports whether a target may be met by any instruction, as a crash may.
func isFault(t *target.Target) bool {
	return t.Kind != target.Code && t.Kind != target.Exit && t.Kind != target.Output
}

func (r *reach) followGraph(goals Goals) {
	c, l := r.code, r.library
	r.holds, r.leads = make([]bool, len(c.graph.Blocks)), make([]bool, len(c.graph.Blocks))
	r.stubbed, r.within = map[*cfg.Function]bool{}, map[*region]bool{}
	if goals.Covered != nil {
		r.markUncovered(goals)
	}
	r.outside = slices.ContainsFunc(goals.Unmet(), func(t *target.Target) bool { return t.Kind == target.Output })
	for addr := range r.places {
		if b := c.blockAt(addr); b != nil {
			r.holds[b.Index] = true
		} else {
			r.outside = true
		}
	}
	for _, site := range goals.Stubs {
		r.outside = r.outside || site.Path != c.module.Path
	}
	for _, f := range c.graph.Functions {
		r.stubbed[f] = slices.Contains(goals.Stubs, c.module.Site(f.Addr))
	}
	r.spread()
	if r.atExit = !l.knowsHandlers || r.outside || slices.ContainsFunc(l.handlers, r.isHandlerWithGoal(goals)); r.atExit {
		r.spread()
	}
}

func (r *reach) isHandlerWithGoal(goals Goals) func(*cfg.Function) bool {
	return func(f *cfg.Function) bool {
		if f != r.library.teardown {
			return r.leads[f.Entry.Index]
		}
		if goals.Covered != nil {
			return r.holds[f.Entry.Index]
		}
		holds := func(b *cfg.Block) bool { return r.holds[b.Index] }
		return slices.ContainsFunc(f.Blocks, func(b *cfg.Block) bool {
			return holds(b) || b.Callee != nil && slices.ContainsFunc(b.Callee.Blocks, holds)
		})
	}
}

func (r *reach) markUncovered(goals Goals) {
	for _, b := range r.code.graph.Blocks {
		// A stub runs when its caller does. A failed stack check would keep every function relevant.
		isGoal := b.Function.Import == "" && b.Import != "__stack_chk_fail"
		r.holds[b.Index] = isGoal && slices.ContainsFunc(goals.Covered, func(set *coverage.Set) bool { return !set.Has(r.code.module.Bias + b.Addr) })
	}
}

// spread finds the blocks that lead to a goal.
func (r *reach) spread() {
	var todo []*cfg.Block
	mark := func(b *cfg.Block) {
		if !r.leads[b.Index] {
			r.leads[b.Index], todo = true, append(todo, b)
		}
	}
	for _, b := range r.code.graph.Blocks {
		if !r.leads[b.Index] && (r.holds[b.Index] || r.exitLeads(b) || r.code.hasSyscall(b)) {
			mark(b)
		}
	}
	for len(todo) > 0 {
		b := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		for _, pred := range b.Preds {
			mark(pred)
		}
		if b == b.Function.Entry && b.Function.Import == "" {
			for _, call := range b.Function.Callers {
				mark(call)
			}
		}
	}
}

// exitLeads reports whether the call or jump that ends a block may lead to a goal, other than by the block's successors.
func (r *reach) exitLeads(b *cfg.Block) bool {
	switch {
	case b.Callee != nil && r.stubbed[b.Callee]:
		return true
	case b.Import != "":
		return b.Callee != nil && r.holds[b.Callee.Entry.Index] || r.importLeads(b.Import)
	case b.Unresolved || b.Unchecked:
		return true
	case b.Callee != nil:
		return b.Callee.Chooses || r.leads[b.Callee.Entry.Index]
	}
	return b.Kind == cfg.Call || b.Kind == cfg.TailCall
}

func (r *reach) importLeads(name string) bool {
	switch r.library.controls[name] {
	case libcspec.Returns, libcspec.Aborts:
		return r.outside
	case libcspec.ExitsAtOnce:
		return r.outside || len(r.statuses) > 0
	case libcspec.Exits, libcspec.ExitsUnlessZero:
		return r.outside || len(r.statuses) > 0 || r.atExit
	}
	return true
}

// liesWithin reports whether a goal may be reached in a region.
func (r *reach) liesWithin(region *region) bool {
	lies, known := r.within[region]
	if !known {
		lies = r.exitLeads(region.head) || slices.ContainsFunc(region.blocks, func(b *cfg.Block) bool {
			return r.holds[b.Index] || r.exitLeads(b) || r.code.hasSyscall(b)
		})
		r.within[region] = lies
	}
	return lies
}

// liesAhead reports whether a goal may be reached from an address with a call stack.
func (r *reach) liesAhead(pc uint64, calls *machine.Frame) bool {
	c := r.code
	if !r.assumes {
		return true
	}
	if b := c.blockAt(pc); b != nil && b.Function.Import == "" {
		if r.leads[b.Index] || !c.mayReturn(b) {
			return r.leads[b.Index]
		}
	} else {
		// In a library, the program's call of it says what may happen.
		for calls != nil && !c.module.Holds(calls.Return) {
			calls = calls.Caller
		}
		if calls == nil || c.callBefore(calls.Return) == nil || r.exitLeads(c.callBefore(calls.Return)) || b == nil && c.module.Holds(pc) {
			return true
		}
	}
	for ; calls != nil; calls = calls.Caller {
		call := c.callBefore(calls.Return)
		if call == nil {
			return !r.isCallOfMain(calls) || r.atExit || len(r.statuses) > 0
		}
		if slices.ContainsFunc(call.Succs, func(b *cfg.Block) bool { return r.leads[b.Index] }) {
			return true
		}
		if !c.mayReturn(call) {
			return false
		}
	}
	return true
}

func (r *reach) isCallOfMain(f *machine.Frame) bool {
	main := r.code.graph.Main
	return main != nil && f.Callee == r.code.module.Bias+main.Addr
}

// statusRegister returns the register that holds the exit status at the end of a block, if nothing else matters from there.
func (r *reach) statusRegister(b *cfg.Block) (ir.Reg, bool) {
	if !r.assumes || len(r.statuses) == 0 || r.isAvoiding || r.outside || r.stubbed[b.Callee] || b.Callee != nil && r.holds[b.Callee.Entry.Index] {
		return 0, false
	}
	control := r.library.controls[b.Import]
	if b.Kind == cfg.Call && (control == libcspec.ExitsAtOnce || control == libcspec.Exits && b.Import == "exit" && !r.atExit) {
		return ir.RDI, true
	}
	return ir.RAX, b.Kind == cfg.Return && b.Function == r.code.graph.Main && len(b.Function.Callers) == 0 && !r.atExit
}
