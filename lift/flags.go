package lift

import (
	"math/bits"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A flagSet holds arithmetic flags, each at its place in RFLAGS.
type flagSet uint16

const (
	carry    flagSet = 1 << 0
	parity   flagSet = 1 << 2
	adjust   flagSet = 1 << 4
	zero     flagSet = 1 << 6
	sign     flagSet = 1 << 7
	overflow flagSet = 1 << 11

	allFlags = carry | parity | adjust | zero | sign | overflow
)

// position returns the place in RFLAGS of the lowest flag in s.
func (s flagSet) position() uint8 { return uint8(bits.TrailingZeros16(uint16(s))) }

func (s flagSet) each(yield func(flagSet) bool) {
	for s != 0 && yield(s&-s) {
		s &= s - 1
	}
}

// A flagKind is an operation that sets the flags from its operands a, b and c.
// The FlagOp slot holds the undefined flags, the kind and the operands' width, in 16, 8 and 8 bits.
type flagKind uint8

const (
	flagsExplicit flagKind = ir.FlagsExplicit + iota // a is RFLAGS
	flagsLogic                                       // a is the result
	flagsAdd                                         // a + b
	flagsSub                                         // a - b
	flagsInc                                         // a + 1; the bit c is the carry flag
	flagsDec                                         // a - 1; likewise
	flagsAdc                                         // a + b + the bit c
	flagsSbb                                         // a - b - the bit c
	flagsShl                                         // a shifted by b, which is not zero
	flagsShr
	flagsSar
	flagsMul // a * b
	flagsImul

	// These exist only while a block is lifted.
	flagsIncoming // whatever the slots hold
	flagsSeparate // a bit for each flag
)

func (k flagKind) hasB() bool { return k >= flagsAdd && k != flagsInc && k != flagsDec }
func (k flagKind) hasC() bool { return k >= flagsInc && k <= flagsSbb }

// A flagState is the flags, kept as the operation that set them.
type flagState struct {
	kind      flagKind
	a, b, c   ir.Value
	separate  [12]ir.Value // by position
	undefined flagSet      // those that differ between processors
}

// currentFlags returns the flags before this instruction, of which only the live ones are right.
func (l *lifter) currentFlags() *flagState {
	if l.flags.kind != flagsIncoming {
		return &l.flags
	}
	l.readsFlags = true
	kind, width := flagKind(l.opts.FlagOp>>8), uint8(l.opts.FlagOp)
	if kind == flagsExplicit || kind >= flagsIncoming || width < 8 || bits.OnesCount8(width) != 1 || width > 64 {
		kind, width = flagsExplicit, 64
	}
	l.flags = flagState{kind: kind, a: l.Low(l.Get(ir.FlagA), width), b: l.Const(width, 1), undefined: flagSet(l.opts.FlagOp>>16) & allFlags}
	if kind.hasB() {
		l.flags.b = l.Low(l.Get(ir.FlagB), width)
	}
	if kind.hasC() {
		l.flags.c = l.Bit(l.Get(ir.FlagC), 0)
	}
	return &l.flags
}

func (l *lifter) flag(f flagSet) ir.Value { return l.flagOf(l.currentFlags(), f) }

// flagsMatter reports whether anything may read a flag that this instruction writes.
func (l *lifter) flagsMatter() bool { return l.liveAfter&l.meaning.writes != 0 }

// setFlags replaces all the flags.
func (l *lifter) setFlags(s flagState) {
	if !l.flagsMatter() {
		return
	}
	s.undefined = l.undefinedFlags() | l.flags.undefined&l.liveAfter&^l.overwrites()
	l.flags = s
	op := uint64(s.undefined)<<16 | ir.FlagsExplicit
	if s.kind != flagsExplicit {
		op |= uint64(s.kind)<<8 | uint64(l.Width(s.a))
	}
	l.Put(ir.FlagOp, l.Const(64, op))
	l.Put(ir.FlagA, s.a)
	if s.kind.hasB() {
		l.Put(ir.FlagB, s.b)
	}
	if s.kind.hasC() && (s.kind >= flagsAdc || l.liveAfter&carry != 0) {
		l.Put(ir.FlagC, s.c)
	}
}

// setEachFlag gives the flags that the instruction writes the bits that value returns.
func (l *lifter) setEachFlag(value func(flagSet) ir.Value) {
	if !l.flagsMatter() {
		return
	}
	s := flagState{kind: flagsSeparate}
	for f := range l.liveAfter.each {
		if f&l.meaning.writes != 0 {
			s.separate[f.position()] = value(f)
		} else {
			s.separate[f.position()] = l.flag(f)
		}
	}
	l.setFlags(flagState{kind: flagsExplicit, a: l.packFlags(&s, l.liveAfter)})
	s.undefined = l.flags.undefined
	l.flags = s
}

// setEachFlagUnless is like setEachFlag, but changes nothing if the bit keep is set.
func (l *lifter) setEachFlagUnless(keep ir.Value, value func(flagSet) ir.Value) {
	switch kept, constant := l.Constant(keep); {
	case !constant:
		l.setEachFlag(func(f flagSet) ir.Value { return l.Select(keep, l.flag(f), value(f)) })
	case kept == 0:
		l.setEachFlag(value)
	}
}

// setFlagsUnless is like setFlags, but changes nothing if the bit keep is set.
func (l *lifter) setFlagsUnless(keep ir.Value, s flagState) {
	if kept, constant := l.Constant(keep); constant && kept == 0 {
		l.setFlags(s)
		return
	}
	l.setEachFlagUnless(keep, func(f flagSet) ir.Value { return l.flagOf(&s, f) })
}

// setOnly sets one flag to bit, and clears the others that the instruction writes.
func (l *lifter) setOnly(only flagSet, bit ir.Value) {
	l.setEachFlag(func(f flagSet) ir.Value {
		if f == only {
			return bit
		}
		return l.Const(1, 0)
	})
}

// setListed is like setOnly, for several flags.
func (l *lifter) setListed(listed map[flagSet]ir.Value) {
	l.setEachFlag(func(f flagSet) ir.Value {
		if bit, ok := listed[f]; ok {
			return bit
		}
		return l.Const(1, 0)
	})
}

// packFlags lays the wanted flags out as in RFLAGS.
func (l *lifter) packFlags(s *flagState, wanted flagSet) ir.Value {
	if s.kind == flagsExplicit {
		return l.And(s.a, l.Const(64, uint64(wanted)))
	}
	packed := l.Const(64, 0)
	for f := range wanted.each {
		packed = l.Or(packed, l.Shl(l.ZExt(l.flagOf(s, f), 64), l.Const(64, uint64(f.position()))))
	}
	return packed
}

// flagOf returns one flag as a bit. An undefined flag gets whichever value is handy.
func (l *lifter) flagOf(s *flagState, f flagSet) ir.Value {
	switch {
	case s.kind == flagsExplicit:
		return l.Bit(s.a, f.position())
	case s.kind == flagsSeparate:
		return s.separate[f.position()]
	case f == carry:
		return l.carryOf(s)
	case f == overflow:
		return l.overflowOf(s)
	case f == zero && (s.kind == flagsSub || s.kind == flagsDec):
		return l.Eq(s.a, s.b)
	case f == adjust && s.kind >= flagsAdd && s.kind <= flagsSbb:
		return l.Bit(l.Xor(l.Xor(s.a, s.b), l.resultOf(s)), 4)
	}
	return l.resultFlag(l.resultOf(s), f)
}

// resultFlag returns the zero, sign or parity flag of a result, and zero for any other flag.
func (l *lifter) resultFlag(result ir.Value, f flagSet) ir.Value {
	switch f {
	case zero:
		return l.IsZero(result)
	case sign:
		return l.IsNegative(result)
	case parity:
		return l.Not(l.Bit(l.Unary(bv.PopCount, l.Low(result, 8)), 0))
	}
	return l.Const(1, 0)
}

func (l *lifter) resultOf(s *flagState) ir.Value {
	switch s.kind {
	case flagsAdd, flagsInc:
		return l.Add(s.a, s.b)
	case flagsSub, flagsDec:
		return l.Sub(s.a, s.b)
	case flagsAdc:
		return l.Add(l.Add(s.a, s.b), l.ZExt(s.c, l.Width(s.a)))
	case flagsSbb:
		return l.Sub(l.Sub(s.a, s.b), l.ZExt(s.c, l.Width(s.a)))
	case flagsShl:
		return l.Shl(s.a, s.b)
	case flagsShr:
		return l.LShr(s.a, s.b)
	case flagsSar:
		return l.AShr(s.a, s.b)
	case flagsMul, flagsImul:
		return l.Mul(s.a, s.b)
	}
	return s.a
}

func (l *lifter) carryOf(s *flagState) ir.Value {
	switch s.kind {
	case flagsAdd:
		return l.Ult(l.resultOf(s), s.a)
	case flagsSub:
		return l.Ult(s.a, s.b)
	case flagsInc, flagsDec:
		return s.c
	case flagsAdc:
		return l.belowWithBorrow(l.resultOf(s), s.a, s.c)
	case flagsSbb:
		return l.belowWithBorrow(s.a, s.b, s.c)
	case flagsShl:
		return l.Bit(l.LShr(s.a, l.Sub(l.Like(s.a, uint64(l.Width(s.a))), s.b)), 0)
	case flagsShr:
		return l.Bit(l.LShr(s.a, l.Offset(s.b, -1)), 0)
	case flagsSar:
		return l.Bit(l.AShr(s.a, l.Offset(s.b, -1)), 0)
	case flagsMul:
		return l.Not(l.IsZero(l.Binary(bv.MulHighU, s.a, s.b)))
	case flagsImul:
		if width := l.Width(s.a); width < 64 { // as a program would test it, so that the solver sees one product
			product := l.Mul(l.SExt(s.a, 2*width), l.SExt(s.b, 2*width))
			return l.Not(l.Eq(product, l.SExt(l.Low(product, width), 2*width)))
		}
		return l.Not(l.Eq(l.Binary(bv.MulHighS, s.a, s.b), l.signFill(l.resultOf(s))))
	}
	return l.Const(1, 0)
}

// belowWithBorrow returns the bit x < y + borrow, unsigned and without wrapping.
func (l *lifter) belowWithBorrow(x, y, borrow ir.Value) ir.Value {
	return l.Or(l.Ult(x, y), l.And(borrow, l.Eq(x, y)))
}

func (l *lifter) overflowOf(s *flagState) ir.Value {
	switch result := l.resultOf(s); s.kind {
	case flagsAdd, flagsInc, flagsAdc:
		return l.IsNegative(l.And(l.Xor(s.a, result), l.Xor(s.b, result)))
	case flagsSub, flagsDec, flagsSbb:
		return l.IsNegative(l.And(l.Xor(s.a, s.b), l.Xor(s.a, result)))
	case flagsShl, flagsShr:
		return l.IsNegative(l.Xor(s.a, result))
	case flagsMul, flagsImul:
		return l.carryOf(s)
	}
	return l.Const(1, 0)
}

// signFill returns all ones if x is negative, and else zero.
func (l *lifter) signFill(x ir.Value) ir.Value { return l.AShr(x, l.Like(x, uint64(l.Width(x)-1))) }
