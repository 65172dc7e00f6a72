package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

func (t *table) addArithmetic() {
	t.flagged(func(l *lifter) { l.write(0, l.arithmetic(flagsAdd)) }, x86asm.ADD)
	t.flagged(func(l *lifter) { l.write(0, l.arithmetic(flagsSub)) }, x86asm.SUB)
	t.flagged(func(l *lifter) { l.arithmetic(flagsSub) }, x86asm.CMP)
	t.add(meaning{lift: func(l *lifter) { l.write(0, l.arithmetic(flagsAdc)) }, reads: carry, writes: allFlags}, x86asm.ADC)
	t.add(meaning{lift: func(l *lifter) { l.write(0, l.arithmetic(flagsSbb)) }, reads: carry, writes: allFlags}, x86asm.SBB)
	t.add(meaning{lift: func(l *lifter) { l.count(flagsInc) }, writes: allFlags &^ carry}, x86asm.INC)
	t.add(meaning{lift: func(l *lifter) { l.count(flagsDec) }, writes: allFlags &^ carry}, x86asm.DEC)
	t.flagged((*lifter).neg, x86asm.NEG)
	t.flagged((*lifter).xadd, x86asm.XADD)

	t.flagged(func(l *lifter) { l.write(0, l.logic(bv.And)) }, x86asm.AND)
	t.flagged(func(l *lifter) { l.write(0, l.logic(bv.Or)) }, x86asm.OR)
	t.flagged(func(l *lifter) { l.write(0, l.logic(bv.Xor)) }, x86asm.XOR)
	t.flagged(func(l *lifter) { l.logic(bv.And) }, x86asm.TEST)
	t.plain(func(l *lifter) { l.write(0, l.Not(l.read(0))) }, x86asm.NOT)

	t.flagged(func(l *lifter) { l.multiplyWide(flagsMul, bv.MulHighU) }, x86asm.MUL)
	t.flagged((*lifter).imul, x86asm.IMUL)
	t.flagged(func(l *lifter) { l.divide((*lifter).divideUnsigned) }, x86asm.DIV)
	t.flagged(func(l *lifter) { l.divide((*lifter).divideSigned) }, x86asm.IDIV)
}

// apply sets the flags and returns the result of the operation that set them.
func (l *lifter) apply(s flagState) ir.Value {
	l.setFlags(s)
	return l.resultOf(&s)
}

func (l *lifter) arithmetic(kind flagKind) ir.Value {
	s := flagState{kind: kind, a: l.read(0), b: l.read(1)}
	if kind.hasC() {
		s.c = l.flag(carry)
	}
	if kind == flagsSbb && s.a == s.b { // the idiom that spreads the carry over a register
		s.a = l.Like(s.a, 0)
		s.b, s.c = s.a, l.Choosing(s.c)
	}
	return l.apply(s)
}

// count lifts inc and dec.
func (l *lifter) count(kind flagKind) {
	x := l.read(0)
	s := flagState{kind: kind, a: x, b: l.Like(x, 1), c: l.Const(1, 0)}
	if l.flagsMatter() && l.liveAfter&carry != 0 {
		s.c = l.flag(carry)
	}
	l.write(0, l.apply(s))
}

func (l *lifter) neg() {
	x := l.read(0)
	l.write(0, l.apply(flagState{kind: flagsSub, a: l.Like(x, 0), b: x}))
}

func (l *lifter) xadd() {
	x, y := l.read(0), l.read(1)
	l.write(1, x)
	l.write(0, l.apply(flagState{kind: flagsAdd, a: x, b: y}))
}

func (l *lifter) logic(op bv.Op) ir.Value {
	return l.apply(flagState{kind: flagsLogic, a: l.Binary(op, l.read(0), l.read(1))})
}

// accumulators returns the two registers that hold a product or a dividend.
func accumulators(width uint8) (high, low register) {
	if width == 8 {
		return register{ir.RAX, 8, 8}, lowPart(ir.RAX, 8)
	}
	return lowPart(ir.RDX, width), lowPart(ir.RAX, width)
}

func (l *lifter) multiplyWide(kind flagKind, upperHalf bv.Op) {
	high, low := accumulators(l.width(0))
	x, y := l.get(low), l.read(0)
	l.set(low, l.apply(flagState{kind: kind, a: x, b: y}))
	l.set(high, l.Binary(upperHalf, x, y))
}

func (l *lifter) imul() {
	switch {
	case l.inst.Args[1] == nil:
		l.multiplyWide(flagsImul, bv.MulHighS)
	case l.inst.Args[2] == nil:
		l.write(0, l.arithmetic(flagsImul))
	default:
		l.write(0, l.apply(flagState{kind: flagsImul, a: l.read(1), b: l.read(2)}))
	}
}

// A division is the outcome of dividing a pair of values by a third, all of one width.
type division struct {
	quotient, remainder ir.Value
	fails               ir.Value // the divisor is zero, or the quotient does not fit
}

func (l *lifter) divide(by func(l *lifter, high, low, divisor ir.Value) division) {
	high, low := accumulators(l.width(0))
	d := by(l, l.get(high), l.get(low), l.read(0))
	l.Trap(d.fails, ir.FaultDivide)
	l.set(low, d.quotient)
	l.set(high, d.remainder)
	l.setFlags(flagState{kind: flagsExplicit, a: l.Const(64, 0)})
}

func (l *lifter) divideUnsigned(high, low, divisor ir.Value) division {
	width := l.Width(low)
	if high == l.Const(width, 0) {
		return division{l.Binary(bv.UDiv, low, divisor), l.Binary(bv.URem, low, divisor), l.IsZero(divisor)}
	}
	fails := l.Not(l.Ult(high, divisor))
	if width == 64 {
		return division{l.DivideWide(bv.UDivWide, high, low, divisor), l.DivideWide(bv.URemWide, high, low, divisor), fails}
	}
	x, y := l.Concat(high, low), l.ZExt(divisor, 2*width)
	return division{l.Low(l.Binary(bv.UDiv, x, y), width), l.Low(l.Binary(bv.URem, x, y), width), fails}
}

func (l *lifter) divideSigned(high, low, divisor ir.Value) division {
	width := l.Width(low)
	least := l.Const(width, 1<<(width-1))
	if high == l.signFill(low) {
		overflows := l.And(l.Eq(low, least), l.Eq(divisor, l.Const(width, bv.Mask(width))))
		return division{l.Binary(bv.SDiv, low, divisor), l.Binary(bv.SRem, low, divisor), l.Or(l.IsZero(divisor), overflows)}
	}
	if width < 64 {
		x, y := l.Concat(high, low), l.SExt(divisor, 2*width)
		quotient := l.Binary(bv.SDiv, x, y)
		fits := l.Eq(quotient, l.SExt(l.Low(quotient, width), 2*width))
		return division{l.Low(quotient, width), l.Low(l.Binary(bv.SRem, x, y), width), l.Or(l.IsZero(divisor), l.Not(fits))}
	}
	negateIf := func(cond, v ir.Value) ir.Value { return l.Select(cond, l.Neg(v), v) }
	negative, negativeDivisor := l.IsNegative(high), l.IsNegative(divisor)
	negatedHigh := l.Add(l.Not(high), l.ZExt(l.IsZero(low), 64))
	d := l.divideUnsigned(l.Select(negative, negatedHigh, high), negateIf(negative, low), negateIf(negativeDivisor, divisor))
	signsDiffer := l.Xor(negative, negativeDivisor)
	fits := l.Ult(d.quotient, l.Add(least, l.ZExt(signsDiffer, 64)))
	return division{negateIf(signsDiffer, d.quotient), negateIf(negative, d.remainder), l.Or(d.fails, l.Not(fits))}
}
