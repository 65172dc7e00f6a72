package native

import (
	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// The functions of SSE are exact to the processor, so the host's own instruction does each of them.

// A floatForm is the instruction for a function. It takes xmm1, and xmm0 too if it has two operands. Where an operand or
// the result is an integer, that is in rax.
type floatForm struct {
	code  opcode
	width uint8 // 64 if it needs REX.W
}

// formOf returns the instruction for a function that rounds to nearest, or has no mode. Its code is zero if there is none.
func formOf(m fp.Meaning) floatForm {
	scalar := func(f fp.Format) opcode { return map[fp.Format]opcode{fp.Single: 0xf3000f00, fp.Double: 0xf2000f00}[f] }
	from, to := scalar(m.From), scalar(m.To)
	switch {
	case m.Op <= fp.OpMax && from != 0:
		return floatForm{from | [...]opcode{0x58, 0x5c, 0x59, 0x5e, 0x51, 0x5d, 0x5f}[m.Op], 32}
	case m.Op == fp.OpCompare && m.From == fp.Single:
		return floatForm{0x0f2e, 32}
	case m.Op == fp.OpCompare && m.From == fp.Double:
		return floatForm{sse2 | 0x2e, 32}
	case m.Op != fp.OpConvert:
	case from != 0 && to != 0:
		return floatForm{from | 0x5a, 32}
	case from != 0 && m.To.IsInteger():
		return floatForm{from | 0x2d, m.To.Width}
	case to != 0 && m.From.IsInteger():
		return floatForm{to | 0x2a, 64}
	}
	return floatForm{}
}

// applyFloat emits the instruction for a function. Truncating has an opcode of its own.
func (g *generator) applyFloat(m fp.Meaning, x, y operand, truncates bool) {
	const xorps = 0x0f57
	form := formOf(m)
	if truncates {
		form.code--
	}
	switch {
	case m.From.IsInteger():
		g.emit(32, xorps, xmm0, xmm0.operand())
		g.emit(form.width, form.code, xmm0, x)
	case m.Op == fp.OpConvert || m.Op == fp.OpSqrt:
		g.emit(m.From.Width, toVector, xmm0, x)
		g.emit(form.width, form.code, xmm0, xmm0.operand()) // rax has the same number
	default:
		g.emit(m.From.Width, toVector, xmm0, x)
		g.emit(m.From.Width, toVector, xmm1, y)
		g.emit(form.width, form.code, xmm0, xmm1.operand())
	}
}

// floatResult puts what applyFloat has computed in a slot.
func (g *generator) floatResult(m fp.Meaning, slot uint8) {
	const flagsToAH = 0x9f
	switch {
	case m.Op == fp.OpCompare:
		g.bytes(flagsToAH)
		g.shift(32, shr, rax, 8)
		g.finish(slot, rax, fp.Unordered)
	case m.To.IsInteger():
		g.put(slot, rax)
	default:
		t := targetOf(slot, uop.Zero)
		g.emit(m.To.Width, fromVector, xmm0, t.operand())
		g.put(slot, t)
	}
}

// floatCall emits an Eval, if it is of a function that the host has. It exits for an unusual rounding mode.
func (g *generator) floatCall(op *uop.Op) bool {
	s, l := &g.block.IR.Stmts[op.Imm], &g.layout
	if s.Kind != ir.Call || formOf(s.Func.Meaning()).code == 0 {
		return false
	}
	m, mode := s.Func.Meaning(), fp.ToNearest
	if last := s.Func.Arity() - 1; s.Func.Rounds() {
		if given := &g.block.IR.Stmts[s.Args[last]]; m.To.IsInteger() && given.Kind == ir.Const && given.Literal == uint64(fp.TowardZero) {
			mode = fp.TowardZero
		}
		g.calculateImm(64, cmp, field(l, &l.Arguments[last]), uint64(mode))
		g.jump(unequal, g.exitAndResume())
	}
	g.applyFloat(m, field(l, &l.Arguments[0]), field(l, &l.Arguments[1]), mode == fp.TowardZero)
	g.floatResult(m, op.D)
	return true
}

// tryFloat emits a TryDouble, a TrySingle or a TryExceptions, in place of the operations that it skips.
func (g *generator) tryFloat(op *uop.Op) {
	f, unusual := g.block.IR.Stmts[g.block.Ops[g.index+int(op.Flip)].Imm].Func, g.exit(NoEdge)
	if op.Code == uop.TryExceptions {
		g.tryExceptions(op, f.Operation().Meaning(), unusual)
		return
	}
	g.testBits(homeOf(op.C), 3)
	g.jump(unequal, unusual)
	g.applyFloat(f.Meaning(), homeOf(op.A), homeOf(op.B), false)
	g.floatResult(f.Meaning(), op.D)
}

func (g *generator) tryExceptions(op *uop.Op, m fp.Meaning, unusual uint32) {
	if op.Inst == uop.Divides {
		g.testBits(homeOf(op.B), allBits>>(op.Shift&63))
		g.jump(equal, unusual)
	}
	for _, slot := range [...]uint8{op.A, op.B, op.C} {
		if slot != uop.Zero && op.Mask != allBits {
			g.exitUnlessModerate(op, slot, unusual)
		}
	}
	if op.Inst == uop.IsExact {
		g.assign(op.D, uop.Zero, 0)
		return
	}
	g.testBits(homeOf(uint8(ir.SSERaised)), fp.Inexact)
	if formOf(m).code == 0 {
		g.jump(equal, unusual)
		g.assign(op.D, uop.Zero, 0)
		return
	}
	g.jump(equal, g.cold.here())
	g.assign(op.D, uop.Zero, 0)
	back := g.here()
	g.aside(&g.cold, func() {
		g.askIfInexact(op, m)
		g.jump(always, back)
	})
}

func (g *generator) exitUnlessModerate(op *uop.Op, slot uint8, unusual uint32) {
	g.copy(64, rax, slot)
	g.shift(64, shl, rax, op.Shift&63)
	g.emit(64, test, rax, rax.operand())
	isZero := g.jump(equal, 0)
	g.calculateImm(64, sub, rax.operand(), op.Imm)
	g.calculateImm(64, cmp, rax.operand(), op.Mask)
	g.jump(above, unusual)
	retarget(g.code, isZero, g.here())
}

// askIfInexact has the host do the operation with its own flags cleared. Go never reads those.
func (g *generator) askIfInexact(op *uop.Op, m fp.Meaning) {
	const mxcsrGroup, loadMXCSR, storeMXCSR, defaultMXCSR = 0x0fae, 2, 3, 0x1f80
	scratch := field(&g.layout, &g.layout.Arguments[0])
	g.storeImm(32, scratch, defaultMXCSR)
	g.emit(32, mxcsrGroup, loadMXCSR, scratch)
	g.applyFloat(m, homeOf(op.A), homeOf(op.B), false)
	g.emit(32, mxcsrGroup, storeMXCSR, scratch)
	g.mask(rax, scratch, fp.Inexact)
	g.put(op.D, rax)
}
