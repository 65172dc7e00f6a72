package native

import (
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// binary emits the operators that have no operation of their own, on operands that are widened to 64 bits.
func (g *generator) binary(op *uop.Op) bool {
	operator, width := op.Operator(), op.Shift
	if !isHostWidth(width) || op.B != uop.Zero && op.Imm != 0 {
		return false
	}
	switch operator {
	case bv.MulHighU, bv.MulHighS:
		g.widen(op, operator == bv.MulHighS)
		g.multiplyHigh(width, operator == bv.MulHighS)
	case bv.UDiv, bv.URem, bv.SDiv, bv.SRem:
		g.widen(op, operator >= bv.SDiv)
		g.divide(operator)
	case bv.AShr:
		g.widen(op, true)
		g.calculateImm(64, cmp, rcx.operand(), 63)
		g.jump(above, g.exitAndResume())
		g.emit(64, shiftByCL, sar, rax.operand())
	case bv.RotL:
		g.widen(op, false)
		g.emit(width, shiftByCL, rol, rax.operand())
	case bv.MinU, bv.MaxU, bv.MinS, bv.MaxS:
		g.widen(op, operator >= bv.MinS)
		g.calculate(64, cmp, rcx, rax.operand())
		g.emit(64, cmovcc+opcode([...]condition{below, above, less, more}[operator-bv.MinU]), rax, rcx.operand())
	default:
		return false
	}
	t := targetOf(op.D, uop.Zero)
	g.mask(t, rax.operand(), op.Mask)
	g.put(op.D, t)
	return true
}

// widen puts the operands in rax and rcx.
func (g *generator) widen(op *uop.Op, isSigned bool) {
	one := func(r register, slot uint8, constant uint64) {
		switch {
		case slot == uop.Zero && isSigned:
			g.constant(r, uint64(bv.Signed(constant, op.Shift)))
		case slot == uop.Zero:
			g.constant(r, constant&op.Mask)
		case isSigned:
			g.signExtend(r, slot, op.Shift)
		default:
			g.extract(r, slot, op.Mask)
		}
	}
	one(rax, op.A, 0)
	one(rcx, op.B, op.Imm)
}

// withRDX emits an instruction on rdx, rax and rcx, though rdx holds a slot. It leaves one of the two results in rax.
func (g *generator) withRDX(result register, instructions func()) {
	g.emit(64, toVector, xmm0, rdx.operand())
	if instructions(); result == rdx {
		g.emit(64, movFrom, rax, rdx.operand())
	}
	g.emit(64, fromVector, xmm0, rdx.operand())
}

func (g *generator) multiplyHigh(width uint8, isSigned bool) {
	switch {
	case width < 64:
		g.emit(64, imul, rax, rcx.operand())
		g.shift(64, shr, rax, width)
	case isSigned:
		g.withRDX(rdx, func() { g.emit(64, unaryGroup, imulWide, rcx.operand()) })
	default:
		g.withRDX(rdx, func() { g.emit(64, unaryGroup, mul, rcx.operand()) })
	}
}

// divide leaves to Go the divisors on which the host may fault.
func (g *generator) divide(operator bv.Op) {
	const extendSign = 0x99
	faults, result, isSigned := g.exitAndResume(), rax, operator >= bv.SDiv
	if operator == bv.URem || operator == bv.SRem {
		result = rdx
	}
	g.emit(64, test, rcx, rcx.operand())
	if g.jump(equal, faults); isSigned {
		g.calculateImm(64, cmp, rcx.operand(), allBits)
		g.jump(equal, faults)
	}
	g.withRDX(result, func() {
		if isSigned {
			g.bytes(0x48, extendSign)
			g.emit(64, unaryGroup, idiv, rcx.operand())
		} else {
			g.constant(rdx, 0)
			g.emit(64, unaryGroup, div, rcx.operand())
		}
	})
}

// wideDivision emits an Eval, if it is of that.
func (g *generator) wideDivision(op *uop.Op) bool {
	s, l, result := &g.block.IR.Stmts[op.Imm], &g.layout, rax
	if s.Kind != ir.Compute || s.Op != bv.UDivWide && s.Op != bv.URemWide {
		return false
	}
	if s.Op == bv.URemWide {
		result = rdx
	}
	g.emit(64, movFrom, rcx, field(l, &l.Arguments[2]))
	g.calculate(64, cmp, rcx, field(l, &l.Arguments[0]))
	g.jump(notAbove, g.exitAndResume())
	g.withRDX(result, func() {
		g.emit(64, movFrom, rdx, field(l, &l.Arguments[0]))
		g.emit(64, movFrom, rax, field(l, &l.Arguments[1]))
		g.emit(64, unaryGroup, div, rcx.operand())
	})
	g.put(op.D, rax)
	return true
}

func (g *generator) unary(op *uop.Op) bool {
	const swapBytes = 0xc8
	width := uint64(op.Shift)
	if op.Operator() < bv.PopCount {
		return false
	}
	g.extract(rax, op.A, op.Mask)
	switch op.Operator() {
	case bv.PopCount:
		g.emit(64, popcnt, rax, rax.operand())
	case bv.TrailingZeros:
		g.constant(rcx, width)
		g.emit(64, bsf, rax, rax.operand())
		g.emit(64, cmovcc+opcode(equal), rax, rcx.operand())
	case bv.LeadingZeros:
		g.emit(64, bsr, rcx, rax.operand())
		g.constant(rax, allBits)
		g.emit(64, cmovcc+opcode(equal), rcx, rax.operand())
		g.constant(rax, width-1)
		g.calculate(64, sub, rax, rcx.operand())
	default:
		g.bytes(0x48, 0x0f, swapBytes)
		g.shift(64, shr, rax, 64-op.Shift)
	}
	g.put(op.D, rax)
	return true
}
