package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/x86"
)

func (t *table) addMoves() {
	t.plain(func(l *lifter) { l.write(0, l.read(1)) }, x86asm.MOV, x86asm.MOVNTI)
	t.plain(func(l *lifter) { l.write(0, l.ZExt(l.read(1), l.width(0))) }, x86asm.MOVZX)
	t.plain((*lifter).movsx, x86asm.MOVSX, x86asm.MOVSXD)
	t.plain(func(l *lifter) { l.write(0, l.Unary(bv.ByteSwap, l.read(1))) }, x86asm.MOVBE)
	t.add(meaning{lift: func(l *lifter) { l.write(0, l.Unary(bv.ByteSwap, l.read(0))) }, accepts: isNot16Bit}, x86asm.BSWAP)
	t.plain((*lifter).lea, x86asm.LEA)
	t.plain((*lifter).xlat, x86asm.XLATB)
	t.plain((*lifter).extendAccumulator, x86asm.CBW, x86asm.CWDE, x86asm.CDQE)
	t.plain((*lifter).extendIntoRDX, x86asm.CWD, x86asm.CDQ, x86asm.CQO)

	t.plain((*lifter).xchg, x86asm.XCHG)
	t.flagged((*lifter).cmpxchg, x86asm.CMPXCHG)
	t.add(meaning{lift: (*lifter).cmpxchgPair, writes: zero}, x86asm.CMPXCHG8B, x86asm.CMPXCHG16B)

	t.plain((*lifter).pushOperand, x86asm.PUSH)
	t.plain(func(l *lifter) { l.write(0, l.pop(l.stackWidth())) }, x86asm.POP)
	t.add(meaning{lift: (*lifter).enter, accepts: isUnnested}, x86asm.ENTER)
	t.add(meaning{lift: (*lifter).leave, accepts: isNot16Bit}, x86asm.LEAVE)

	for _, c := range conditionals {
		t.add(meaning{reads: c.reads, lift: func(l *lifter) { l.write(0, l.ZExt(l.Choosing(l.holds(c.condition)), 8)) }}, c.set)
		t.add(meaning{reads: c.reads, lift: func(l *lifter) {
			l.write(0, l.Select(l.Choosing(l.holds(c.condition)), l.read(1), l.read(0)))
		}}, c.move)
	}
}

// isNot16Bit rules out forms that no compiler emits, and on some of which processors differ.
func isNot16Bit(inst *x86.Inst) bool { return inst.DataSize != 16 }

func isUnnested(inst *x86.Inst) bool { return isNot16Bit(inst) && inst.Args[1] == x86asm.Imm(0) }

func (l *lifter) movsx() {
	v, width := l.read(1), l.width(0)
	l.write(0, l.SExt(l.Low(v, min(width, l.Width(v))), width))
}

func (l *lifter) lea() {
	mem, width := l.inst.Args[1].(x86asm.Mem), l.width(0)
	isNarrow := func(reg x86asm.Reg) bool {
		return !isGeneral(reg) || l.IsExtended(l.Get(registerOf(reg).slot), 32)
	}
	sumWidth := uint8(l.inst.AddrSize)
	if width == 32 && isNarrow(mem.Base) && isNarrow(mem.Index) {
		sumWidth = 32
	}
	l.write(0, l.Resize(l.offsetOf(mem, sumWidth), width))
}

func (l *lifter) xlat() {
	al, width := lowPart(ir.RAX, 8), uint8(l.inst.AddrSize)
	offset := l.Add(l.get(lowPart(ir.RBX, width)), l.ZExt(l.get(al), width))
	l.set(al, l.Load(8, l.inSegment(l.inst.Args[0].(x86asm.Mem).Segment, offset)))
}

func (l *lifter) extendAccumulator() {
	width := uint8(l.inst.DataSize)
	l.set(lowPart(ir.RAX, width), l.SExt(l.get(lowPart(ir.RAX, width/2)), width))
}

func (l *lifter) extendIntoRDX() {
	width := uint8(l.inst.DataSize)
	l.set(lowPart(ir.RDX, width), l.signFill(l.get(lowPart(ir.RAX, width))))
}

func (l *lifter) xchg() {
	x, y := l.read(0), l.read(1)
	l.write(0, y)
	l.write(1, x)
}

func (l *lifter) cmpxchg() {
	accumulator := lowPart(ir.RAX, l.width(0))
	expected, found, replacement := l.get(accumulator), l.read(0), l.read(1)
	equal := l.Eq(expected, found)
	l.setFlags(flagState{kind: flagsSub, a: expected, b: found})
	l.setIf(l.Not(equal), accumulator, found)
	if r, ok := l.register(0); ok {
		l.setIf(equal, r, replacement)
	} else {
		l.write(0, l.Select(equal, replacement, found))
	}
}

// cmpxchgPair lifts cmpxchg8b and cmpxchg16b. The latter cannot be restarted
// between its two stores; they fall in one aligned 16 bytes, so neither faults alone.
func (l *lifter) cmpxchgPair() {
	addr, width := l.address(0), uint8(4*l.inst.MemBytes)
	part := func(slot ir.Reg) ir.Value { return l.get(lowPart(slot, width)) }
	var low, high ir.Value
	if width == 32 {
		both := l.Load(64, addr)
		low, high = l.Low(both, 32), l.Extract(both, 32, 32)
	} else {
		l.requireAligned(addr, 16)
		low, high = l.Load(64, addr), l.Load(64, l.Offset(addr, 8))
	}
	equal := l.And(l.Eq(low, part(ir.RAX)), l.Eq(high, part(ir.RDX)))
	l.storeVector(addr, l.join([]ir.Value{l.Select(equal, part(ir.RBX), low), l.Select(equal, part(ir.RCX), high)}))
	l.setIf(l.Not(equal), lowPart(ir.RAX, width), low)
	l.setIf(l.Not(equal), lowPart(ir.RDX, width), high)
	l.setOnly(zero, equal)
}

func (l *lifter) pushOperand() {
	if imm, ok := l.inst.Args[0].(x86asm.Imm); ok {
		l.push(l.Const(l.stackWidth(), uint64(imm)))
	} else {
		l.push(l.read(0))
	}
}

func (l *lifter) enter() {
	l.push(l.Get(ir.RBP))
	l.Put(ir.RBP, l.Get(ir.RSP))
	l.Put(ir.RSP, l.Offset(l.Get(ir.RSP), -int64(uint16(l.inst.Args[0].(x86asm.Imm)))))
}

func (l *lifter) leave() {
	l.Put(ir.RSP, l.Get(ir.RBP))
	l.Put(ir.RBP, l.pop(64))
}
