package lift

import (
	"math/bits"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

func (t *table) addBits() {
	test := func(op x86asm.Op, change func(l *lifter, x, mask ir.Value) ir.Value) {
		t.add(meaning{lift: func(l *lifter) { l.bitTest(change) }, writes: allFlags &^ zero}, op)
	}
	test(x86asm.BT, nil)
	test(x86asm.BTS, (*lifter).Or)
	test(x86asm.BTC, (*lifter).Xor)
	test(x86asm.BTR, func(l *lifter, x, mask ir.Value) ir.Value { return l.And(x, l.Not(mask)) })

	t.flagged(func(l *lifter) { l.bitScan(bv.TrailingZeros) }, x86asm.BSF)
	t.flagged(func(l *lifter) { l.bitScan(bv.LeadingZeros) }, x86asm.BSR)
	t.flagged(func(l *lifter) { l.countZeros(bv.TrailingZeros) }, x86asm.TZCNT)
	t.flagged(func(l *lifter) { l.countZeros(bv.LeadingZeros) }, x86asm.LZCNT)
	t.flagged((*lifter).popcnt, x86asm.POPCNT)
}

func (l *lifter) bitTest(change func(l *lifter, x, mask ir.Value) ir.Value) {
	index, width := l.read(1), l.width(0)
	if _, inRegister := l.register(1); inRegister && l.inMemory(0) {
		// The index is signed, and reaches beyond the operand.
		words := l.AShr(l.SExt(index, 64), l.Const(64, uint64(bits.TrailingZeros8(width))))
		l.effective = l.Add(l.address(0), l.Shl(words, l.Const(64, uint64(bits.TrailingZeros8(width/8)))))
	}
	x := l.read(0)
	index = l.And(index, l.Const(width, uint64(width)-1))
	l.setOnly(carry, l.Bit(l.LShr(x, index), 0))
	if change != nil {
		l.write(0, change(l, x, l.Shl(l.Const(width, 1), index)))
	}
}

func (l *lifter) bitScan(zeros bv.Op) {
	x := l.read(1)
	index := l.Unary(zeros, x)
	if zeros == bv.LeadingZeros {
		index = l.Xor(index, l.Like(x, uint64(l.Width(x))-1))
	}
	destination, _ := l.register(0)
	l.setIf(l.Not(l.IsZero(x)), destination, index)
	l.setFlags(flagState{kind: flagsLogic, a: x})
}

func (l *lifter) countZeros(zeros bv.Op) {
	x := l.read(1)
	count := l.Unary(zeros, x)
	l.write(0, count)
	l.setEachFlag(func(f flagSet) ir.Value {
		switch f {
		case carry:
			return l.IsZero(x)
		case zero:
			return l.IsZero(count)
		}
		return l.Const(1, 0)
	})
}

func (l *lifter) popcnt() {
	x := l.read(1)
	l.write(0, l.Unary(bv.PopCount, x))
	l.setOnly(zero, l.IsZero(x))
}
