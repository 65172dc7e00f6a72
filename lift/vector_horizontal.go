package lift

import (
	"slices"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
)

// addHorizontals adds the operations that combine lanes of one source.
func (t *table) addHorizontals() {
	t.plain(eachPair(16, (*lifter).Add), x86asm.PHADDW)
	t.plain(eachPair(32, (*lifter).Add), x86asm.PHADDD)
	t.plain(eachPair(16, (*lifter).Sub), x86asm.PHSUBW)
	t.plain(eachPair(32, (*lifter).Sub), x86asm.PHSUBD)
	t.plain(eachPair(16, saturating(bv.Add)), x86asm.PHADDSW)
	t.plain(eachPair(16, saturating(bv.Sub)), x86asm.PHSUBSW)
	t.plain(eachPair(32, calling(fp.Add32)), x86asm.HADDPS)
	t.plain(eachPair(64, calling(fp.Add64)), x86asm.HADDPD)
	t.plain(eachPair(32, calling(fp.Sub32)), x86asm.HSUBPS)
	t.plain(eachPair(64, calling(fp.Sub64)), x86asm.HSUBPD)
	t.plain(dotProduct(fp.Mul32, fp.Add32), x86asm.DPPS)
	t.plain(dotProduct(fp.Mul64, fp.Add64), x86asm.DPPD)
	t.plain(eachLane(16, (*lifter).pmaddubsw), x86asm.PMADDUBSW)
	t.plain(eachHalf((*lifter).mpsadbw), x86asm.MPSADBW)
	t.plain((*lifter).phminposuw, x86asm.PHMINPOSUW)
	t.flagged(testVectors(^uint64(0)), x86asm.PTEST)
	t.flagged(testVectors(1<<63|1<<31), x86asm.VTESTPS)
	t.flagged(testVectors(1<<63), x86asm.VTESTPD)
}

// combinePairs returns half as many lanes, each made of two neighbours.
func (l *lifter) combinePairs(lanes []ir.Value, combine combiner) []ir.Value {
	result := make([]ir.Value, len(lanes)/2)
	for i := range result {
		result[i] = combine(l, lanes[2*i], lanes[2*i+1])
	}
	return result
}

func eachPair(width uint8, combine combiner) func(*lifter) {
	return eachHalf(func(l *lifter, x, y vector, _ int) vector {
		return l.join(l.combinePairs(l.lanes(slices.Concat(x, y), width), combine))
	})
}

// saturating applies op to signed words.
func saturating(op bv.Op) combiner {
	return func(l *lifter, x, y ir.Value) ir.Value {
		exact := l.Binary(op, l.SExt(x, 32), l.SExt(y, 32))
		return l.Low(l.Binary(bv.MinS, l.Binary(bv.MaxS, exact, l.Const(32, 0xffff8000)), l.Const(32, 0x7fff)), 16)
	}
}

func (l *lifter) pmaddubsw(x, y ir.Value) ir.Value {
	product := func(low uint8) ir.Value {
		return l.Mul(l.ZExt(l.Extract(x, low, 8), 16), l.SExt(l.Extract(y, low, 8), 16))
	}
	return saturating(bv.Add)(l, product(0), product(8))
}

func dotProduct(multiply, add fp.Func) func(*lifter) {
	return eachHalf(func(l *lifter, x, y vector, _ int) vector {
		width := multiply.Width()
		terms := l.lanes(x, width)
		for i, lane := range terms {
			if terms[i] = l.Const(width, 0); l.immediateBit(4 + i) {
				terms[i] = calling(multiply)(l, lane, l.lane(y, width, i))
			}
		}
		for len(terms) > 1 {
			terms = l.combinePairs(terms, calling(add))
		}
		return l.mapLanes(x, width, func(_ ir.Value, i int) ir.Value {
			if !l.immediateBit(i) {
				return l.Const(width, 0)
			}
			return l.varyDotProduct(add.Meaning().To, terms[0])
		})
	})
}

func (l *lifter) mpsadbw(x, y vector, half int) vector {
	choice := int(l.immediate() >> (3 * half) & 7)
	block := l.ZExt(l.lane(y, 32, choice&3), 64)
	return l.mapLanes(x, 16, func(_ ir.Value, i int) ir.Value {
		window := l.Low(l.bytesFrom(x, choice&4+i)[0], 32)
		return l.Low(l.psadbw(l.ZExt(window, 64), block), 16)
	})
}

func (l *lifter) phminposuw() {
	lanes := l.lanes(l.readVector(1), 16)
	least := l.Const(32, bv.Mask(32))
	for i, lane := range lanes {
		least = l.Binary(bv.MinU, least, l.Concat(lane, l.Const(16, uint64(i)))) // the first of equals wins
	}
	l.writeVector(vector{l.ZExt(l.rotateLeft(least, 16), 64)})
}

// testVectors lifts a test of the given bits of each quarter.
func testVectors(bits uint64) func(*lifter) {
	return func(l *lifter) {
		x, y := l.readVector(0), l.readVector(1)
		noneOf := func(combine combiner) ir.Value {
			none := l.Const(1, 1)
			for i := range x {
				none = l.And(none, l.IsZero(l.And(combine(l, x[i], y[i]), l.Const(64, bits))))
			}
			return none
		}
		l.setListed(map[flagSet]ir.Value{zero: noneOf((*lifter).And), carry: noneOf((*lifter).andNot)})
	}
}
