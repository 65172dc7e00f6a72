package lift

import (
	"hash/crc32"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/internal/ir"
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

// crc32 uses that the remainder is linear: each bit shifted out adds a constant to it.
func (l *lifter) crc32() {
	old, data := l.Low(l.read(0), 32), l.read(1)
	width := l.Width(data)
	added := l.xorChosen(l.Xor(data, l.Resize(old, width)), func(bit uint8) ir.Value {
		remainder := uint64(1)
		for range width - bit {
			remainder = remainder>>1 ^ remainder&1*crc32.Castagnoli
		}
		return l.Const(32, remainder)
	})
	if width < 32 {
		added = l.Xor(added, l.LShr(old, l.Const(32, uint64(width))))
	}
	l.write(0, l.ZExt(added, l.width(0)))
}

func (l *lifter) pclmulqdq(x, y vector, _ int) vector {
	factor, multiplier := x[l.immediate()&1], y[l.immediate()>>4&1]
	return vector{
		l.xorChosen(multiplier, func(bit uint8) ir.Value { return l.Shl(factor, l.Const(64, uint64(bit))) }),
		l.xorChosen(multiplier, func(bit uint8) ir.Value { return l.LShr(factor, l.Const(64, uint64(64-bit))) }),
	}
}
