package effects

import (
	"slices"
	"sync"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/lift/ir"
)

// An Analysis answers for one module. It works on demand, keeps its answers, and is safe for concurrent use.
type Analysis struct {
	// IsOpaque, if set before the first question, names callees that are not looked into, and so count as unknown.
	IsOpaque func(f *cfg.Function) bool

	layout  *layout
	catches bool // the module has landing pads
	sets    sync.Map

	mutex     sync.Mutex
	functions []*function       // by index; nil until needed
	callers   [][]*cfg.Function // by index, of those that have been needed
	survey    *survey
}

// New returns the analysis of a module.
func New(g *cfg.Graph) *Analysis {
	return &Analysis{
		layout:    newLayout(g),
		catches:   slices.ContainsFunc(g.Blocks, func(b *cfg.Block) bool { return b.LandingPad != nil }),
		functions: make([]*function, len(g.Functions)),
		callers:   make([][]*cfg.Function, len(g.Functions)),
	}
}

// cached returns the set that key names, and finds it only once.
func (a *Analysis) cached(key any, find func() *Set) *Set {
	set, ok := a.sets.Load(key)
	if !ok {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		set, _ = a.sets.LoadOrStore(key, a.publish(find()))
	}
	return set.(*Set)
}

// Until returns the effects from the start of one block up to the start of another of its
// function or, if join is nil, through the function's return.
func (a *Analysis) Until(from, join *cfg.Block) *Set {
	return a.cached([2]*cfg.Block{from, join}, func() *Set {
		f := a.resultOf(from.Function)
		set := f.region(from, join)
		if join != nil {
			before, after := f.blocks[from.Position].sp, f.blocks[join.Position].sp
			if _, exact := before.frameOffset(); exact && before == after {
				set.Registers.Remove(ir.RSP)
			}
		}
		return set
	})
}

// OfFunction returns the effects of a call of f.
func (a *Analysis) OfFunction(f *cfg.Function) *Set {
	return a.cached(f, func() *Set {
		set := a.resultOf(f).region(f.Entry, nil)
		set.restoreRegisters()
		return set
	})
}

// InCaller returns a set as it is seen from the function that called the set's own, at the end of the block call.
// That call need not be direct, and tail calls may have followed it.
func (a *Analysis) InCaller(set *Set, call *cfg.Block) *Set {
	type key struct {
		set  *Set
		call *cfg.Block
	}
	return a.cached(key{set, call}, func() *Set {
		in := a.scratchInterpreter()
		in.effects.function, in.effects.Arrives = call.Function, set.Arrives
		site := a.resultOf(call.Function).blocks[call.Position].call
		if site == nil {
			in.effects.add(anything())
			return in.effects
		}
		inner := *set
		if calleeOf(call) != set.function {
			inner.forgetArgs()
			inner.Reads.forgetArgs()
		}
		inner.restoreRegisters()
		in.atCall = *site
		in.useStack()
		in.apply(&inner)
		return in.effects
	})
}

// FrameOffset returns the stack pointer before the instruction at addr, less that at its function's entry. It
// fails where that varies, as after alloca; the return address, which the machine's call stack has, is always at zero.
func (a *Analysis) FrameOffset(addr uint64) (int64, bool) {
	b := a.layout.graph.BlockAt(addr)
	if b == nil || !slices.Contains(a.layout.graph.Instructions(b), addr) {
		return 0, false
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	start, in := a.resultOf(b.Function).blocks[b.Position], a.scratchInterpreter()
	in.regs[ir.RSP], in.regs[ir.RBP] = start.sp, start.bp
	for _, unit := range a.layout.liftUntil(b, addr) {
		in.runUnit(unit)
	}
	return in.regs[ir.RSP].frameOffset()
}

// scratchInterpreter returns one that leaves no trace in the analysis.
func (a *Analysis) scratchInterpreter() *interpreter {
	return &interpreter{state: entryState(), analysis: a, layout: a.layout, facts: new(facts), effects: new(Set)}
}
