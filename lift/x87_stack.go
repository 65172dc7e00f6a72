package lift

import (
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// An extended is an 80-bit float: 64 bits of significand, and 16 of sign and exponent.
type extended struct{ significand, exponent ir.Value }

const (
	x87Registers = 8

	integerBit      = 1 << 63
	extendedBias    = 0x3fff
	extendedSpecial = 0x7fff // the exponent of infinities and NaNs
	extendedSign    = 0x8000
)

func (l *lifter) extendedConst(significand, exponent uint64) extended {
	return extended{l.Const(64, significand), l.Const(16, exponent)}
}

// indefinite returns the NaN that a stack fault leaves.
func (l *lifter) indefinite() extended { return l.extendedConst(3<<62, extendedSign|extendedSpecial) }

// unnormal returns an encoding from which every operation makes the indefinite, whatever the other operand.
func (l *lifter) unnormal() extended { return l.extendedConst(0, 1) }

func (l *lifter) selectExtended(cond ir.Value, ifSet, ifClear extended) extended {
	return extended{l.Select(cond, ifSet.significand, ifClear.significand), l.Select(cond, ifSet.exponent, ifClear.exponent)}
}

func (l *lifter) x87Status() ir.Value { return l.Low(l.Get(ir.X87Status), 16) }
func (l *lifter) x87Tags() ir.Value   { return l.Low(l.Get(ir.X87Tags), x87Registers) }

func (l *lifter) stFull(i int) ir.Value { return l.Bit(l.x87Tags(), uint8(i)) }

func (l *lifter) setSTFull(i int, full bool) {
	l.Put(ir.X87Tags, l.Insert(l.x87Tags(), uint8(i), l.Const(1, bv.Bool(full))))
}

// rawST returns st(i) even if it is empty.
func (l *lifter) rawST(i int) extended {
	return extended{l.Get(ir.X87Significand(i)), l.Low(l.Get(ir.X87Exponent(i)), 16)}
}

func (l *lifter) setRawST(i int, x extended) {
	l.Put(ir.X87Significand(i), x.significand)
	l.Put(ir.X87Exponent(i), x.exponent)
}

func (l *lifter) setST(i int, x extended) {
	l.setRawST(i, x)
	l.setSTFull(i, true)
}

// unlessStackFault returns x if the bit ok is set. Otherwise it notes the fault and returns instead.
func (l *lifter) unlessStackFault(ok ir.Value, x, instead extended) extended {
	l.Put(ir.X87Status, l.Or(l.Get(ir.X87Status), l.Select(ok, l.Const(64, 0), l.Const(64, x87StackFault))))
	l.raise(l.ZExt(l.Not(ok), 8)) // invalid
	return l.selectExtended(ok, x, instead)
}

// st returns st(i), to be moved.
func (l *lifter) st(i int) extended {
	return l.unlessStackFault(l.stFull(i), l.rawST(i), l.indefinite())
}

// stOperand returns st(i), to be computed with.
func (l *lifter) stOperand(i int) extended {
	return l.unlessStackFault(l.stFull(i), l.rawST(i), l.unnormal())
}

// turnStack makes st(by) the top if the bit cond is set.
func (l *lifter) turnStack(cond ir.Value, by int) {
	for _, slot := range [...]func(int) ir.Reg{ir.X87Significand, ir.X87Exponent} {
		var old [x87Registers]ir.Value
		for i := range old {
			old[i] = l.Get(slot(i))
		}
		for i := range old {
			l.Put(slot(i), l.Select(cond, old[(i+by)%x87Registers], old[i]))
		}
	}
	tags, status := l.x87Tags(), l.x87Status()
	turned := l.Concat(l.Low(tags, uint8(by)), l.Extract(tags, uint8(by), uint8(x87Registers-by)))
	l.Put(ir.X87Tags, l.Select(cond, turned, tags))
	top := l.Extract(status, x87TopPosition, 3)
	l.Put(ir.X87Status, l.Insert(status, x87TopPosition, l.Select(cond, l.Offset(top, int64(by)), top)))
}

// setStackTop gives the registers their names under another top-of-stack field.
func (l *lifter) setStackTop(top ir.Value) {
	by := l.Sub(top, l.Extract(l.x87Status(), x87TopPosition, 3))
	for bit := range uint8(3) {
		l.turnStack(l.Bit(by, bit), 1<<bit)
	}
}

func (l *lifter) pushST(x extended) {
	const last = x87Registers - 1
	l.setST(last, l.unlessStackFault(l.Not(l.stFull(last)), x, l.indefinite()))
	l.turnStack(l.Const(1, 1), last)
}

// popST also clears the register, where the processor leaves it: a symbolic
// value that lingered would slow down every later push.
func (l *lifter) popST(count int) {
	for i := range count {
		l.setRawST(i, l.extendedConst(0, 0))
		l.setSTFull(i, false)
	}
	if count > 0 {
		l.turnStack(l.Const(1, 1), count)
	}
}

// setX87Condition sets C3, C2, C1 and C0 to four bits, from the top, and clears x87UnknownC1.
func (l *lifter) setX87Condition(codes ir.Value) {
	l.Put(ir.X87Status, l.Insert(l.Insert(l.x87Status(), 7, l.Concat(l.Low(codes, 3), l.Const(1, 0))), 14, l.Bit(codes, 3)))
}

// An extendedClass holds bits that tell what kind of value a float is.
type extendedClass struct{ tiny, special, integerBit, noFraction ir.Value }

func (l *lifter) classify(x extended) extendedClass {
	exponent := l.Low(x.exponent, 15)
	return extendedClass{
		l.IsZero(exponent), l.Eq(exponent, l.Const(15, extendedSpecial)),
		l.Bit(x.significand, 63), l.IsZero(l.Low(x.significand, 63)),
	}
}
