package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

func (t *table) addShuffles() {
	t.addLanes(byLane{x86asm.PUNPCKLBW, x86asm.PUNPCKLWD, x86asm.PUNPCKLDQ, x86asm.PUNPCKLQDQ}, unpack(0))
	t.addLanes(byLane{x86asm.PUNPCKHBW, x86asm.PUNPCKHWD, x86asm.PUNPCKHDQ, x86asm.PUNPCKHQDQ}, unpack(1))
	t.addLanes(byLane{0, 0, x86asm.UNPCKLPS, x86asm.UNPCKLPD}, unpack(0))
	t.addLanes(byLane{0, 0, x86asm.UNPCKHPS, x86asm.UNPCKHPD}, unpack(1))
	t.plain(pack(16, -0x80, 0x7f), x86asm.PACKSSWB)
	t.plain(pack(16, 0, 0xff), x86asm.PACKUSWB)
	t.plain(pack(32, -0x8000, 0x7fff), x86asm.PACKSSDW)
	t.plain(pack(32, 0, 0xffff), x86asm.PACKUSDW)

	t.plain(rearrange(func(l *lifter, x vector) vector { return l.pickFour(32, x, x) }), x86asm.PSHUFD)
	t.plain(rearrange(func(l *lifter, x vector) vector { return vector{l.pickFour(16, x, x)[0], x[1]} }), x86asm.PSHUFLW)
	t.plain(rearrange(func(l *lifter, x vector) vector { return vector{x[0], l.pickFour(16, x[1:], x[1:])[0]} }), x86asm.PSHUFHW)
	t.plain(eachHalf(func(l *lifter, x, y vector, _ int) vector { return l.pickFour(32, x, y) }), x86asm.SHUFPS)
	t.plain(eachHalf((*lifter).shufpd), x86asm.SHUFPD)

	t.plain(rearrange(func(l *lifter, x vector) vector { return l.bytesFrom(x, -int(uint8(l.immediate()))) }), x86asm.PSLLDQ)
	t.plain(rearrange(func(l *lifter, x vector) vector { return l.bytesFrom(x, int(uint8(l.immediate()))) }), x86asm.PSRLDQ)
}

// unpack interleaves the lanes of the low (0) or high (1) quarters of the sources.
func unpack(quarter int) func(lane uint8) func(*lifter) {
	return func(lane uint8) func(*lifter) {
		return eachHalf(func(l *lifter, x, y vector, _ int) vector {
			if lane == 64 {
				return vector{x[quarter], y[quarter]}
			}
			interleave := func(i int) ir.Value { return l.Interleave(lane, l.lane(x, 32, i), l.lane(y, 32, i)) }
			return vector{interleave(2 * quarter), interleave(2*quarter + 1)}
		})
	}
}

// pack halves the width of the signed lanes of both sources, saturating.
func pack(lane uint8, least, greatest int64) func(*lifter) {
	return eachHalf(func(l *lifter, x, y vector, _ int) vector {
		both := append(x, y...)
		for i := range both {
			both[i] = l.clamp(lane, both[i], l.splat(lane, uint64(least)&bv.Mask(lane)), l.splat(lane, uint64(greatest)))
		}
		lanes := l.lanes(both, lane)
		for i := range lanes {
			lanes[i] = l.Low(lanes[i], lane/2)
		}
		return l.join(lanes)
	})
}

// pickFour returns two lanes of x and then two of y, each chosen by two bits of the immediate.
func (l *lifter) pickFour(width uint8, x, y vector) vector {
	picked := make([]ir.Value, 4)
	for i, from := range [...]vector{x, x, y, y} {
		picked[i] = l.lane(from, width, int(l.immediate()>>(2*i)&3))
	}
	return l.join(picked)
}

func (l *lifter) shufpd(x, y vector, half int) vector {
	choice := l.immediate() >> (2 * half)
	return vector{x[choice&1], y[choice>>1&1]}
}

// bytesFrom returns 16 bytes of v, from any offset. Those outside v are zero.
func (l *lifter) bytesFrom(v vector, offset int) vector {
	quarter := func(i int) ir.Value {
		if i < 0 || i >= len(v) {
			return l.Const(64, 0)
		}
		return v[i]
	}
	result, skipped := make(vector, 2), uint8(8*(offset&7))
	for i := range result {
		result[i] = quarter(offset>>3 + i)
		if skipped != 0 {
			result[i] = l.Concat(l.Low(quarter(offset>>3+i+1), skipped), l.Extract(result[i], skipped, 64-skipped))
		}
	}
	return result
}
