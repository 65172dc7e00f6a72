package redundant

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// The floating-point exception flags share a word with the rounding mode, which libm reads and restores all the
// time. A slice works on whole values, and so would take in all earlier arithmetic. A flagTaint follows the flags
// forwards through a segment, bit by bit, to tell whether they decide anything.
type flagTaint struct {
	regs   [ir.NumRegs]uint64
	bytes  map[uint64]uint8
	values []uint64 // by statement of the block in hand

	// These are the records of symbolic values that are symbolic only in the flags.
	idleSymbols []*machine.Symbol
	idleReads   []*machine.Access
}

func isExceptionSlot(r ir.Reg) bool { return r >= ir.SSEFlags }

func readsExceptionFlags(step machine.Step) bool {
	return step.Unit != nil && step.Unit.Touches(ir.SSEFlags, ir.X87Flags)
}

// dropIdleFlags reports whether a segment reads the flags to no effect. It then takes them out of the steps.
func (s *slicer) dropIdleFlags(steps []machine.Step) bool {
	if !slices.ContainsFunc(steps, readsExceptionFlags) || slices.ContainsFunc(steps, func(step machine.Step) bool { return step.Strands != nil }) {
		return false
	}
	t, forks := flagTaint{bytes: map[uint64]uint8{}}, s.forks
	for r := ir.SSEFlags; r < ir.NumRegs; r++ {
		t.regs[r] = ^uint64(0)
	}
	for i := range steps {
		step := &steps[i]
		t.noteIdle(step.Symbols)
		if t.decides(step, forks[:len(step.Forks)]) {
			return false
		}
		t.noteIdle(step.SymbolsAfter)
		forks = forks[len(step.Forks):]
	}
	if t.meets(&s.relevance) {
		return false
	}
	none := expr.NewBuilder().Const(0, 64)
	for _, symbol := range t.idleSymbols {
		symbol.Value = none
	}
	for _, a := range t.idleReads {
		a.Symbols = nil
	}
	return true
}

func isKnownBeyond(e *expr.Expr, taint uint64) bool {
	zeros, ones := e.KnownBits()
	return ^(zeros|ones|taint)&bv.Mask(e.Width()) == 0
}

func (t *flagTaint) noteIdle(symbols []machine.Symbol) {
	for i, symbol := range symbols {
		if isKnownBeyond(symbol.Value, t.regs[symbol.Reg]) {
			t.idleSymbols = append(t.idleSymbols, &symbols[i])
		}
	}
}

// mattersToFork reports whether the flags are relevant to a state that a step forks at a statement.
func (t *flagTaint) mattersToFork(step *machine.Step, stmt int, forks []*digest) bool {
	for i, d := range forks {
		if step.Forks[i].Stmt == stmt && d != nil && t.meets(&d.relevance) {
			return true
		}
	}
	return false
}

func (t *flagTaint) meets(r *relevance) bool {
	for reg, taint := range t.regs {
		if taint != 0 && r.usesReg(ir.Reg(reg)) {
			return true
		}
	}
	for addr := range t.bytes {
		if r.meets(place{addr: addr, size: 1}) {
			return true
		}
	}
	return false
}

func (t *flagTaint) isRead(a *machine.Access) bool {
	for addr := range t.bytes {
		if !a.Writes && addr-a.Addr < a.Size {
			return true
		}
	}
	return false
}

// decides follows the flags through a step, and reports whether it or one of its forks depends on them.
func (t *flagTaint) decides(step *machine.Step, forks []*digest) bool {
	if step.Unit != nil {
		return t.decidesBlock(step, forks)
	}
	for reg, taint := range t.regs {
		if taint != 0 && step.Read.Has(ir.Reg(reg)) {
			return true
		}
	}
	return t.mattersToFork(step, 0, forks) || slices.ContainsFunc(step.Accesses, func(a machine.Access) bool { return t.isRead(&a) })
}

func (t *flagTaint) decidesBlock(step *machine.Step, forks []*digest) bool {
	code := step.Unit.IR
	t.values = append(t.values[:0], make([]uint64, len(code.Stmts))...)
	for i := range min(step.Ran+1, len(code.Stmts)) {
		stmt := &code.Stmts[i]
		switch first := t.values[stmt.Args[0]]; {
		case t.mattersToFork(step, i, forks), stmt.Kind == ir.Put && first != 0 && (stmt.Reg == ir.MXCSR || stmt.Reg == ir.X87Control):
			return true
		case stmt.Kind == ir.Const:
		case stmt.Kind == ir.Get:
			t.values[i] = t.regs[stmt.Reg]
		case stmt.Kind == ir.Put:
			if !isExceptionSlot(stmt.Reg) {
				t.regs[stmt.Reg] = first
			}
		case stmt.Kind == ir.Unspecified:
			t.values[i] = first
		case !stmt.IsRestartPoint():
			t.values[i] = t.compute(step, stmt) & bv.Mask(stmt.Width)
		case first != 0, stmt.Kind != ir.Trap && !t.access(step, i):
			return true
		}
	}
	exit := &code.Exit
	return t.mattersToFork(step, len(code.Stmts), forks) ||
		exit.HasTarget() && t.values[exit.Target] != 0 || exit.Kind == ir.ExitBranch && t.values[exit.Cond] != 0 ||
		slices.ContainsFunc(code.Conditions, func(c ir.Condition) bool { return t.values[c.Bit] != 0 })
}

// access follows the flags through a load or store, and reports whether it could.
func (t *flagTaint) access(step *machine.Step, i int) bool {
	stmt := &step.Unit.IR.Stmts[i]
	addr, isStore := step.Values[stmt.Args[0]], stmt.Kind == ir.Store
	if addr.Sym != nil {
		reads := func(a machine.Access) bool { return a.Stmt == i && t.isRead(&a) }
		return !slices.ContainsFunc(step.Accesses, reads) && (!isStore || t.values[stmt.Args[1]] == 0)
	}
	for offset := range uint64(stmt.Width / 8) {
		if !isStore {
			t.values[i] |= uint64(t.bytes[addr.Bits+offset]) << (8 * offset)
		} else if taint := uint8(t.values[stmt.Args[1]] >> (8 * offset)); taint != 0 {
			t.bytes[addr.Bits+offset] = taint
		} else {
			delete(t.bytes, addr.Bits+offset)
		}
	}
	if loaded := step.Values[i].Sym; t.values[i] != 0 && i < step.Ran && loaded != nil && isKnownBeyond(loaded, t.values[i]) {
		for j := range step.Accesses {
			if step.Accesses[j].Stmt == i {
				t.idleReads = append(t.idleReads, &step.Accesses[j])
			}
		}
	}
	return true
}

// possibleOnes returns the bits that a value may have set, whatever the flags and the input.
func possibleOnes(v memory.Value, taint uint64) uint64 {
	if v.Sym == nil {
		return v.Bits | taint
	}
	zeros, _ := v.Sym.KnownBits()
	return ^zeros | taint
}

func (t *flagTaint) compute(step *machine.Step, stmt *ir.Stmt) uint64 {
	var taints [4]uint64
	for i, v := range stmt.Operands() {
		taints[i] = t.values[v]
	}
	if taints == [4]uint64{} {
		return 0
	}
	code := step.Unit.IR
	ones := func(i int) uint64 { return possibleOnes(step.Values[stmt.Args[i]], taints[i]) }
	switch op := stmt.Op; {
	case stmt.Kind != ir.Compute:
	case op == bv.ZExt, op == bv.SExt, op == bv.Extract, op == bv.Concat:
		return code.Eval(stmt, &taints)
	case op == bv.Or, op == bv.Xor, op == bv.Not:
		return taints[0] | taints[1]
	case op == bv.And:
		return (taints[0] | taints[1]) & ones(0) & ones(1)
	case op == bv.Select && taints[0] == 0:
		return taints[1] | taints[2]
	case op == bv.Select:
		return ones(1) | ones(2)
	case (op == bv.Shl || op == bv.LShr || op == bv.AShr) && code.Stmts[stmt.Args[1]].Kind == ir.Const:
		return code.Eval(stmt, &[4]uint64{taints[0], code.Stmts[stmt.Args[1]].Literal})
	}
	return ^uint64(0)
}
