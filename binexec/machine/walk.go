package machine

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A Choice is a place where another input might have gone another way.
type Choice struct {
	// Cond holds on the input that is followed.
	Cond *expr.Expr
	// Fixed, unless nil, is an address, a size or the like, which Cond gives one value.
	Fixed *expr.Expr
	// In is the block that chose, or nil for a hook or the OS.
	In *Unit
	// Went and Other are where a branch that ends a block went and did not go, and else zero.
	Went, Other uint64
	Taken       bool
}

// A Walk follows one input with its bytes symbolic, and makes no states: a fork is only reported.
// The path condition stays empty, so values keep all that they were computed from.
type Walk struct {
	// OnChoice must not fork.
	OnChoice func(m *Machine, c Choice)
	// OnAccess, unless nil, is shown each symbolic address before it is used.
	OnAccess func(m *Machine, addr *expr.Expr)
	// Patience says how often a block may compute on symbolic values. After that it takes their values on the input.
	Patience func(u *Unit) int
	// Allowance is how many operators the walk may compute on symbolic values. After that each block has little patience.
	Allowance int
	// Filler makes watched bytes symbolic when they are first read.
	Filler memory.Filler
	// Cooled says that some block has run out of patience.
	Cooled bool

	in       *Unit
	other    [2]uint64 // the sides that a branch leaves untaken, by its condition's value
	computed int       // operators on symbolic values
	restarts int
	// fixed has pointers that were reported lately. Accesses at other offsets from them are the same choice.
	fixed  [64]fixedPointer
	tables expr.Memo[knownTable]
}

type fixedPointer struct {
	base  expr.Hash
	value uint64
}

// Restart readies a walk for another input.
func (w *Walk) Restart() {
	w.Cooled, w.computed, w.restarts = false, 0, w.restarts+1
	clear(w.fixed[:])
}

// warmth is how often a block has computed on symbolic values in one walk.
type warmth struct {
	walk                     *Walk
	restarts, runs, patience int
}

// Follower returns a copy of a concrete state that is not running, for RunWalk to take along an input.
func (s *State) Follower(w expr.Witness) *State {
	follower := s.Clone()
	follower.witness, follower.fidelity = w, approximate
	return follower
}

// RunWalk is like Run, for a state from Follower.
func (m *Machine) RunWalk(s *State, budget uint64, w *Walk) Stop {
	m.walk, m.mem.Filler = w, w.Filler
	defer func() { m.walk, m.mem.Filler = nil, nil }()
	return m.Run(s, budget)
}

// IsWalking reports whether the running state follows one input under RunWalk.
func (m *Machine) IsWalking() bool { return m.walk != nil }

// walkSlowly runs a block off the fast path. A hot one runs as a concrete run would, which keeps loops from stalling the walk.
func (m *Machine) walkSlowly(b *block) *block {
	w, s := m.walk, m.state
	if b.warmth.walk != w || b.warmth.restarts != w.restarts {
		b.warmth = warmth{walk: w, restarts: w.restarts, patience: w.Patience(b.unit)}
	}
	const littlePatience = 8
	before := w.computed
	w.in, s.isConcrete = b.unit, b.warmth.runs >= b.warmth.patience || before > w.Allowance && b.warmth.runs >= littlePatience
	w.Cooled = w.Cooled || s.isConcrete
	next := m.interpretSlowly(b)
	if w.computed > before {
		b.warmth.runs++
	}
	w.in, w.other, s.isConcrete = nil, [2]uint64{}, false
	return next
}

// loadUnfilled is a hot block's read, which has no use for expressions of the input's bytes.
func (m *Machine) loadUnfilled(addr, size uint64, result *memory.Value) bool {
	m.mem.Filler = nil
	v, ok := m.mem.Load(addr, size)
	if m.mem.Filler = m.walk.Filler; !ok {
		return m.pageFault(addr, size, memory.Read)
	}
	*result = m.Settle(v)
	return true
}

// choose takes the place of a fork.
func (m *Machine) choose(cond *expr.Expr) bool {
	c := Choice{Cond: cond, In: m.walk.in, Went: m.walk.other[0], Other: m.walk.other[1], Taken: m.evaluator.Eval(cond, m.state.witness) != 0}
	if !c.Taken {
		c.Cond, c.Went, c.Other = m.exprs.Not(cond), c.Other, c.Went
	}
	m.walk.OnChoice(m, c)
	return c.Taken
}

// fix returns e's value on the input that is followed, and reports that the run relies on it.
func (m *Machine) fix(e *expr.Expr, in *Unit) uint64 {
	base, offset := expr.SplitOffset(e)
	recent := &m.walk.fixed[base.Hash().Lo%uint64(len(m.walk.fixed))]
	if recent.base == base.Hash() {
		return (recent.value + offset) & bv.Mask(e.Width())
	}
	value := m.evaluator.Eval(e, m.state.witness)
	if !m.state.isConcrete {
		recent.base, recent.value = base.Hash(), value-offset
		m.walk.OnChoice(m, Choice{Cond: m.exprs.EqConst(e, value), Fixed: e, In: in})
	}
	return value
}

// narrowWalking fixes an address.
func (m *Machine) narrowWalking(addr *expr.Expr) places {
	if cond := pointerChoice(addr); cond != nil && !m.state.isConcrete {
		m.choose(cond) // the other pointer may be null, and lies too far away to be found by varying this one
	}
	m.showAccess(addr)
	return onlyAt(m.fix(addr, m.walk.in))
}

func (m *Machine) showAccess(addr *expr.Expr) {
	if m.walk.OnAccess != nil && !m.state.isConcrete {
		m.walk.OnAccess(m, addr)
	}
}

// ByteLoads appends the concrete addresses from which the block that ends in a walk's present choice has read single bytes.
func (m *Machine) ByteLoads(addrs []uint64) []uint64 {
	stmts := m.walk.in.IR.Stmts
	for i := range stmts {
		if s := &stmts[i]; s.Kind == ir.Load && s.Width == 8 && m.values[s.Args[0]].Sym == nil {
			addrs = append(addrs, m.values[s.Args[0]].Bits)
		}
	}
	return addrs
}
