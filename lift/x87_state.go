package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/internal/bv"
	"github.com/binexec/binexec/internal/ir"
)

const (
	x87ExceptionMasks   = 0x003f
	x87ExceptionStatus  = 0x80ff
	x87EnvironmentBytes = 28
)

func (t *table) addX87State() {
	t.plain(func(*lifter) {}, x86asm.FNOP)
	t.plain(func(l *lifter) { l.write(0, l.x87Status()) }, x86asm.FNSTSW)
	t.plain(func(l *lifter) { l.Put(ir.X87Status, l.And(l.x87Status(), l.Const(16, ^uint64(x87ExceptionStatus)))) }, x86asm.FNCLEX)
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
	l.Put(ir.X87Status, l.Const(16, 0))
	l.Put(ir.X87Control, l.Const(16, x87ControlInitial))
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

// fnstenv stores zeros for the last opcode and addresses, which are not kept.
func (l *lifter) fnstenv() {
	control, none := l.Low(l.Get(ir.X87Control), 16), l.Const(32, 0)
	padded := func(word ir.Value) ir.Value { return l.Concat(l.Const(16, 0xffff), word) }
	for i, field := range [...]ir.Value{padded(control), padded(l.x87Status()), padded(l.longTags()), none, none, none, padded(l.Const(16, 0))} {
		l.Store(l.Offset(l.address(0), int64(4*i)), field)
	}
	l.Put(ir.X87Control, l.Or(control, l.Const(16, x87ExceptionMasks)))
}

func (l *lifter) fldenv() {
	field := func(i int64) ir.Value { return l.Load(16, l.Offset(l.address(0), 4*i)) }
	status := field(1)
	l.setX87Control(field(0))
	l.setStackTop(l.Extract(status, x87TopPosition, 3))
	l.Put(ir.X87Status, status)
	long, tags := field(2), l.Const(8, 0)
	for i := range uint8(x87Registers) {
		tags = l.Insert(tags, i, l.Not(l.Eq(l.Extract(long, 2*i, 2), l.Const(2, 3))))
	}
	l.Put(ir.X87Tags, l.Binary(bv.RotL, tags, l.Neg(l.x87Top())))
}

func (l *lifter) savedST(i int) ir.Value {
	return l.Offset(l.address(0), int64(x87EnvironmentBytes+extendedBytes*i))
}

func (l *lifter) fnsave() {
	l.fnstenv()
	for i := range x87Registers {
		l.storeExtended(l.savedST(i), l.rawST(i))
	}
	l.fninit()
}

func (l *lifter) frstor() {
	l.fldenv()
	for i := range x87Registers {
		l.setRawST(i, l.loadExtended(l.savedST(i)))
	}
}
