package lift

import (
	"hash/crc32"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/ir"
)

// addCarryless adds the arithmetic of polynomials over bits.
func (t *table) addCarryless() {
	t.plain((*lifter).crc32, x86asm.CRC32)
	t.plain(eachHalf((*lifter).pclmulqdq), x86asm.PCLMULQDQ)
}

// xorChosen returns the sum, without carries, of a term for each bit that is set in x.
func (l *lifter) xorChosen(x ir.Value, term func(bit uint8) ir.Value) ir.Value {
	terms := make([]ir.Value, l.Width(x))
	for i := range terms {
		v := term(uint8(i))
		terms[i] = l.Select(l.Bit(x, uint8(i)), v, l.Like(v, 0))
	}
	for len(terms) > 1 {
		terms = l.combinePairs(terms, (*lifter).Xor)
	}
	return terms[0]
}

// crc32 divides a bit at a time. A solver can undo such steps one by one, but not their sum.
func (l *lifter) crc32() {
	remainder, data := l.Low(l.read(0), 32), l.read(1)
	for i := range l.Width(data) {
		if i%32 == 0 {
			remainder = l.Xor(remainder, l.ZExt(l.Extract(data, i, min(l.Width(data), 32)), 32))
		}
		subtrahend := l.Select(l.Bit(remainder, 0), l.Const(32, crc32.Castagnoli), l.Const(32, 0))
		remainder = l.Xor(l.LShr(remainder, l.Const(32, 1)), subtrahend)
	}
	l.write(0, l.ZExt(remainder, l.width(0)))
}

func (l *lifter) pclmulqdq(x, y vector, _ int) vector {
	factor, multiplier := x[l.immediate()&1], y[l.immediate()>>4&1]
	return vector{
		l.xorChosen(multiplier, func(bit uint8) ir.Value { return l.Shl(factor, l.Const(64, uint64(bit))) }),
		l.xorChosen(multiplier, func(bit uint8) ir.Value { return l.LShr(factor, l.Const(64, uint64(64-bit))) }),
	}
}
