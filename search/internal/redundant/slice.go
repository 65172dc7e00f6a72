package redundant

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A digest is the result of slicing a subtree back to some point. Any state at that point which agrees with
// the subtree's own on what is relevant can reach no goal that the subtree did not.
type digest struct {
	relevance
	// joins are the points further on that an earlier branch might be passed over to, the nearest first.
	joins *join
	// isApproximate says that some path of the subtree took a shortcut, so a match proves nothing.
	isApproximate bool
}

// A slicer walks backwards through the trace of one segment.
type slicer struct {
	digest
	code   *code
	goals  *reach
	solver *solver.Solver
	// forks are the digests of the states that the rest of the trace forks, in order; nil for an infeasible one.
	forks []*digest
	// mappings are those at the step in hand; nil between two system calls.
	mappings     []memory.Region
	exits        bool // the last step ends the process
	ignoresFlags bool // the floating-point exception flags decide nothing from the segment on

	needed []bool // by statement of the block in hand
	asked  []statementTest
}

type statementTest struct {
	value ir.Value
	predicate
}

// slice starts with the mappings at the end of the steps, and is given those at their start.
func (s *slicer) slice(steps []machine.Step, firstMappings []memory.Region) {
	s.ignoresFlags = s.dropIdleFlags(steps)
	firstSyscall := slices.IndexFunc(steps, func(step machine.Step) bool { return step.IsSyscall })
	for i := range slices.Backward(steps) {
		step := &steps[i]
		switch {
		case step.Unit != nil:
			s.block(step)
		case s.exits && i == len(steps)-1 && step.IsSyscall && len(step.Forks) == 0 && !s.goals.isAvoiding:
			s.regs.Add(ir.RAX)
			s.askStatus(ir.RDI)
		default:
			s.opaque(step)
		}
		if i == firstSyscall {
			s.mappings = firstMappings
		} else if step.IsSyscall {
			s.mappings = nil
		}
		s.keepSymbols(step.Symbols)
		s.arrive(step)
	}
}

// keepSymbols makes the conditions on symbolic registers relevant: the machine may have put a constant in their place.
func (s *slicer) keepSymbols(symbols []machine.Symbol) {
	for _, symbol := range symbols {
		if s.usesReg(symbol.Reg) {
			s.fixTests(func(p place) bool { return p == place{reg: symbol.Reg} })
			s.keepInputs(symbol.Value)
		}
	}
}

func (s *slicer) keepInputs(e *expr.Expr) { s.addInputs(s.solver.Inputs(e)) }

func (s *slicer) read(a *machine.Access) {
	if !s.code.constant.Covers(a.Addr, a.Size) {
		s.addMemory(a.Addr, a.Size)
	}
	for _, e := range a.Symbols {
		s.keepInputs(e)
	}
}

func (s *slicer) overwrite(a *machine.Access) (wasRelevant bool) {
	if a.Size > 0 && s.tested.mayMeet(place{addr: a.Addr, size: a.Size}) {
		s.fixTests(func(p place) bool { return p.overlaps(a.Addr, a.Size) })
	}
	return s.removeMemory(a.Addr, a.Size)
}

func (s *slicer) nextFork() *digest {
	other := s.forks[len(s.forks)-1]
	s.forks = s.forks[:len(s.forks)-1]
	return other
}

func (s *slicer) merge(other *digest) {
	if other == nil {
		return
	}
	s.add(&other.relevance)
	s.isApproximate = s.isApproximate || other.isApproximate
	if other.joins.count() > s.joins.count() {
		s.joins = other.joins
	}
}

// mergeRestart takes in a fork whose other side does the same operation again. It divides the inputs, not the code.
func (s *slicer) mergeRestart(f machine.Fork) {
	s.merge(s.nextFork())
	s.keepInputs(f.Cond)
}

// opaque slices a hook or a system call. Given other operands it might write anywhere, so all that it read is relevant.
func (s *slicer) opaque(step *machine.Step) {
	s.fixTests(func(p place) bool { return p.size == 0 && step.Written.Has(p.reg) })
	for i := range s.regs {
		s.regs[i] &^= step.Written[i]
	}
	s.addRegs(step.Read)
	for i := range slices.Backward(step.Accesses) {
		if a := &step.Accesses[i]; a.Writes {
			s.overwrite(a)
		} else if !a.IsPrinted || s.goals.readsOutput {
			s.read(a)
		}
	}
	for _, e := range step.Consulted {
		s.keepInputs(e)
	}
	for _, f := range slices.Backward(step.Forks) {
		s.mergeRestart(f)
	}
	s.kernel = s.kernel || step.IsSyscall
}

func (s *slicer) block(step *machine.Step) {
	code := step.Unit.IR
	s.needed = slices.Grow(s.needed[:0], len(code.Stmts))[:len(code.Stmts)]
	clear(s.needed)
	s.asked = s.asked[:0]
	forks, accesses := step.Forks, step.Accesses
	last := min(step.Ran, len(code.Stmts)-1)
	if step.Ran < len(code.Stmts) {
		// The path ends in a fault, which another might get past.
		s.needed[code.Stmts[last].Args[0]] = true
	} else {
		var parting *machine.Fork
		if n := len(forks) - 1; n >= 0 && forks[n].Stmt == step.Ran {
			parting, forks = &forks[n], forks[:n]
		}
		s.exit(step, parting)
		s.keepOutcomes(step)
	}
	for i := last; i >= 0; i-- {
		first := len(accesses)
		for first > 0 && accesses[first-1].Stmt >= i {
			first--
		}
		s.statement(step, i, accesses[first:])
		accesses = accesses[:first]
		for ; len(forks) > 0 && forks[len(forks)-1].Stmt == i; forks = forks[:len(forks)-1] {
			s.mergeRestart(forks[len(forks)-1])
		}
	}
	if code.ReadsFlags {
		s.regs.Add(ir.FlagOp)
	}
	if code.FloatModeMask&ir.SSEMode != 0 {
		s.regs.Add(ir.MXCSR)
	}
	if code.FloatModeMask&ir.X87Mode != 0 {
		s.regs.Add(ir.X87Control)
	}
	// Code that was loaded later may be other code in another state.
	s.kernel = s.kernel || s.code.program.ModuleOf(step.Unit) == nil
}

func (s *slicer) statement(step *machine.Step, i int, accesses []machine.Access) {
	stmt := &step.Unit.IR.Stmts[i]
	switch stmt.Kind {
	case ir.Const:
	case ir.Get:
		if !s.ignoresFlags || !isExceptionSlot(stmt.Reg) {
			s.source(i, place{reg: stmt.Reg})
		}
	case ir.Put:
		s.takeTests(place{reg: stmt.Reg}, func(p predicate) { s.ask(step, stmt.Args[0], p) })
		s.needed[stmt.Args[0]] = s.needed[stmt.Args[0]] || s.regs.Has(stmt.Reg)
		s.regs.Remove(stmt.Reg)
	case ir.Load:
		s.load(step, i, accesses)
	case ir.Store:
		s.store(step, stmt, accesses)
	case ir.Trap:
		if s.goals.faults {
			s.askSame(step, stmt.Args[0])
		}
	case ir.Unspecified:
		s.needed[stmt.Args[0]] = s.needed[stmt.Args[0]] || s.needed[i] || s.isAsked(i)
	default:
		s.compute(step, i)
	}
}

// ask makes a predicate on a statement's value relevant.
func (s *slicer) ask(step *machine.Step, v ir.Value, p predicate) {
	if step.Values[v].Sym != nil || p.length > longestTest {
		s.needed[v] = true
	} else {
		s.asked = append(s.asked, statementTest{v, p})
	}
}

// askSame makes it relevant that a condition comes out as it did.
func (s *slicer) askSame(step *machine.Step, cond ir.Value) {
	outcome := step.Values[cond].Bits
	s.ask(step, cond, predicate{holds: func(bit uint64) bool { return bit == outcome }, id: expr.Hash{Lo: outcome}})
}

func (s *slicer) isAsked(i int) bool {
	return slices.ContainsFunc(s.asked, func(t statementTest) bool { return int(t.value) == i })
}

// source passes what is relevant of a statement's value on to the place that it was read from.
func (s *slicer) source(i int, from place) {
	if s.needed[i] {
		s.fix(from)
		return
	}
	for _, t := range s.asked {
		if int(t.value) == i {
			s.addTest(test{from, t.predicate})
		}
	}
}

func (s *slicer) load(step *machine.Step, i int, accesses []machine.Access) {
	addr := step.Unit.IR.Stmts[i].Args[0]
	isUsed := s.needed[i] || s.isAsked(i)
	if !isUsed {
		if s.goals.faults {
			s.confine(step, &step.Unit.IR.Stmts[i], memory.Read)
		}
		return
	}
	s.needed[addr] = true
	if len(accesses) == 1 && step.Values[addr].Sym == nil && accesses[0].Symbols == nil {
		if a := accesses[0]; !s.code.constant.Covers(a.Addr, a.Size) {
			s.source(i, place{addr: a.Addr, size: a.Size})
		}
		return
	}
	for j := range accesses {
		s.read(&accesses[j])
	}
}

func (s *slicer) store(step *machine.Step, stmt *ir.Stmt, accesses []machine.Access) {
	addr, value := stmt.Args[0], stmt.Args[1]
	if s.goals.assumes {
		s.needed[addr] = s.needed[addr] || s.addressMatters(step, addr)
	} else {
		s.confine(step, stmt, memory.Write)
	}
	if len(accesses) == 1 && step.Values[addr].Sym == nil {
		s.takeTests(place{addr: accesses[0].Addr, size: accesses[0].Size}, func(p predicate) {
			s.needed[addr] = true
			s.ask(step, value, p)
		})
	}
	// A store to a symbolic address reads each place that it may write.
	isRelevant := false
	for i := range slices.Backward(accesses) {
		if a := &accesses[i]; a.Writes {
			isRelevant = s.overwrite(a) || isRelevant
		} else if isRelevant {
			s.read(a)
		}
	}
	if isRelevant {
		s.needed[addr], s.needed[value] = true, true
	}
}

// compute follows a predicate through an operation to its first operand that varies. The others are fixed.
func (s *slicer) compute(step *machine.Step, i int) {
	code := step.Unit.IR
	stmt := &code.Stmts[i]
	if !s.needed[i] && !s.isAsked(i) {
		return
	}
	operands := stmt.Operands()
	followed := slices.IndexFunc(operands, func(v ir.Value) bool { return code.Stmts[v].Kind != ir.Const })
	mayMaskFlags := s.ignoresFlags && stmt.Op == bv.And && code.Stmts[stmt.Args[1]].Kind != ir.Const
	if s.needed[i] || mayMaskFlags || slices.ContainsFunc(operands, func(v ir.Value) bool { return step.Values[v].Sym != nil }) {
		followed = -1
	}
	var args [4]uint64
	for j, v := range operands {
		if j != followed {
			s.needed[v], args[j] = true, step.Values[v].Bits
		}
	}
	for _, t := range s.asked {
		if int(t.value) == i && followed >= 0 {
			s.ask(step, operands[followed], through(t.predicate, code, i, args, followed))
		}
	}
}

// through returns the predicate on one operand of a statement that makes p hold of its result.
func through(p predicate, code *ir.Block, stmt int, args [4]uint64, operand int) predicate {
	return predicate{
		holds: func(value uint64) bool {
			with := args
			with[operand] = value
			return p.holds(code.Eval(&code.Stmts[stmt], &with))
		},
		id:     p.id.Mix(code.Addr(), uint64(stmt)).Mix(code.End, code.FlagOp|uint64(code.FloatMode)<<32).Mix(args[0], args[1]).Mix(args[2], args[3]),
		length: p.length + 1,
	}
}
