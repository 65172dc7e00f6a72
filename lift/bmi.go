package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/x86"
)

// addBitManipulation adds BMI1, BMI2 and ADX.
func (t *table) addBitManipulation() {
	t.flagged(func(l *lifter) { l.writeLogical(l.andNot(l.read(1), l.read(2))) }, x86asm.ANDN)
	t.flagged((*lifter).bextr, x86asm.BEXTR)
	t.flagged((*lifter).bzhi, x86asm.BZHI)
	t.flagged((*lifter).blsi, x86asm.BLSI)
	t.flagged(func(l *lifter) { l.withPredecessor(bv.And) }, x86asm.BLSR)
	t.flagged(func(l *lifter) { l.withPredecessor(bv.Xor) }, x86asm.BLSMSK)
	t.plain((*lifter).mulx, x86asm.MULX)
	t.plain((*lifter).pdep, x86asm.PDEP)
	t.plain((*lifter).pext, x86asm.PEXT)
	t.plain(func(l *lifter) { l.write(0, l.rotateLeft(l.read(1), -int(l.immediate()))) }, x86asm.RORX)
	for op, shift := range map[x86asm.Op]bv.Op{x86asm.SHLX: bv.Shl, x86asm.SHRX: bv.LShr, x86asm.SARX: bv.AShr} {
		t.plain(func(l *lifter) { l.write(0, l.Binary(shift, l.read(1), l.shiftCount(2))) }, op)
	}
	for op, f := range map[x86asm.Op]flagSet{x86.ADCX: carry, x86.ADOX: overflow} {
		t.add(meaning{lift: func(l *lifter) { l.addThrough(f) }, reads: f, writes: f}, op)
	}
}

// rotateLeft rotates x, whose width is a power of two, by a count of either sign.
func (l *lifter) rotateLeft(x ir.Value, count int) ir.Value {
	return l.Binary(bv.RotL, x, l.Like(x, uint64(count)%uint64(l.Width(x))))
}

func (l *lifter) writeLogical(result ir.Value) {
	l.write(0, l.apply(flagState{kind: flagsLogic, a: result}))
}

func (l *lifter) writeWithCarry(result, carryOut ir.Value) {
	l.write(0, result)
	l.setEachFlag(func(f flagSet) ir.Value {
		if f == carry {
			return carryOut
		}
		return l.resultFlag(result, f&^parity)
	})
}

// lowOnes returns a value with its count lowest bits set, or all of them.
func (l *lifter) lowOnes(width uint8, count ir.Value) ir.Value {
	return l.Not(l.Shl(l.Const(width, bv.Mask(width)), l.Resize(count, width)))
}

func (l *lifter) bextr() {
	x, control, width := l.read(1), l.read(2), l.width(0)
	l.writeLogical(l.And(l.LShr(x, l.ZExt(l.Low(control, 8), width)), l.lowOnes(width, l.Extract(control, 8, 8))))
}

func (l *lifter) bzhi() {
	x, count, width := l.read(1), l.Low(l.read(2), 8), l.width(0)
	l.writeWithCarry(l.And(x, l.lowOnes(width, count)), l.Ult(l.Const(8, uint64(width)-1), count))
}

func (l *lifter) blsi() {
	x := l.read(1)
	l.writeWithCarry(l.And(x, l.Neg(x)), l.Not(l.IsZero(x)))
}

// withPredecessor lifts blsr and blsmsk.
func (l *lifter) withPredecessor(op bv.Op) {
	x := l.read(1)
	l.writeWithCarry(l.Binary(op, x, l.Offset(x, -1)), l.IsZero(x))
}

func (l *lifter) mulx() {
	x, y := l.get(lowPart(ir.RDX, l.width(0))), l.read(2)
	l.write(1, l.Mul(x, y))
	l.write(0, l.Binary(bv.MulHighU, x, y))
}

// pdep and pext choose on each bit of the mask, so a concrete mask leaves only moves of bits.
func (l *lifter) pdep() {
	rest, mask := l.read(1), l.read(2)
	result := make([]ir.Value, l.Width(mask))
	for i := range result {
		chosen := l.Bit(mask, uint8(i))
		result[i] = l.And(chosen, l.Bit(rest, 0))
		rest = l.Select(chosen, l.LShr(rest, l.Like(rest, 1)), rest)
	}
	l.write(0, l.concatAll(result))
}

func (l *lifter) pext() {
	x, mask, width := l.read(1), l.read(2), l.width(0)
	result := l.Const(width, 0)
	for i := width; i > 0; i-- {
		result = l.Select(l.Bit(mask, i-1), l.Concat(l.Low(result, width-1), l.Bit(x, i-1)), result)
	}
	l.write(0, result)
}

// addThrough adds with one flag as the carry, in and out.
func (l *lifter) addThrough(f flagSet) {
	sum := flagState{kind: flagsAdc, a: l.read(0), b: l.read(1), c: l.flag(f)}
	l.write(0, l.resultOf(&sum))
	l.setOnly(f, l.carryOf(&sum))
}
