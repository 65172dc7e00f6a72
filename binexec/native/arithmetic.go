package native

import (
	"math"

	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

const allBits = math.MaxUint64

// arithmetic emits one of the operations that the interpreter does with no call.
func (g *generator) arithmetic(op *uop.Op) {
	width, t := widthOf(op.Mask), targetOf(op.D, uop.Zero)
	switch op.Code {
	case uop.AddImm:
		g.addImm(op)
	case uop.Add:
		g.twoOperands(op, add)
	case uop.Scale:
		g.sum(width, t, op.A, op.B, op.Shift, op.Imm)
		g.finish(op.D, t, op.Mask)
	case uop.Sub:
		if op.A != uop.Zero || op.Imm != 0 {
			g.twoOperands(op, sub)
			break
		}
		g.copy(64, t, op.B)
		g.emit(width, unaryGroup, negate, t.operand())
		g.finish(op.D, t, op.Mask)
	case uop.And:
		g.twoOperands(op, and)
	case uop.Or:
		g.twoOperands(op, or)
	case uop.Xor:
		g.twoOperands(op, xor)
	case uop.Mul:
		g.multiply(op)
	case uop.Shl, uop.Shr:
		g.variableShift(op)
	case uop.ShrImm:
		g.shiftRight(op)
	case uop.SarImm:
		g.shiftSigned(op)
	case uop.Rot32, uop.Rot64:
		width = 32 << (op.Code - uop.Rot32)
		g.copy(width, t, op.A)
		g.shift(width, rol, t, op.Shift%width)
		g.put(op.D, t)
	case uop.Concat:
		g.extract(rcx, op.B, op.Imm&op.Mask)
		g.copy(64, rax, op.A)
		g.shift(64, shl, rax, op.Shift&63)
		g.calculate(width, or, rax, rcx.operand())
		g.finish(op.D, rax, op.Mask)
	case uop.Merge:
		g.merge(op)
	case uop.Eq, uop.Ult, uop.Slt:
		g.comparison(op)
	case uop.Select:
		g.testBits(homeOf(op.C), 1)
		g.choose(op, unequal)
	case uop.Argument:
		g.extract(rax, op.A, op.Mask)
		g.emit(64, movTo, rax, field(&g.layout, &g.layout.Arguments[op.Shift%4]))
	case uop.SetFlags:
		first := g.inRegister(op.A, rax)
		g.emit(64, movTo, first, homeOf(uint8(ir.FlagA)))
		g.assign(uint8(ir.FlagOp), uop.Zero, op.Mask)
		g.assign(uint8(ir.FlagB), op.B, op.Imm)
	}
}

// targetOf returns the register in which to compute a slot's value, while another slot has yet to be read.
func targetOf(slot, unread uint8) register {
	if r := pinned(slot); r != absent && slot != unread {
		return r
	}
	return rax
}

// copy clears the upper half of r if the width is 32.
func (g *generator) copy(width uint8, r register, slot uint8) {
	if slot == uop.Zero {
		g.constant(r, 0)
	} else if width < 64 || pinned(slot) != r {
		g.emit(width, movFrom, r, homeOf(slot))
	}
}

// inRegister returns the register that holds a slot, which is spare if it has none of its own.
func (g *generator) inRegister(slot uint8, spare register) register {
	if r := pinned(slot); r != absent {
		return r
	}
	g.copy(64, spare, slot)
	return spare
}

func (g *generator) put(slot uint8, r register) {
	if pinned(slot) != r {
		g.emit(64, movTo, r, homeOf(slot))
	}
}

// finish masks a result that was computed at the mask's width, and puts it in a slot.
func (g *generator) finish(slot uint8, r register, mask uint64) {
	if mask != allBits && mask != math.MaxUint32 {
		g.mask(r, r.operand(), mask)
	}
	g.put(slot, r)
}

// extract sets r to a slot under a mask.
func (g *generator) extract(r register, slot uint8, mask uint64) { g.mask(r, homeOf(slot), mask) }

// mask needs rcx only for a wide mask that does not fit, if r is the operand.
func (g *generator) mask(r register, from operand, mask uint64) {
	width, isInPlace := widthOf(mask), from == r.operand()
	switch {
	case mask == math.MaxUint8:
		g.emit(8, movzx8, r, from)
	case mask == math.MaxUint16:
		g.emit(32, movzx16, r, from)
	case mask == math.MaxUint32 || mask == allBits:
		g.emit(width, movFrom, r, from)
	case isInPlace:
		g.calculateImm(width, and, from, mask)
	case fits(width, mask):
		g.emit(64, movFrom, r, from) // the whole, which the host forwards from a store at no cost
		g.calculateImm(width, and, r.operand(), mask)
	default:
		g.constant(r, mask)
		g.calculate(width, and, r, from)
	}
}

// assign sets a slot to another plus a constant.
func (g *generator) assign(to, from uint8, plus uint64) {
	switch home := homeOf(to); {
	case !home.isRegister && from == uop.Zero && fits(64, plus):
		g.storeImm(64, home, plus)
	case to == from:
		if plus != 0 {
			g.calculateImm(64, add, home, plus)
		}
	case plus == 0:
		g.put(to, g.inRegister(from, targetOf(to, uop.Zero)))
	default:
		t := targetOf(to, uop.Zero)
		g.sum(64, t, from, uop.Zero, 0, plus)
		g.put(to, t)
	}
}

func (g *generator) addImm(op *uop.Op) {
	switch t := targetOf(op.D, uop.Zero); {
	case op.A == uop.Zero:
		g.assign(op.D, uop.Zero, op.Imm&op.Mask)
	case op.Mask == allBits:
		g.assign(op.D, op.A, op.Imm)
	case op.Imm == 0:
		g.extract(t, op.A, op.Mask)
		g.put(op.D, t)
	default:
		g.sum(widthOf(op.Mask), t, op.A, uop.Zero, 0, op.Imm)
		g.finish(op.D, t, op.Mask)
	}
}

// sum sets t to a + b<<shift + plus. It needs rax and rcx, unless b is the zero slot and the constant fits or stands alone.
func (g *generator) sum(width uint8, t register, a, b, shift uint8, plus uint64) {
	const largestScale = 3
	switch shift &= 63; {
	case a == uop.Zero && b == uop.Zero:
		g.constant(t, plus&(allBits>>(64-width)))
	case !fits(width, plus):
		g.sum(width, rax, a, b, shift, 0)
		g.constant(rcx, plus)
		g.emit(width, lea, t, rax.indexed(rcx, 0))
	case b == uop.Zero && plus == 0:
		g.copy(width, t, a)
	case b == uop.Zero:
		g.emit(width, lea, t, g.inRegister(a, t).at(int32(plus)))
	case a == uop.Zero && plus == 0 && shift < width:
		g.copy(width, t, b)
		g.shift(width, shl, t, shift)
	default:
		address := operand{base: absent, scale: shift, offset: int32(plus)}
		if shift <= largestScale {
			address.index = g.inRegister(b, rcx)
		} else {
			g.copy(64, rcx, b)
			g.shift(64, shl, rcx, shift)
			address.index, address.scale = rcx, 0
		}
		if a != uop.Zero {
			address.base = g.inRegister(a, rax)
		}
		g.emit(width, lea, t, address)
	}
}

// twoOperands emits an operation on a, b and, but for And, the constant.
func (g *generator) twoOperands(op *uop.Op, kind arithmetic) {
	width, a, b, withConstant := widthOf(op.Mask), op.A, op.B, kind
	if kind == sub {
		withConstant = add
	} else if b == op.D {
		a, b = b, a
	}
	t := targetOf(op.D, b)
	if a == op.D {
		t = targetOf(op.D, uop.Zero)
	}
	hasSecond, hasConstant := b != uop.Zero || kind == and, op.Imm != 0 && kind != and
	if kind == add && pinned(a) != absent && pinned(b) != absent {
		g.sum(width, t, a, b, 0, op.Imm)
	} else {
		if pinned(a) != t || !hasSecond && !hasConstant {
			g.copy(width, t, a)
		}
		if hasSecond {
			g.calculate(width, kind, t, homeOf(b))
		}
		if hasConstant {
			g.calculateImm(width, withConstant, t.operand(), op.Imm)
		}
	}
	g.finish(op.D, t, op.Mask)
}

func (g *generator) multiply(op *uop.Op) {
	width, t := widthOf(op.Mask), targetOf(op.D, uop.Zero)
	switch {
	case op.B == uop.Zero && fits(width, op.Imm):
		g.emit(width, imulImm, t, homeOf(op.A))
		g.immediate(32, op.Imm)
	case op.D == op.A && t != rax && op.Imm == 0:
		g.emit(width, imul, t, homeOf(op.B))
	default:
		t = targetOf(op.D, op.A)
		g.sum(width, t, op.B, uop.Zero, 0, op.Imm)
		g.emit(width, imul, t, homeOf(op.A))
	}
	g.finish(op.D, t, op.Mask)
}

func (g *generator) variableShift(op *uop.Op) {
	kind, kept := shl, uint64(allBits)
	if op.Code == uop.Shr {
		kind, kept = shr, op.Mask
	}
	g.extract(rax, op.A, kept)
	g.extract(rcx, op.B, op.Mask)
	g.emit(64, shiftByCL, kind, rax.operand())
	// The host takes the count modulo 64, where all should be shifted out.
	g.calculateImm(64, cmp, rcx.operand(), 64)
	g.calculate(64, sbb, rcx, rcx.operand())
	if g.calculate(widthOf(op.Mask), and, rax, rcx.operand()); kind == shl {
		g.finish(op.D, rax, op.Mask)
	} else {
		g.put(op.D, rax)
	}
}

func (g *generator) shiftRight(op *uop.Op) {
	t, count := targetOf(op.D, uop.Zero), op.Shift&63
	width := uint8(64)
	if count < 32 && op.Mask>>(32-count) == 0 {
		width = 32
	}
	if pinned(op.A) != t || count == 0 {
		g.copy(width, t, op.A)
	}
	if g.shift(width, shr, t, count); allBits>>(64-width)>>count&^op.Mask != 0 {
		g.mask(t, t.operand(), op.Mask)
	}
	g.put(op.D, t)
}

func (g *generator) shiftSigned(op *uop.Op) {
	t, unused, count := targetOf(op.D, uop.Zero), op.Shift&63, uint8(op.Imm&63)
	if count >= unused {
		g.signExtend(t, op.A, 64-unused)
		count -= unused
	} else {
		g.copy(64, t, op.A)
		g.shift(64, shl, t, unused)
	}
	if g.shift(64, sar, t, count); op.Mask != allBits {
		g.mask(t, t.operand(), op.Mask)
	}
	g.put(op.D, t)
}

func (g *generator) signExtend(r register, slot, width uint8) {
	switch width {
	case 8:
		g.emit(64, movsx8, r, homeOf(slot))
	case 16:
		g.emit(64, movsx16, r, homeOf(slot))
	case 32:
		g.emit(64, movsx32, r, homeOf(slot))
	default:
		g.copy(64, r, slot)
		g.shift(64, shl, r, 64-width)
		g.shift(64, sar, r, 64-width)
	}
}

// merge writes part of a register where it can. In memory that would stall the next read of the whole.
func (g *generator) merge(op *uop.Op) {
	t := targetOf(op.D, op.B)
	g.copy(64, t, op.A)
	switch op.Mask {
	case math.MaxUint8:
		g.emit(8, movFrom, t, homeOf(op.B))
	case math.MaxUint16:
		g.emit(16, movFrom, t, homeOf(op.B))
	default:
		g.mask(t, t.operand(), ^op.Mask)
		g.extract(rcx, op.B, op.Mask)
		g.calculate(64, or, t, rcx.operand())
	}
	g.put(op.D, t)
}
