package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
)

const extendedBytes = 10

func (t *table) addX87Moves() {
	t.plain((*lifter).fld, x86asm.FLD)
	t.plain(func(l *lifter) { l.pushST(l.integerSource(0)) }, x86asm.FILD)
	t.plain(func(l *lifter) { l.fst(0) }, x86asm.FST)
	t.plain(func(l *lifter) { l.fst(1) }, x86asm.FSTP)
	t.plain(func(l *lifter) { l.fist(l.x87Rounding(), 0) }, x86asm.FIST)
	t.plain(func(l *lifter) { l.fist(l.x87Rounding(), 1) }, x86asm.FISTP)
	t.plain(func(l *lifter) { l.fist(l.Const(2, uint64(fp.TowardZero)), 1) }, x86asm.FISTTP)
	t.plain((*lifter).fbld, x86asm.FBLD)
	t.plain((*lifter).fbstp, x86asm.FBSTP)
	t.plain((*lifter).fxch, x86asm.FXCH)
	for op, c := range map[x86asm.Op]condition{
		x86asm.FCMOVB: {carry, false}, x86asm.FCMOVNB: {carry, true}, x86asm.FCMOVE: {zero, false}, x86asm.FCMOVNE: {zero, true},
		x86asm.FCMOVU: {parity, false}, x86asm.FCMOVNU: {parity, true},
		x86asm.FCMOVBE: {belowOrEqual, false}, x86asm.FCMOVNBE: {belowOrEqual, true},
	} {
		t.add(meaning{lift: func(l *lifter) { l.fcmov(c) }, reads: c.reads}, op)
	}
	t.addX87Constants()
}

func (t *table) addX87Constants() {
	const exact, low, high = 0, 1 << fp.Up, 1<<fp.Up | 1<<fp.ToNearest // the modes that round up
	for op, c := range map[x86asm.Op]struct{ truncated, exponent, roundsUp uint64 }{
		x86asm.FLDZ:   {0, 0, exact},
		x86asm.FLD1:   {integerBit, extendedBias, exact},
		x86asm.FLDPI:  {0xc90fdaa22168c234, extendedBias + 1, high},
		x86asm.FLDL2T: {0xd49a784bcd1b8afe, extendedBias + 1, low},
		x86asm.FLDL2E: {0xb8aa3b295c17f0bb, extendedBias, high},
		x86asm.FLDLG2: {0x9a209a84fbcff798, extendedBias - 2, high},
		x86asm.FLDLN2: {0xb17217f7d1cf79ab, extendedBias - 1, high},
	} {
		t.plain(func(l *lifter) {
			x := l.extendedConst(c.truncated, c.exponent)
			if c.roundsUp != exact {
				up := l.Bit(l.LShr(l.Const(8, c.roundsUp), l.ZExt(l.x87Rounding(), 8)), 0)
				x.significand = l.Add(x.significand, l.ZExt(up, 64))
			}
			l.pushST(x)
		}, op)
	}
}

func (l *lifter) x87Rounding() ir.Value { return l.Extract(l.Get(ir.X87Control), 10, 2) }

func (l *lifter) loadExtended(addr ir.Value) extended {
	return extended{l.Load(64, addr), l.Load(16, l.Offset(addr, 8))}
}

func (l *lifter) storeExtended(addr ir.Value, x extended) {
	l.Store(addr, x.significand)
	l.Store(l.Offset(addr, 8), x.exponent)
}

// loadFloat reads a single or a double.
func (l *lifter) loadFloat(quiet bool) extended {
	f := fp.Extend64
	if l.width(0) == 32 {
		f = fp.Extend32
	}
	x, quieting := l.read(0), l.Const(1, bv.Bool(quiet))
	l.raise(l.Call(f.Exceptions(), x, quieting))
	return extended{l.Call(f, x, quieting), l.Call(f.Part(fp.Exponent), x, quieting)}
}

func (l *lifter) fromInteger(x ir.Value) extended {
	return extended{l.Call(fp.Int64To80, x), l.Call(fp.Int64To80.Part(fp.Exponent), x)}
}

func (l *lifter) fld() {
	switch {
	case !l.inMemory(0):
		l.pushST(l.st(l.stIndex(0)))
	case l.inst.MemBytes == extendedBytes:
		l.pushST(l.loadExtended(l.address(0)))
	default:
		x := l.loadFloat(true)
		l.raised = l.Select(l.stFull(x87Registers-1), l.Const(8, 0), l.raised) // a stack fault comes first
		l.pushST(x)
	}
}

func (l *lifter) fst(pops int) {
	switch x := l.st(0); {
	case !l.inMemory(0):
		l.setST(l.stIndex(0), x)
	case l.inst.MemBytes == extendedBytes:
		l.storeUnlessStopped(x.significand, x.exponent)
	case l.width(0) == 32:
		l.storeConverted(fp.Narrow80To32, x, l.x87Rounding())
	default:
		l.storeConverted(fp.Narrow80To64, x, l.x87Rounding())
	}
	l.popST(pops)
}

func (l *lifter) storeConverted(f fp.Func, x extended, mode ir.Value) {
	l.raise(l.Call(f.Exceptions(), x.significand, x.exponent, mode))
	l.storeUnlessStopped(l.Call(f, x.significand, x.exponent, mode))
}

func (l *lifter) fist(mode ir.Value, pops int) {
	f, x := [...]fp.Func{fp.Int16From80, fp.Int32From80, fp.Int64From80}[l.width(0)/32], l.st(0)
	l.storeConverted(f, x, mode)
	l.popST(pops)
}

// A packed decimal has 16 digits where an extended has its significand, then two more and the sign.
func (l *lifter) fbld() {
	packed, total := l.loadExtended(l.address(0)), l.Const(64, 0)
	for _, digits := range [...]ir.Value{l.Low(packed.exponent, 8), packed.significand} {
		for low := l.Width(digits); low > 0; low -= 4 {
			total = l.Add(l.Mul(total, l.Const(64, 10)), l.ZExt(l.Extract(digits, low-4, 4), 64))
		}
	}
	x := l.fromInteger(total)
	l.pushST(extended{x.significand, l.Insert(x.exponent, 15, l.Bit(packed.exponent, 15))})
}

func (l *lifter) fbstp() {
	x, ten := l.st(0), l.Const(64, 10)
	negative := l.Bit(x.exponent, 15)
	rest := l.Call(fp.Int64From80, x.significand, x.exponent, l.x87Rounding())
	rest = l.Select(negative, l.Neg(rest), rest)
	digits := func(count uint8) ir.Value {
		packed := l.Const(4*count, 0)
		for i := range count {
			packed, rest = l.Insert(packed, 4*i, l.Low(l.Binary(bv.URem, rest, ten), 4)), l.Binary(bv.UDiv, rest, ten)
		}
		return packed
	}
	packed := extended{digits(16), l.Concat(negative, l.ZExt(digits(2), 15))}
	raised := l.Call(fp.Int64From80.Exceptions(), x.significand, x.exponent, l.x87Rounding())
	l.raise(l.Select(l.IsZero(rest), raised, l.Const(8, fp.Invalid)))
	packed = l.selectExtended(l.IsZero(rest), packed, l.indefinite())
	l.storeUnlessStopped(packed.significand, packed.exponent)
	l.popST(1)
}

func (l *lifter) fxch() {
	other := l.stIndex(0)
	x, y := l.st(0), l.st(other)
	l.setST(0, y)
	l.setST(other, x)
}

func (l *lifter) fcmov(c condition) {
	source := l.stIndex(1)
	chosen := l.selectExtended(l.holds(c), l.rawST(source), l.rawST(0))
	l.setST(0, l.unlessStackFault(l.And(l.stFull(0), l.stFull(source)), chosen, l.indefinite()))
}
