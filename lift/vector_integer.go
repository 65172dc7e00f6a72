package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// byLane lists the forms of an operation for lanes of 8, 16, 32 and 64 bits; zero where there is none.
type byLane [4]x86asm.Op

// addLanes adds each form of an operation.
func (t *table) addLanes(ops byLane, lift func(lane uint8) func(*lifter)) {
	for i, op := range ops {
		if op != 0 {
			t.plain(lift(8<<i), op)
		}
	}
}

// addPacked adds an operation that can be done on all the lanes of a quarter at once.
func (t *table) addPacked(ops byLane, combine func(l *lifter, lane uint8, x, y ir.Value) ir.Value) {
	t.addLanes(ops, func(lane uint8) func(*lifter) {
		return eachQuarter(func(l *lifter, x, y ir.Value) ir.Value { return combine(l, lane, x, y) })
	})
}

func (t *table) addVectorIntegers() {
	t.plain(eachQuarter((*lifter).And), x86asm.PAND, x86asm.ANDPS, x86asm.ANDPD)
	t.plain(eachQuarter((*lifter).Or), x86asm.POR, x86asm.ORPS, x86asm.ORPD)
	t.plain(eachQuarter((*lifter).Xor), x86asm.PXOR, x86asm.XORPS, x86asm.XORPD)
	t.plain(eachQuarter((*lifter).andNot), x86asm.PANDN, x86asm.ANDNPS, x86asm.ANDNPD)

	for op, forms := range map[bv.Op]byLane{
		bv.Add:      {x86asm.PADDB, x86asm.PADDW, x86asm.PADDD, x86asm.PADDQ},
		bv.Sub:      {x86asm.PSUBB, x86asm.PSUBW, x86asm.PSUBD, x86asm.PSUBQ},
		bv.Eq:       {x86asm.PCMPEQB, x86asm.PCMPEQW, x86asm.PCMPEQD, x86asm.PCMPEQQ},
		bv.Mul:      {0, x86asm.PMULLW, x86asm.PMULLD},
		bv.MulHighS: {0, x86asm.PMULHW},
		bv.MulHighU: {0, x86asm.PMULHUW},
		bv.MinU:     {x86asm.PMINUB, x86asm.PMINUW, x86asm.PMINUD},
		bv.MaxU:     {x86asm.PMAXUB, x86asm.PMAXUW, x86asm.PMAXUD},
		bv.MinS:     {x86asm.PMINSB, x86asm.PMINSW, x86asm.PMINSD},
		bv.MaxS:     {x86asm.PMAXSB, x86asm.PMAXSW, x86asm.PMAXSD},
	} {
		t.addPacked(forms, func(l *lifter, lane uint8, x, y ir.Value) ir.Value { return l.Packed(op, lane, x, y) })
	}
	t.addPacked(byLane{x86asm.PCMPGTB, x86asm.PCMPGTW, x86asm.PCMPGTD, x86asm.PCMPGTQ}, (*lifter).greater)
	t.addPacked(byLane{x86asm.PADDUSB, x86asm.PADDUSW}, (*lifter).addUnsignedSaturating)
	t.addPacked(byLane{x86asm.PSUBUSB, x86asm.PSUBUSW}, (*lifter).subUnsignedSaturating)
	t.addPacked(byLane{x86asm.PADDSB, x86asm.PADDSW}, (*lifter).addSignedSaturating)
	t.addPacked(byLane{x86asm.PSUBSB, x86asm.PSUBSW}, (*lifter).subSignedSaturating)
	t.addPacked(byLane{x86asm.PAVGB, x86asm.PAVGW}, (*lifter).average)
	t.addPacked(byLane{x86asm.PSIGNB, x86asm.PSIGNW, x86asm.PSIGND}, (*lifter).applySign)
	t.addLanes(byLane{x86asm.PABSB, x86asm.PABSW, x86asm.PABSD}, absolute)
	t.plain(multiplyLowHalves((*lifter).ZExt), x86asm.PMULUDQ)
	t.plain(multiplyLowHalves((*lifter).SExt), x86asm.PMULDQ)
	t.plain(eachLane(16, (*lifter).pmulhrsw), x86asm.PMULHRSW)
	t.plain(eachLane(32, (*lifter).pmaddwd), x86asm.PMADDWD)
	t.plain(eachQuarter((*lifter).psadbw), x86asm.PSADBW)
	t.addVectorShifts()
}

func (t *table) addVectorShifts() {
	for op, forms := range map[bv.Op]byLane{
		bv.Shl:  {0, 0, x86asm.VPSLLVD, x86asm.VPSLLVQ},
		bv.LShr: {0, 0, x86asm.VPSRLVD, x86asm.VPSRLVQ},
		bv.AShr: {0, 0, x86asm.VPSRAVD},
	} {
		t.addPacked(forms, func(l *lifter, lane uint8, x, y ir.Value) ir.Value { return l.Packed(op, lane, x, y) })
	}
	for op, forms := range map[bv.Op]byLane{
		bv.Shl:  {0, x86asm.PSLLW, x86asm.PSLLD, x86asm.PSLLQ},
		bv.LShr: {0, x86asm.PSRLW, x86asm.PSRLD, x86asm.PSRLQ},
		bv.AShr: {0, x86asm.PSRAW, x86asm.PSRAD},
	} {
		t.addLanes(forms, func(lane uint8) func(*lifter) { return func(l *lifter) { l.shiftVector(op, lane) } })
	}
}

func (l *lifter) andNot(x, y ir.Value) ir.Value { return l.And(l.Not(x), y) }

func (l *lifter) greater(lane uint8, x, y ir.Value) ir.Value { return l.Packed(bv.Slt, lane, y, x) }

func (l *lifter) addUnsignedSaturating(lane uint8, x, y ir.Value) ir.Value {
	return l.Add(x, l.Packed(bv.MinU, lane, y, l.Not(x))) // no lane carries into the next
}

func (l *lifter) subUnsignedSaturating(lane uint8, x, y ir.Value) ir.Value {
	return l.Sub(x, l.Packed(bv.MinU, lane, x, y))
}

// signedLimits returns the least and the greatest signed number, in every lane.
func (l *lifter) signedLimits(lane uint8) (least, greatest ir.Value) {
	least = l.splat(lane, 1<<(lane-1))
	return least, l.Not(least)
}

func (l *lifter) clamp(lane uint8, x, least, greatest ir.Value) ir.Value {
	return l.Packed(bv.MinS, lane, l.Packed(bv.MaxS, lane, x, least), greatest)
}

// addSignedSaturating first confines y to what can be added to x.
func (l *lifter) addSignedSaturating(lane uint8, x, y ir.Value) ir.Value {
	least, greatest := l.signedLimits(lane)
	least = l.Packed(bv.Sub, lane, least, l.Packed(bv.MinS, lane, x, l.Const(64, 0)))
	greatest = l.Packed(bv.Sub, lane, greatest, l.Packed(bv.MaxS, lane, x, l.Const(64, 0)))
	return l.Packed(bv.Add, lane, x, l.clamp(lane, y, least, greatest))
}

// subSignedSaturating uses that x - y is ^(^x + y), and that ^ swaps the limits.
func (l *lifter) subSignedSaturating(lane uint8, x, y ir.Value) ir.Value {
	return l.Not(l.addSignedSaturating(lane, l.Not(x), y))
}

// average rounds up.
func (l *lifter) average(lane uint8, x, y ir.Value) ir.Value {
	return l.Sub(l.Or(x, y), l.shiftLanes(bv.LShr, lane, l.Xor(x, y), l.Const(64, 1)))
}

// applySign multiplies by -1, 0 or 1.
func (l *lifter) applySign(lane uint8, x, y ir.Value) ir.Value {
	return l.Packed(bv.Mul, lane, x, l.clamp(lane, y, l.Const(64, ^uint64(0)), l.splat(lane, 1)))
}

func absolute(lane uint8) func(*lifter) {
	return rearrange(func(l *lifter, x vector) vector {
		return l.mapLanes(x, 64, func(quarter ir.Value, _ int) ir.Value {
			return l.Packed(bv.MaxS, lane, quarter, l.Packed(bv.Sub, lane, l.Const(64, 0), quarter))
		})
	})
}

// An extension widens a value.
type extension func(l *lifter, x ir.Value, width uint8) ir.Value

func multiplyLowHalves(extend extension) func(*lifter) {
	return eachQuarter(func(l *lifter, x, y ir.Value) ir.Value {
		return l.Mul(extend(l, l.Low(x, 32), 64), extend(l, l.Low(y, 32), 64))
	})
}

func (l *lifter) pmulhrsw(x, y ir.Value) ir.Value {
	return l.Extract(l.Offset(l.Mul(l.SExt(x, 32), l.SExt(y, 32)), 1<<14), 15, 16)
}

func (l *lifter) pmaddwd(x, y ir.Value) ir.Value {
	product := func(low uint8) ir.Value {
		return l.Mul(l.SExt(l.Extract(x, low, 16), 32), l.SExt(l.Extract(y, low, 16), 32))
	}
	return l.Add(product(0), product(16))
}

func (l *lifter) psadbw(x, y ir.Value) ir.Value {
	distances := l.Sub(l.Packed(bv.MaxU, 8, x, y), l.Packed(bv.MinU, 8, x, y))
	sum := l.Const(16, 0)
	for _, distance := range l.lanes(vector{distances}, 8) {
		sum = l.Add(sum, l.ZExt(distance, 16))
	}
	return l.ZExt(sum, 64)
}

func (l *lifter) shiftVector(op bv.Op, lane uint8) {
	first := l.firstSource()
	x, count := l.readVector(first), l.Const(64, l.immediate()&0xff)
	if _, immediate := l.inst.Args[first+1].(x86asm.Imm); !immediate {
		count = l.readVector(first + 1)[0]
	}
	for i := range x {
		x[i] = l.shiftLanes(op, lane, x[i], count)
	}
	l.writeVector(x)
}

// shiftLanes shifts every lane of x by the same 64-bit count.
func (l *lifter) shiftLanes(op bv.Op, lane uint8, x, count ir.Value) ir.Value {
	if lane == 64 {
		return l.Binary(op, x, count)
	}
	if constant, ok := l.Constant(count); ok && op != bv.AShr {
		return l.And(l.Binary(op, x, count), l.splat(lane, bv.Binary(op, lane, bv.Mask(lane), constant)))
	}
	return l.Packed(op, lane, x, l.broadcast(lane, l.Binary(bv.MinU, count, l.Const(64, uint64(lane)))))
}
