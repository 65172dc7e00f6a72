package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// addMaskedAccesses adds the instructions that touch memory only for the lanes
// whose mask is negative. The other lanes are sent to an address that cannot fault.
func (t *table) addMaskedAccesses() {
	t.addLanes(byLane{0, 0, x86asm.VMASKMOVPS, x86asm.VMASKMOVPD}, moveMasked)
	t.addLanes(byLane{0, 0, x86asm.VPMASKMOVD, x86asm.VPMASKMOVQ}, moveMasked)
	t.plain(gather(32, 32), x86asm.VPGATHERDD, x86asm.VGATHERDPS)
	t.plain(gather(32, 64), x86asm.VPGATHERDQ, x86asm.VGATHERDPD)
	t.plain(gather(64, 32), x86asm.VPGATHERQD, x86asm.VGATHERQPS)
	t.plain(gather(64, 64), x86asm.VPGATHERQQ, x86asm.VGATHERQPD)
}

func (l *lifter) loadIf(cond, addr, otherwise ir.Value) ir.Value {
	return l.Select(cond, l.Load(l.Width(otherwise), l.Select(cond, addr, l.idleAddress())), otherwise)
}

func moveMasked(width uint8) func(*lifter) {
	return func(l *lifter) {
		if l.inMemory(0) {
			l.storeMasked(l.lanes(l.readVector(1), width), l.lanes(l.readVector(2), width))
			return
		}
		l.writeVector(l.mapLanes(l.readVector(1), width, func(mask ir.Value, i int) ir.Value {
			return l.loadIf(l.topBit(mask), l.Offset(l.address(2), int64(i)*int64(width/8)), l.Const(width, 0))
		}))
	}
}

// storeMasked makes a lane that is off repeat the store before it. The idle
// word, which may be part of the operand, is thus written back before any change.
func (l *lifter) storeMasked(masks, lanes []ir.Value) {
	width, addr := l.Width(lanes[0]), l.idleAddress()
	value := l.Load(width, addr)
	for i, lane := range lanes {
		on := l.topBit(masks[i])
		addr, value = l.Select(on, l.Offset(l.address(0), int64(i)*int64(width/8)), addr), l.Select(on, lane, value)
		l.Store(addr, value)
	}
}

func gather(indexWidth, width uint8) func(*lifter) {
	return func(l *lifter) {
		mem, addrWidth := l.inst.Args[1].(x86asm.Mem), uint8(l.inst.AddrSize)
		l.requireDistinct(l.inst.Args[0], mem.Index, l.inst.Args[2])
		indices := l.lanes(l.getVector(mem.Index), indexWidth)
		lanes, masks := l.lanes(l.readVector(0), width), l.lanes(l.readVector(2), width)
		lanes = lanes[:min(len(lanes), len(indices))]
		base := l.offsetOf(x86asm.Mem{Base: mem.Base, Disp: mem.Disp}, addrWidth)
		for i, old := range lanes {
			offset := l.Mul(l.Low(l.SExt(indices[i], 64), addrWidth), l.Const(addrWidth, uint64(mem.Scale)))
			lanes[i] = l.loadIf(l.topBit(masks[i]), l.inSegment(mem.Segment, l.Add(base, offset)), old)
		}
		l.writeVector(l.join(lanes))
		mask, _, _ := vectorRegister(l.inst.Args[2])
		l.putVector(mask, nil)
	}
}

// requireDistinct raises #UD unless the three vector registers differ.
func (l *lifter) requireDistinct(first, second, third x86asm.Arg) {
	x, _, _ := vectorRegister(first)
	y, _, _ := vectorRegister(second)
	z, _, _ := vectorRegister(third)
	l.Trap(l.Const(1, bv.Bool(x == y || y == z || x == z)), ir.FaultOpcode)
}
