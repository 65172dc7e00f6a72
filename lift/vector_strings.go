package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// The bits of the immediate operand of SSE4.2's string comparisons.
const (
	ofWords         = 0
	ofSigned        = 1
	aggregation     = 2 // two bits
	negated         = 4
	onlyWithinText  = 5
	lastOrWholeLane = 6
)

// A shortString is the characters in a register. Sets of them have a bit for each lane.
type shortString struct {
	lanes vector
	valid ir.Value // those before the end
}

func (t *table) addStringComparisons() {
	add := func(op x86asm.Op, measure func(*lifter, vector, ir.Reg) ir.Value, deliver func(*lifter, ir.Value)) {
		t.add(meaning{writes: allFlags, alignment: unaligned, lift: func(l *lifter) {
			x, y := l.readVector(0), l.readVector(1)
			deliver(l, l.compareShortStrings(shortString{x, measure(l, x, ir.RAX)}, shortString{y, measure(l, y, ir.RDX)}))
		}}, op)
	}
	add(x86asm.PCMPISTRI, (*lifter).beforeNull, (*lifter).deliverIndex)
	add(x86asm.PCMPISTRM, (*lifter).beforeNull, (*lifter).deliverMask)
	add(x86asm.PCMPESTRI, (*lifter).beforeLength, (*lifter).deliverIndex)
	add(x86asm.PCMPESTRM, (*lifter).beforeLength, (*lifter).deliverMask)
}

func (l *lifter) characterWidth() uint8 { return 8 << bv.Bool(l.immediateBit(ofWords)) }

// where returns the set of the lanes in which a comparison holds.
func (l *lifter) where(comparison bv.Op, x, y vector) ir.Value {
	width := l.characterWidth()
	part := func(i int) ir.Value { return l.SignBits(width, l.Packed(comparison, width, x[i], y[i])) }
	return l.Concat(part(1), part(0))
}

func (l *lifter) beforeNull(v vector, _ ir.Reg) ir.Value {
	nulls := l.where(bv.Eq, v, l.zeros(2))
	return l.andNot(nulls, l.Offset(nulls, -1))
}

func (l *lifter) beforeLength(_ vector, slot ir.Reg) ir.Value {
	length := l.get(lowPart(slot, uint8(max(l.inst.DataSize, 32))))
	length = l.Binary(bv.MinU, l.Binary(bv.MaxS, length, l.Neg(length)), l.Like(length, 16))
	return l.lowOnes(128/l.characterWidth(), length)
}

// compareShortStrings sets the flags, and returns a set of lanes of text.
func (l *lifter) compareShortStrings(pattern, text shortString) ir.Value {
	aggregate := [...]func(pattern, text shortString) ir.Value{l.equalAny, l.inRanges, l.equalEach, l.equalOrdered}
	result := aggregate[l.immediate()>>aggregation&3](pattern, text)
	switch {
	case l.immediateBit(negated) && l.immediateBit(onlyWithinText):
		result = l.Xor(result, text.valid)
	case l.immediateBit(negated):
		result = l.Not(result)
	}
	l.setListed(map[flagSet]ir.Value{
		carry: l.Not(l.IsZero(result)), overflow: l.Bit(result, 0),
		zero: l.Not(l.topBit(text.valid)), sign: l.Not(l.topBit(pattern.valid)),
	})
	return result
}

// everywhere returns one character of s in every lane.
func (l *lifter) everywhere(s shortString, index uint8) vector {
	quarter := l.repeat(l.lane(s.lanes, l.characterWidth(), int(index)))
	return vector{quarter, quarter}
}

func (l *lifter) equalAny(pattern, text shortString) ir.Value {
	found := l.Like(text.valid, 0)
	for i := range l.Width(found) {
		matches := l.where(bv.Eq, text.lanes, l.everywhere(pattern, i))
		found = l.Or(found, l.Select(l.Bit(pattern.valid, i), matches, l.Like(found, 0)))
	}
	return l.And(found, text.valid)
}

func (l *lifter) inRanges(pattern, text shortString) ir.Value {
	found, isLess := l.Like(text.valid, 0), bv.Ult
	if l.immediateBit(ofSigned) {
		isLess = bv.Slt
	}
	for i := uint8(0); i < l.Width(found); i += 2 {
		outside := l.Or(l.where(isLess, text.lanes, l.everywhere(pattern, i)), l.where(isLess, l.everywhere(pattern, i+1), text.lanes))
		found = l.Or(found, l.Select(l.Bit(pattern.valid, i+1), l.Not(outside), l.Like(found, 0)))
	}
	return l.And(found, text.valid)
}

func (l *lifter) equalEach(pattern, text shortString) ir.Value {
	equal := l.And(l.where(bv.Eq, pattern.lanes, text.lanes), l.And(pattern.valid, text.valid))
	return l.Or(equal, l.Not(l.Or(pattern.valid, text.valid)))
}

// equalOrdered finds where the pattern starts. A match may run off the end of the register.
func (l *lifter) equalOrdered(pattern, text shortString) ir.Value {
	refuted := l.Like(text.valid, 0)
	for i := range l.Width(refuted) {
		differs := l.Not(l.And(l.where(bv.Eq, text.lanes, l.everywhere(pattern, i)), text.valid))
		refuted = l.Or(refuted, l.Select(l.Bit(pattern.valid, i), l.LShr(differs, l.Like(differs, uint64(i))), l.Like(differs, 0)))
	}
	return l.Not(refuted)
}

func (l *lifter) deliverIndex(set ir.Value) {
	index := l.Unary(bv.TrailingZeros, set)
	if l.immediateBit(lastOrWholeLane) {
		last := l.Xor(l.Unary(bv.LeadingZeros, set), l.Like(set, uint64(l.Width(set))-1))
		index = l.Select(l.IsZero(set), l.Like(set, uint64(l.Width(set))), last)
	}
	l.Put(ir.RCX, index)
}

func (l *lifter) deliverMask(set ir.Value) {
	mask, width := vector{l.ZExt(set, 64)}, l.characterWidth()
	if l.immediateBit(lastOrWholeLane) {
		mask = l.mapLanes(l.zeros(2), width, func(_ ir.Value, i int) ir.Value { return l.SExt(l.Bit(set, uint8(i)), width) })
	}
	l.putVector(0, mask)
}
