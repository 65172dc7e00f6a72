package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/x86"
)

func (t *table) addStrings() {
	t.add(meaning{lift: (*lifter).moveString, isString: true},
		x86asm.MOVSB, x86asm.MOVSW, x86asm.MOVSD, x86asm.MOVSQ,
		x86asm.STOSB, x86asm.STOSW, x86asm.STOSD, x86asm.STOSQ,
		x86asm.LODSB, x86asm.LODSW, x86asm.LODSD, x86asm.LODSQ)
	t.add(meaning{
		lift: (*lifter).compareStrings, isString: true, writes: allFlags,
		mayKeepFlags: func(inst *x86.Inst) bool { return inst.Repeat != 0 },
	}, x86asm.CMPSB, x86asm.CMPSW, x86asm.CMPSD, x86asm.CMPSQ, x86asm.SCASB, x86asm.SCASW, x86asm.SCASD, x86asm.SCASQ)
}

// repeats reports whether s is a block of its own, which does one round and branches to itself.
func (s *step) repeats() bool { return s.inst.Repeat != 0 && s.meaning.isString }

// isIdle returns the bit that says that a repeated instruction has no round to do.
func (l *lifter) isIdle() ir.Value {
	if !l.repeats() {
		return l.Const(1, 0)
	}
	return l.IsZero(l.get(l.counter()))
}

// idleAddress is what an idle instruction or a masked-off lane accesses instead of
// its operand, which need not be mapped: a block cannot skip a Load or a Store.
// The word below the stack pointer is mapped, and is written back as it was.
func (l *lifter) idleAddress() ir.Value { return l.Offset(l.Get(ir.RSP), -8) }

func (l *lifter) elementAddress(operand int, idle ir.Value) ir.Value {
	return l.Select(idle, l.idleAddress(), l.addressOf(l.inst.Args[operand].(x86asm.Mem)))
}

func (l *lifter) readElement(operand int, idle ir.Value) ir.Value {
	if !l.inMemory(operand) {
		return l.read(operand)
	}
	return l.Load(l.width(operand), l.elementAddress(operand, idle))
}

// moveString lifts movs, stos and lods.
func (l *lifter) moveString() {
	idle := l.isIdle()
	v := l.readElement(1, idle)
	if accumulator, ok := l.register(0); ok {
		l.setIf(l.Not(idle), accumulator, v)
	} else {
		if l.repeats() && !l.inMemory(1) {
			v = l.Select(idle, l.Load(l.Width(v), l.idleAddress()), v)
		}
		l.Store(l.elementAddress(0, idle), v)
	}
	l.advance(idle, l.Const(1, 1))
}

// compareStrings lifts cmps and scas.
func (l *lifter) compareStrings() {
	idle := l.isIdle()
	x, y := l.readElement(0, idle), l.readElement(1, idle)
	l.setFlagsUnless(idle, flagState{kind: flagsSub, a: x, b: y})
	goOn := l.Eq(x, y)
	if l.inst.Repeat == x86.RepeatWhileUnequal {
		goOn = l.Not(goOn)
	}
	l.advance(idle, goOn)
}

// advance ends a round. Another follows if the instruction repeats, the count allows it and goOn holds.
func (l *lifter) advance(idle, goOn ir.Value) {
	width, size := uint8(l.inst.AddrSize), uint64(l.inst.MemBytes)
	stride := l.Select(l.Bit(l.Get(ir.Direction), 0), l.Const(width, -size), l.Const(width, size))
	for _, arg := range l.inst.Args[:2] {
		if mem, ok := arg.(x86asm.Mem); ok {
			pointer := registerOf(mem.Base)
			l.setIf(l.Not(idle), pointer, l.Add(l.get(pointer), stride))
		}
	}
	if l.repeats() {
		count := l.get(l.counter())
		l.setIf(l.Not(idle), l.counter(), l.Offset(count, -1))
		l.branch(l.And(l.Ult(l.Const(width, 1), count), goOn), l.Const(64, l.addr))
	}
}
