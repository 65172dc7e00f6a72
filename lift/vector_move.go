package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/internal/bv"
	"github.com/binexec/binexec/internal/ir"
)

func (t *table) addVectorMoves() {
	move := func(l *lifter) { l.writeVector(l.readVector(1)) }
	t.add(meaning{lift: move, alignment: aligned}, x86asm.MOVAPS, x86asm.MOVAPD, x86asm.MOVDQA,
		x86asm.MOVNTPS, x86asm.MOVNTPD, x86asm.MOVNTDQ)
	t.add(meaning{lift: move, alignment: unaligned}, x86asm.MOVUPS, x86asm.MOVUPD, x86asm.MOVDQU)
	t.plain(func(l *lifter) { l.writeVector(l.readVector(1)[:1]) }, x86asm.MOVD, x86asm.MOVQ)
	t.plain(func(l *lifter) { l.moveScalar(32) }, x86asm.MOVSS)
	t.plain(func(l *lifter) { l.moveScalar(64) }, x86asm.MOVSD_XMM)
	t.plain(func(l *lifter) { l.moveQuarter(0, 0) }, x86asm.MOVLPS, x86asm.MOVLPD)
	t.plain(func(l *lifter) { l.moveQuarter(1, 0) }, x86asm.MOVHPS, x86asm.MOVHPD, x86asm.MOVLHPS)
	t.plain(func(l *lifter) { l.moveQuarter(0, 1) }, x86asm.MOVHLPS)
	t.plain(func(l *lifter) { l.moveSigns(8) }, x86asm.PMOVMSKB)
	t.plain(func(l *lifter) { l.moveSigns(32) }, x86asm.MOVMSKPS)
	t.plain(func(l *lifter) { l.moveSigns(64) }, x86asm.MOVMSKPD)
	t.plain(func(l *lifter) { l.extractLane(16) }, x86asm.PEXTRW)
	t.plain(func(l *lifter) { l.insertLane(16) }, x86asm.PINSRW)
	t.plain((*lifter).maskmovdqu, x86asm.MASKMOVDQU)
}

func (l *lifter) moveScalar(width uint8) {
	if l.inMemory(0) || l.inMemory(1) {
		l.writeVector(l.readVector(1))
		return
	}
	x, y := l.sources()
	l.writeVector(l.setLane(x, 0, l.lane(y, width, 0)))
}

// moveQuarter replaces a quarter of a register with one of the source, or stores that quarter.
func (l *lifter) moveQuarter(quarter, from int) {
	if l.inMemory(0) {
		l.write(0, l.readVector(1)[quarter])
		return
	}
	x, y := l.sources()
	l.writeVector(l.setLane(x, quarter, y[from]))
}

func (l *lifter) moveSigns(lane uint8) {
	signs := l.readVector(1)
	for i, quarter := range signs {
		signs[i] = l.SignBits(lane, quarter)
	}
	l.write(0, l.ZExt(l.concatAll(signs), l.width(0)))
}

// chosenLane returns the lane of an xmm register that the immediate operand names.
func (l *lifter) chosenLane(width uint8) int { return int(l.immediate() % uint64(128/width)) }

func (l *lifter) extractLane(width uint8) {
	l.write(0, l.ZExt(l.lane(l.readVector(1), width, l.chosenLane(width)), l.width(0)))
}

func (l *lifter) insertLane(width uint8) {
	x, y := l.sources()
	l.writeVector(l.setLane(x, l.chosenLane(width), l.lane(y, width, 0)))
}

// blend takes the bits of ifSet where mask has ones, and else those of ifClear.
func (l *lifter) blend(mask, ifSet, ifClear ir.Value) ir.Value {
	return l.Or(l.And(mask, ifSet), l.And(l.Not(mask), ifClear))
}

func (l *lifter) maskmovdqu() {
	data, mask := l.readVector(0), l.readVector(1)
	addr := l.addressOf(x86asm.Mem{Segment: l.inst.Segment, Base: x86asm.RDI})
	for i, old := range l.loadVector(addr, len(data)) {
		data[i] = l.blend(l.Packed(bv.Slt, 8, mask[i], l.Const(64, 0)), data[i], old)
	}
	l.storeVector(addr, data)
}
