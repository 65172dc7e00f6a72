package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

func (t *table) addVectorMoves() {
	move := func(l *lifter) { l.writeVector(l.readVector(1)) }
	t.add(meaning{lift: move, alignment: aligned}, x86asm.MOVAPS, x86asm.MOVAPD, x86asm.MOVDQA,
		x86asm.MOVNTPS, x86asm.MOVNTPD, x86asm.MOVNTDQ, x86asm.MOVNTDQA)
	t.add(meaning{lift: move, alignment: unaligned}, x86asm.MOVUPS, x86asm.MOVUPD, x86asm.MOVDQU, x86asm.LDDQU)
	t.plain(func(l *lifter) { l.writeVector(l.readVector(1)[:1]) }, x86asm.MOVD, x86asm.MOVQ)
	t.plain(func(l *lifter) { l.moveScalar(32) }, x86asm.MOVSS)
	t.plain(func(l *lifter) { l.moveScalar(64) }, x86asm.MOVSD_XMM)
	t.plain(func(l *lifter) { l.moveQuarter(0, 0) }, x86asm.MOVLPS, x86asm.MOVLPD)
	t.plain(func(l *lifter) { l.moveQuarter(1, 0) }, x86asm.MOVHPS, x86asm.MOVHPD, x86asm.MOVLHPS)
	t.plain(func(l *lifter) { l.moveQuarter(0, 1) }, x86asm.MOVHLPS)
	t.plain(func(l *lifter) { l.moveSigns(8) }, x86asm.PMOVMSKB)
	t.plain(func(l *lifter) { l.moveSigns(32) }, x86asm.MOVMSKPS)
	t.plain(func(l *lifter) { l.moveSigns(64) }, x86asm.MOVMSKPD)
	t.addLanes(byLane{x86asm.PEXTRB, x86asm.PEXTRW, x86asm.PEXTRD, x86asm.PEXTRQ}, extractLane)
	t.plain(extractLane(32), x86asm.EXTRACTPS)
	t.addLanes(byLane{x86asm.PINSRB, x86asm.PINSRW, x86asm.PINSRD, x86asm.PINSRQ}, insertLane)
	t.plain((*lifter).maskmovdqu, x86asm.MASKMOVDQU)
	t.plain(func(l *lifter) { l.clearVectors(2) }, x86asm.VZEROUPPER)
	t.plain(func(l *lifter) { l.clearVectors(0) }, x86asm.VZEROALL)

	t.addLanes(byLane{0, x86asm.PMOVZXBW, x86asm.PMOVZXBD, x86asm.PMOVZXBQ}, widen(8, (*lifter).ZExt))
	t.addLanes(byLane{0, x86asm.PMOVSXBW, x86asm.PMOVSXBD, x86asm.PMOVSXBQ}, widen(8, (*lifter).SExt))
	t.addLanes(byLane{0, 0, x86asm.PMOVZXWD, x86asm.PMOVZXWQ}, widen(16, (*lifter).ZExt))
	t.addLanes(byLane{0, 0, x86asm.PMOVSXWD, x86asm.PMOVSXWQ}, widen(16, (*lifter).SExt))
	t.plain(widen(32, (*lifter).ZExt)(64), x86asm.PMOVZXDQ)
	t.plain(widen(32, (*lifter).SExt)(64), x86asm.PMOVSXDQ)
}

// clearVectors clears every register from the given quarter upwards.
func (l *lifter) clearVectors(first int) {
	for number := range 16 {
		for quarter := first; quarter < 4; quarter++ {
			l.Put(ir.Vector(number, quarter), l.Const(64, 0))
		}
	}
}

func widen(from uint8, extend extension) func(to uint8) func(*lifter) {
	return func(to uint8) func(*lifter) {
		return func(l *lifter) {
			x := l.readVector(1)
			l.writeVector(l.mapLanes(l.zeros(l.resultQuarters()), to, func(_ ir.Value, i int) ir.Value {
				return extend(l, l.lane(x, from, i), to)
			}))
		}
	}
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

func extractLane(width uint8) func(*lifter) {
	return func(l *lifter) { l.write(0, l.ZExt(l.lane(l.readVector(1), width, l.chosenLane(width)), l.width(0))) }
}

func insertLane(width uint8) func(*lifter) {
	return func(l *lifter) {
		x, y := l.sources()
		l.writeVector(l.setLane(x, l.chosenLane(width), l.lane(y, width, 0)))
	}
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
