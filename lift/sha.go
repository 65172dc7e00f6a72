package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/ir"
)

// words are the 32-bit lanes of an xmm register, lowest first.
type words [4]ir.Value

func (t *table) addSHA() {
	for op, step := range map[x86asm.Op]func(l *lifter, x, y words) words{
		x86asm.SHA1RNDS4: (*lifter).sha1Rounds, x86asm.SHA1NEXTE: (*lifter).sha1NextE,
		x86asm.SHA1MSG1: (*lifter).sha1Message1, x86asm.SHA1MSG2: (*lifter).sha1Message2,
		x86asm.SHA256RNDS2: (*lifter).sha256Rounds,
		x86asm.SHA256MSG1:  (*lifter).sha256Message1, x86asm.SHA256MSG2: (*lifter).sha256Message2,
	} {
		t.plain(eachHalf(func(l *lifter, x, y vector, _ int) vector {
			result := step(l, words(l.lanes(x, 32)), words(l.lanes(y, 32)))
			return l.join(result[:])
		}), op)
	}
}

func (l *lifter) sum(first ir.Value, rest ...ir.Value) ir.Value {
	for _, term := range rest {
		first = l.Add(first, term)
	}
	return first
}

func (l *lifter) xor3(x, y, z ir.Value) ir.Value { return l.Xor(l.Xor(x, y), z) }

func (l *lifter) majority(x, y, z ir.Value) ir.Value { return l.blend(l.Xor(x, y), z, x) }

func (l *lifter) sha1Rounds(state, message words) words {
	stage := l.immediate() & 3
	mix := [...]func(x, y, z ir.Value) ir.Value{l.blend, l.xor3, l.majority, l.xor3}[stage]
	constant := l.Const(32, [...]uint64{0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6}[stage])
	a, b, c, d, e := state[3], state[2], state[1], state[0], l.Const(32, 0) // e is part of the first word of the message
	for i := range message {
		a, b, c, d, e = l.sum(mix(b, c, d), l.rotateLeft(a, 5), message[3-i], e, constant), a, l.rotateLeft(b, 30), c, d
	}
	return words{d, c, b, a}
}

func (l *lifter) sha1NextE(x, y words) words {
	y[3] = l.Add(y[3], l.rotateLeft(x[3], 30))
	return y
}

func (l *lifter) sha1Message1(x, y words) words {
	return words{l.Xor(x[0], y[2]), l.Xor(x[1], y[3]), l.Xor(x[2], x[0]), l.Xor(x[3], x[1])}
}

func (l *lifter) sha1Message2(x, y words) words {
	for i := 3; i > 0; i-- {
		x[i] = l.rotateLeft(l.Xor(x[i], y[i-1]), 1)
	}
	x[0] = l.rotateLeft(l.Xor(x[0], x[3]), 1)
	return x
}

func (l *lifter) sha256Rounds(x, y words) words {
	bigSigma := func(v ir.Value, first, second, third int) ir.Value {
		return l.xor3(l.rotateLeft(v, -first), l.rotateLeft(v, -second), l.rotateLeft(v, -third))
	}
	a, b, c, d, e, f, g, h := y[3], y[2], x[3], x[2], y[1], y[0], x[1], x[0]
	for _, message := range l.lanes(l.getVector(x86asm.X0), 32)[:2] {
		common := l.sum(l.blend(e, f, g), bigSigma(e, 6, 11, 25), message, h)
		a, b, c, d, e, f, g, h = l.sum(common, l.majority(a, b, c), bigSigma(a, 2, 13, 22)), a, b, c, l.Add(common, d), e, f, g
	}
	return words{f, e, b, a}
}

func (l *lifter) smallSigma(v ir.Value, first, second int, shift uint64) ir.Value {
	return l.xor3(l.rotateLeft(v, -first), l.rotateLeft(v, -second), l.LShr(v, l.Const(32, shift)))
}

func (l *lifter) sha256Message1(x, y words) words {
	for i, next := range (words{x[1], x[2], x[3], y[0]}) {
		x[i] = l.Add(x[i], l.smallSigma(next, 7, 18, 3))
	}
	return x
}

func (l *lifter) sha256Message2(x, y words) words {
	schedule := []ir.Value{y[2], y[3]}
	for i := range x {
		schedule = append(schedule, l.Add(x[i], l.smallSigma(schedule[i], 17, 19, 10)))
	}
	return words(schedule[2:])
}
