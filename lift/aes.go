package lift

import (
	"math/bits"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/ir"
)

// aesReduction is what doubling adds to a byte whose top bit falls out.
const aesReduction = 0x1b

// A substitution maps bytes to bytes, eight entries to a word.
type substitution [32]uint64

func (s *substitution) set(from, to uint8) { s[from/8] |= uint64(to) << (from % 8 * 8) }

// aesBoxes returns the S-box, an affine map of each byte's inverse in the field, and what undoes it.
func aesBoxes() (forward, backward *substitution) {
	var powers [255]uint8 // of 3, which generates the field
	for i, x := 0, uint8(1); i < len(powers); i, x = i+1, x^x<<1^x>>7*aesReduction {
		powers[i] = x
	}
	forward, backward = new(substitution), new(substitution)
	enter := func(x, inverse uint8) {
		y := uint8(0x63)
		for count := range 5 {
			y ^= bits.RotateLeft8(inverse, count)
		}
		forward.set(x, y)
		backward.set(y, x)
	}
	enter(0, 0)
	for i, x := range powers {
		enter(x, powers[(len(powers)-i)%len(powers)])
	}
	return forward, backward
}

// A columnMixer transforms four bytes of the state.
type columnMixer func(l *lifter, column ir.Value) ir.Value

func (t *table) addAES() {
	forward, backward := aesBoxes()
	unmixed := func(_ *lifter, column ir.Value) ir.Value { return column }
	t.plain(aesRound(forward, 1, (*lifter).mixColumn), x86asm.AESENC)
	t.plain(aesRound(forward, 1, unmixed), x86asm.AESENCLAST)
	t.plain(aesRound(backward, -1, (*lifter).unmixColumn), x86asm.AESDEC)
	t.plain(aesRound(backward, -1, unmixed), x86asm.AESDECLAST)
	t.plain(rearrange(func(l *lifter, x vector) vector {
		return l.mapLanes(x, 32, func(column ir.Value, _ int) ir.Value { return l.unmixColumn(column) })
	}), x86asm.AESIMC)
	t.plain(rearrange(func(l *lifter, x vector) vector { return l.assistKey(l.substitute(forward, x)) }), x86asm.AESKEYGENASSIST)
}

// aesRound takes row r of each column from r times shift columns further on.
func aesRound(box *substitution, shift int, mix columnMixer) func(*lifter) {
	return eachHalf(func(l *lifter, state, key vector, _ int) vector {
		state = l.substitute(box, state)
		shifted := l.mapLanes(state, 8, func(_ ir.Value, i int) ir.Value { return l.lane(state, 8, (i+i%4*4*shift)&15) })
		return l.mapLanes(shifted, 32, func(column ir.Value, i int) ir.Value { return l.Xor(mix(l, column), l.lane(key, 32, i)) })
	})
}

func (l *lifter) substitute(box *substitution, v vector) vector {
	entries := make(vector, len(box))
	for i, word := range box {
		entries[i] = l.Const(64, word)
	}
	return l.mapLanes(v, 8, func(x ir.Value, _ int) ir.Value { return l.laneAt(entries, 8, x) })
}

// doubleBytes multiplies each byte of a column by two, in the field.
func (l *lifter) doubleBytes(column ir.Value) ir.Value {
	fallen := l.And(l.LShr(column, l.Const(32, 7)), l.Const(32, 0x01010101))
	return l.Xor(l.Shl(l.And(column, l.Const(32, 0x7f7f7f7f)), l.Const(32, 1)), l.Mul(fallen, l.Const(32, aesReduction)))
}

func (l *lifter) mixColumn(column ir.Value) ir.Value {
	next := l.rotateLeft(column, -8)
	pairs := l.Xor(column, next)
	return l.Xor(l.Xor(l.doubleBytes(pairs), next), l.rotateLeft(pairs, 16))
}

// unmixColumn uses that the inverse matrix is the forward one times a sparse one.
func (l *lifter) unmixColumn(column ir.Value) ir.Value {
	return l.mixColumn(l.Xor(column, l.doubleBytes(l.doubleBytes(l.Xor(column, l.rotateLeft(column, 16))))))
}

func (l *lifter) assistKey(substituted vector) vector {
	for i, quarter := range substituted {
		word := l.Extract(quarter, 32, 32)
		substituted[i] = l.Concat(l.Xor(l.rotateLeft(word, -8), l.Const(32, l.immediate()&0xff)), word)
	}
	return substituted
}
