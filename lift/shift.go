package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/x86"
)

type direction bool

const (
	left  direction = false
	right direction = true
)

func (t *table) addShifts() {
	add := func(op x86asm.Op, reads, writes flagSet, lift func(*lifter)) {
		t.add(meaning{lift: lift, reads: reads, writes: writes, mayKeepFlags: countMayBeZero}, op)
	}
	add(x86asm.SHL, 0, allFlags, func(l *lifter) { l.shift(flagsShl) })
	add(x86asm.SHR, 0, allFlags, func(l *lifter) { l.shift(flagsShr) })
	add(x86asm.SAR, 0, allFlags, func(l *lifter) { l.shift(flagsSar) })
	add(x86asm.SHLD, 0, allFlags, func(l *lifter) { l.shiftDouble(left) })
	add(x86asm.SHRD, 0, allFlags, func(l *lifter) { l.shiftDouble(right) })
	add(x86asm.ROL, 0, carry|overflow, func(l *lifter) { l.rotate(left) })
	add(x86asm.ROR, 0, carry|overflow, func(l *lifter) { l.rotate(right) })
	add(x86asm.RCL, carry, carry|overflow, func(l *lifter) { l.rotateWithCarry(left) })
	add(x86asm.RCR, carry, carry|overflow, func(l *lifter) { l.rotateWithCarry(right) })
}

func countMask(is64Bit bool) uint64 { return 31 | bv.Bool(is64Bit)<<5 }

func shiftOperand(inst *x86.Inst) x86asm.Arg {
	if inst.Args[2] != nil {
		return inst.Args[2]
	}
	return inst.Args[1]
}

func countMayBeZero(inst *x86.Inst) bool {
	reg, _ := inst.Args[0].(x86asm.Reg)
	count, _ := shiftOperand(inst).(x86asm.Imm)
	return uint64(count)&countMask(reg >= x86asm.RAX || inst.MemBytes == 8) == 0
}

// shiftCount returns a count, masked, and as wide as the first operand.
func (l *lifter) shiftCount(operand int) ir.Value {
	width := l.width(0)
	return l.ZExt(l.And(l.Low(l.read(operand), 8), l.Const(8, countMask(width == 64))), width)
}

func (l *lifter) shiftToward(d direction, x, count ir.Value) ir.Value {
	if d == left {
		return l.Shl(x, count)
	}
	return l.LShr(x, count)
}

// lastBitOut returns the bit that a shift of x by a count other than zero leaves in the carry flag.
func (l *lifter) lastBitOut(d direction, x, count ir.Value) ir.Value {
	if d == left {
		return l.carryOf(&flagState{kind: flagsShl, a: x, b: count})
	}
	return l.carryOf(&flagState{kind: flagsShr, a: x, b: count})
}

func (l *lifter) shift(kind flagKind) {
	s := flagState{kind: kind, a: l.read(0), b: l.shiftCount(1)}
	l.setFlagsUnless(l.IsZero(s.b), s)
	l.write(0, l.resultOf(&s))
}

// finishShift writes the result of moving the bits of x, and the flags unless count is zero.
func (l *lifter) finishShift(x, count, result, carryOut ir.Value) {
	l.setEachFlagUnless(l.IsZero(count), func(f flagSet) ir.Value {
		switch f {
		case carry:
			return carryOut
		case overflow:
			return l.IsNegative(l.Xor(x, result))
		}
		return l.resultFlag(result, f)
	})
	l.write(0, result)
}

func (l *lifter) shiftDouble(d direction) {
	x, fill, count := l.read(0), l.read(1), l.shiftCount(2)
	rest := l.Sub(l.Like(x, uint64(l.Width(x))), count)
	result := l.Or(l.shiftToward(d, x, count), l.shiftToward(!d, fill, rest))
	if l.Width(x) == 16 {
		result = l.varyIf(l.Ult(l.Const(16, 16), count), ir.UndefinedResult, result, bv.Mask(16))
	}
	l.finishShift(x, count, result, l.lastBitOut(d, x, count))
}

func (l *lifter) rotate(d direction) {
	x, count := l.read(0), l.shiftCount(1)
	leftward, carryBit := count, uint8(0)
	if d == right {
		leftward, carryBit = l.Neg(count), l.Width(x)-1
	}
	if constant, ok := l.Constant(leftward); ok {
		leftward = l.Like(x, constant%uint64(l.Width(x)))
	}
	result := l.Binary(bv.RotL, x, leftward)
	l.finishShift(x, count, result, l.Bit(result, carryBit))
}

func (l *lifter) rotateWithCarry(d direction) {
	x, count, carryIn := l.read(0), l.shiftCount(1), l.flag(carry)
	width := l.Width(x)
	period := l.Const(width, uint64(width)+1)
	steps := count
	if width < 32 {
		steps = l.Binary(bv.URem, count, period)
	}
	entering := l.ZExt(carryIn, width)
	if d == right {
		entering = l.Shl(entering, l.Const(width, uint64(width)-1))
	}
	result := l.Or(l.shiftToward(d, x, steps), l.shiftToward(!d, x, l.Sub(period, steps)))
	result = l.Or(result, l.shiftToward(d, entering, l.Offset(steps, -1)))
	l.finishShift(x, count, result, l.Select(l.IsZero(steps), carryIn, l.lastBitOut(d, x, steps)))
}
