package lift

import (
	"math/bits"
	"slices"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/ir"
)

// addPermutations adds the movements of lanes that came after SSE2.
func (t *table) addPermutations() {
	t.plain(eachHalf((*lifter).pshufb), x86asm.PSHUFB)
	t.plain(eachHalf(func(l *lifter, x, y vector, _ int) vector {
		return l.bytesFrom(slices.Concat(y, x), int(uint8(l.immediate())))
	}), x86asm.PALIGNR)
	t.plain(duplicate(32, 0), x86asm.MOVSLDUP)
	t.plain(duplicate(32, 1), x86asm.MOVSHDUP)
	t.plain(duplicate(64, 0), x86asm.MOVDDUP)
	t.plain(permuteInHalves(32), x86asm.VPERMILPS)
	t.plain(permuteInHalves(64), x86asm.VPERMILPD)
	t.plain((*lifter).vpermd, x86asm.VPERMD, x86asm.VPERMPS)
	t.plain(func(l *lifter) { x := l.readVector(1); l.writeVector(l.pickFour(64, x, x)) }, x86asm.VPERMQ, x86asm.VPERMPD)
	t.plain((*lifter).permuteHalves, x86asm.VPERM2F128, x86asm.VPERM2I128)
	t.plain((*lifter).insertHalf, x86asm.VINSERTF128, x86asm.VINSERTI128)
	t.plain(func(l *lifter) { l.writeVector(l.readVector(1)[l.immediate()&1*2:][:2]) }, x86asm.VEXTRACTF128, x86asm.VEXTRACTI128)
	t.plain((*lifter).insertps, x86asm.INSERTPS)

	t.addLanes(byLane{x86asm.VPBROADCASTB, x86asm.VPBROADCASTW, x86asm.VPBROADCASTD, x86asm.VPBROADCASTQ}, broadcastLane)
	t.addLanes(byLane{0, 0, x86asm.VBROADCASTSS, x86asm.VBROADCASTSD}, broadcastLane)
	t.plain(func(l *lifter) { l.writeVector(slices.Repeat(l.readVector(1), 2)) }, x86asm.VBROADCASTF128, x86asm.VBROADCASTI128)

	t.addLanes(byLane{0, x86asm.PBLENDW, x86asm.VPBLENDD}, blendByImmediate)
	t.addLanes(byLane{0, 0, x86asm.BLENDPS, x86asm.BLENDPD}, blendByImmediate)
	t.addLanes(byLane{x86asm.PBLENDVB, 0, x86asm.BLENDVPS, x86asm.BLENDVPD}, blendBySigns)
}

// laneAt returns the lane of v that the low bits of index number. A concrete
// index makes this a plain move, however symbolic the lanes are.
func (l *lifter) laneAt(v vector, width uint8, index ir.Value) ir.Value {
	withinQuarter := uint8(bits.TrailingZeros8(64 / width))
	quarter := l.choose(v, index, withinQuarter)
	if width == 64 {
		return quarter
	}
	position := l.Concat(l.Low(index, withinQuarter), l.Const(6-withinQuarter, 0))
	return l.Low(l.LShr(quarter, l.ZExt(position, 64)), width)
}

// choose returns the one of 2ⁿ values that n bits of index number, from bit low upwards.
func (l *lifter) choose(values []ir.Value, index ir.Value, low uint8) ir.Value {
	half := len(values) / 2
	if half == 0 {
		return values[0]
	}
	upper := l.Bit(index, low+uint8(bits.TrailingZeros(uint(half))))
	return l.Select(upper, l.choose(values[half:], index, low), l.choose(values[:half], index, low))
}

// mapLanes replaces each lane of v by what transform makes of it and its number.
func (l *lifter) mapLanes(v vector, width uint8, transform func(lane ir.Value, i int) ir.Value) vector {
	lanes := l.lanes(v, width)
	for i, lane := range lanes {
		lanes[i] = transform(lane, i)
	}
	return l.join(lanes)
}

func (l *lifter) topBit(x ir.Value) ir.Value { return l.Bit(x, l.Width(x)-1) }

func (l *lifter) immediateBit(i int) bool { return l.immediate()>>i&1 != 0 }

func (l *lifter) pshufb(x, control vector, _ int) vector {
	return l.mapLanes(control, 8, func(index ir.Value, _ int) ir.Value {
		return l.Select(l.topBit(index), l.Const(8, 0), l.laneAt(x, 8, index))
	})
}

// duplicate fills each pair of lanes with its even (0) or odd (1) member.
func duplicate(width uint8, member int) func(*lifter) {
	return func(l *lifter) {
		x := l.readVector(1)
		l.writeVector(l.mapLanes(l.zeros(l.resultQuarters()), width, func(_ ir.Value, i int) ir.Value {
			return l.lane(x, width, i&^1+member)
		}))
	}
}

func permuteInHalves(width uint8) func(*lifter) {
	byVector := eachHalf(func(l *lifter, x, control vector, _ int) vector {
		return l.mapLanes(control, width, func(index ir.Value, _ int) ir.Value {
			return l.laneAt(x, width, l.Extract(index, width/64, 2)) // doubles go by the second bit
		})
	})
	return func(l *lifter) {
		if _, immediate := l.inst.Args[2].(x86asm.Imm); !immediate {
			byVector(l)
			return
		}
		x := l.readVector(1)
		for i := 0; i < len(x); i += 2 {
			if half := x[i : i+2]; width == 32 {
				copy(half, l.pickFour(32, half, half))
			} else {
				copy(half, l.shufpd(half, half, i/2))
			}
		}
		l.writeVector(x)
	}
}

func (l *lifter) vpermd() {
	control, x := l.sources()
	l.writeVector(l.mapLanes(control, 32, func(index ir.Value, _ int) ir.Value { return l.laneAt(x, 32, index) }))
}

func (l *lifter) permuteHalves() {
	x, y := l.sources()
	both, result := slices.Concat(x, y), l.zeros(4)
	for half := range 2 {
		if choice := l.immediate() >> (4 * half); choice&8 == 0 {
			copy(result[2*half:], both[choice&3*2:][:2])
		}
	}
	l.writeVector(result)
}

func (l *lifter) insertHalf() {
	x, y := l.sources()
	copy(x[l.immediate()&1*2:], y)
	l.writeVector(x)
}

func (l *lifter) insertps() {
	x, y := l.sources()
	from, to := int(l.immediate()>>6&3), int(l.immediate()>>4&3)
	if l.inMemory(l.firstSource() + 1) {
		from = 0
	}
	l.setLane(x, to, l.lane(y, 32, from))
	for i := range 4 {
		if l.immediateBit(i) {
			l.setLane(x, i, l.Const(32, 0))
		}
	}
	l.writeVector(x)
}

// repeat returns a quarter full of copies of lane. Unlike a product, it comes apart again when symbolic.
func (l *lifter) repeat(lane ir.Value) ir.Value {
	for l.Width(lane) < 64 {
		lane = l.Concat(lane, lane)
	}
	return lane
}

func broadcastLane(width uint8) func(*lifter) {
	return func(l *lifter) {
		l.writeVector(slices.Repeat(vector{l.repeat(l.lane(l.readVector(1), width, 0))}, l.resultQuarters()))
	}
}

func blendByImmediate(width uint8) func(*lifter) {
	return func(l *lifter) {
		x, y := l.sources()
		l.writeVector(l.mapLanes(x, width, func(lane ir.Value, i int) ir.Value {
			if l.immediateBit(i % 8) {
				return l.lane(y, width, i)
			}
			return lane
		}))
	}
}

func blendBySigns(width uint8) func(*lifter) {
	return func(l *lifter) {
		x, y := l.sources()
		mask := l.readVector(l.firstSource() + 2)
		l.writeVector(l.mapLanes(x, width, func(lane ir.Value, i int) ir.Value {
			return l.Select(l.topBit(l.lane(mask, width, i)), l.lane(y, width, i), lane)
		}))
	}
}
