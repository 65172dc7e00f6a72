package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

const (
	x87ExceptionMasks   = 0x003f
	x87EnvironmentBytes = 28
)

func (t *table) addX87State() {
	t.plain(func(*lifter) {}, x86asm.FNOP)
	t.plain(func(l *lifter) { l.write(0, l.x87StatusWord()) }, x86asm.FNSTSW)
	t.plain((*lifter).fnclex, x86asm.FNCLEX)
	t.plain((*lifter).fninit, x86asm.FNINIT)
	t.plain((*lifter).emms, x86asm.EMMS)
	t.plain(func(l *lifter) { l.turnStack(l.Const(1, 1), 1) }, x86asm.FINCSTP)
	t.plain(func(l *lifter) { l.turnStack(l.Const(1, 1), x87Registers-1) }, x86asm.FDECSTP)
	t.plain(func(l *lifter) { l.setSTFull(l.stIndex(0), false) }, x86asm.FFREE)
	t.plain(func(l *lifter) {
		l.setSTFull(l.stIndex(0), false)
		l.popST(1)
	}, x86asm.FFREEP)

	for op, lift := range map[x86asm.Op]func(*lifter){
		x86asm.FNSTENV: (*lifter).fnstenv, x86asm.FLDENV: (*lifter).fldenv,
		x86asm.FNSAVE: (*lifter).fnsave, x86asm.FRSTOR: (*lifter).frstor,
	} {
		t.add(meaning{lift: lift, accepts: isNot16Bit}, op)
	}
}

func (l *lifter) emms() {
	l.setStackTop(l.Const(3, 0))
	l.Put(ir.X87Tags, l.Const(8, 0))
}

func (l *lifter) fninit() {
	l.emms()
	l.setX87StatusWord(l.Const(16, 0))
	l.setX87Control(l.Const(16, ir.InitialX87Control))
}

// longTags returns two bits for each physical register: 0 for a normal number,
// 1 for zero, 2 for any other value and 3 for none.
func (l *lifter) longTags() ir.Value {
	tags := l.Const(16, 0)
	for i := range x87Registers {
		x, empty := l.rawST(i), l.Not(l.stFull(i))
		is := l.classify(x)
		isZero := l.And(is.tiny, l.IsZero(x.significand))
		unusual := l.And(l.Not(isZero), l.Or(l.Or(is.tiny, is.special), l.Not(is.integerBit)))
		tags = l.Insert(tags, uint8(2*i), l.Concat(l.Or(empty, unusual), l.Or(empty, isZero)))
	}
	return l.Binary(bv.RotL, tags, l.ZExt(l.Add(l.x87Top(), l.x87Top()), 16))
}

func (l *lifter) fnstenv() {
	control := l.Low(l.Get(ir.X87Control), 16)
	padded := func(word ir.Value) ir.Value { return l.Concat(l.Const(16, 0xffff), word) }
	for i, field := range [...]ir.Value{
		padded(control), padded(l.x87StatusWord()), padded(l.longTags()),
		l.x87Residue(32, bv.Mask(32)), l.x87Residue(32, bv.Mask(27)), l.x87Residue(32, bv.Mask(32)), padded(l.x87Residue(16, bv.Mask(16))),
	} {
		l.Store(l.Offset(l.address(0), int64(4*i)), field)
	}
	l.setX87Control(l.Or(control, l.Const(16, x87ExceptionMasks)))
}

func (l *lifter) fldenv() {
	field := func(i int64) ir.Value { return l.Load(16, l.Offset(l.address(0), 4*i)) }
	status := field(1)
	l.setX87Control(field(0))
	l.setStackTop(l.Extract(status, x87TopPosition, 3))
	l.setX87StatusWord(status)
	long, tags := field(2), l.Const(8, 0)
	for i := range uint8(x87Registers) {
		tags = l.Insert(tags, i, l.Not(l.Eq(l.Extract(long, 2*i, 2), l.Const(2, 3))))
	}
	l.Put(ir.X87Tags, l.Binary(bv.RotL, tags, l.Neg(l.x87Top())))
}

func (l *lifter) savedSTAddress(i int) ir.Value {
	return l.Offset(l.address(0), int64(x87EnvironmentBytes+extendedBytes*i))
}

func (l *lifter) fnsave() {
	var saved [x87Registers]extended
	for i := range saved {
		saved[i] = l.savedST(i)
	}
	l.fnstenv()
	for i, x := range saved {
		l.storeExtended(l.savedSTAddress(i), x)
	}
	l.fninit()
}

func (l *lifter) frstor() {
	l.fldenv()
	for i := range x87Registers {
		l.setRawST(i, l.loadExtended(l.savedSTAddress(i)))
	}
}
