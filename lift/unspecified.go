package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/x86"
)

// Where processors may answer differently, the lifted meaning is one answer, changed by an unspecified value.

// unspecifiedIf returns zero, which stands for any of some bits if the bit cond is set.
func (l *lifter) unspecifiedIf(cond ir.Value, v ir.Variation, width uint8, bits uint64) ir.Value {
	return l.Unspecified(v, l.Select(cond, l.Const(width, bits), l.Const(width, 0)))
}

// varyIf returns x, in which some bits may be different if the bit cond is set.
func (l *lifter) varyIf(cond ir.Value, v ir.Variation, x ir.Value, bits uint64) ir.Value {
	return l.Xor(x, l.unspecifiedIf(cond, v, l.Width(x), bits))
}

func (l *lifter) vary(v ir.Variation, x ir.Value, bits uint64) ir.Value {
	return l.varyIf(l.Const(1, 1), v, x, bits)
}

func (l *lifter) varyExtendedIf(cond ir.Value, v ir.Variation, x extended) extended {
	return extended{l.varyIf(cond, v, x.significand, ^uint64(0)), l.varyIf(cond, v, x.exponent, ^uint64(0))}
}

// mayGoOtherwiseIf says that if the bit cond is set, a processor may do what has no translation.
func (l *lifter) mayGoOtherwiseIf(cond ir.Value, v ir.Variation) {
	l.Trap(l.Unspecified(v, cond), ir.FaultUnmodelled)
}

// undefinedFlags returns those in which processors differ after an instruction.
func (l *lifter) undefinedFlags() flagSet {
	switch l.inst.Op {
	case x86asm.AND, x86asm.OR, x86asm.XOR, x86asm.TEST:
		return adjust
	case x86asm.MUL, x86asm.IMUL:
		return allFlags &^ (carry | overflow)
	case x86asm.DIV, x86asm.IDIV:
		return allFlags
	case x86asm.BSF, x86asm.BSR:
		return allFlags &^ zero
	case x86asm.BT, x86asm.BTS, x86asm.BTR, x86asm.BTC, x86asm.TZCNT, x86asm.LZCNT:
		return allFlags &^ (carry | zero)
	case x86asm.BEXTR:
		return adjust | parity | sign
	case x86asm.ANDN, x86asm.BZHI, x86asm.BLSI, x86asm.BLSR, x86asm.BLSMSK:
		return adjust | parity
	}
	if l.meaning.mayKeepFlags != nil && !l.meaning.isString {
		return l.undefinedByShift()
	}
	return 0
}

// undefinedByShift takes a count in a register to be a large one. Every processor clears OF after sar.
func (l *lifter) undefinedByShift() flagSet {
	count, isImmediate := shiftOperand(&l.inst).(x86asm.Imm)
	width, undefined := l.width(0), adjust
	if count &= x86asm.Imm(countMask(width == 64)); !isImmediate {
		count = 31
	}
	if count != 1 && l.inst.Op != x86asm.SAR {
		undefined |= overflow
	}
	if l.meaning.writes == allFlags && l.inst.Op != x86asm.SAR && count >= x86asm.Imm(width) {
		undefined |= carry
	}
	return undefined & l.meaning.writes
}

// varyUndefinedFlags runs before an instruction that reads flags. They vary only
// then, since most of those that count as live are never read.
func (l *lifter) varyUndefinedFlags() {
	if l.meaning.reads == 0 {
		return
	}
	old := *l.currentFlags()
	varied := old.undefined & l.meaning.reads
	if varied == 0 {
		return
	}
	change := l.Unspecified(ir.UndefinedFlag, l.Const(16, uint64(varied)))
	l.flags = flagState{kind: flagsSeparate, undefined: old.undefined &^ varied}
	for f := range allFlags.each {
		if l.flags.separate[f.position()] = l.flagOf(&old, f); f&varied != 0 {
			l.flags.separate[f.position()] = l.Xor(l.flagOf(&old, f), l.Bit(change, f.position()))
		}
	}
}

func (l *lifter) isNormal(f fp.Format, x ir.Value) ir.Value {
	return l.andNot(l.isBelowNormal(f, x), l.Ult(l.Low(x, f.Width-1), l.Const(f.Width-1, f.Infinity())))
}

// varyEstimate allows for the relative error of 1.5 * 2**-12, which is under 2**13 units in the last place.
func (l *lifter) varyEstimate(x ir.Value) ir.Value {
	const errorBits = 14
	return l.Add(x, l.SExt(l.unspecifiedIf(l.isNormal(fp.Single, x), ir.Estimate, errorBits, bv.Mask(errorBits)), 32))
}

// varyDotProduct allows for any order of the sums, which decides what NaN survives.
func (l *lifter) varyDotProduct(f fp.Format, x ir.Value) ir.Value {
	isNaN := l.Ult(l.Const(f.Width-1, f.Infinity()), l.Low(x, f.Width-1))
	return l.varyIf(isNaN, ir.ChoiceOfNaN, x, f.Sign()|bv.Mask(f.Fraction-1))
}

func isDotProduct(inst *x86.Inst) bool {
	return inst.Op == x86asm.DPPS || inst.Op == x86asm.DPPD || inst.Op == x86asm.VDPPS || inst.Op == x86asm.VDPPD
}

// varyTranscendental allows for the error of an x87 function of x, and for what it gives beyond its domain.
func (l *lifter) varyTranscendental(f fp.Func, x, result extended) extended {
	const errorBits = 3
	is := l.classify(result)
	isRounded := l.andNot(is.special, l.Not(l.IsZero(result.significand)))
	// Only some processors notice that the logarithm of a power of two, say, is exact.
	l.raised = l.varyIf(l.And(isRounded, l.classify(x).noFraction), ir.Transcendental, l.raised, fp.Inexact|fp.Underflow)

	change := l.SExt(l.unspecifiedIf(isRounded, ir.Transcendental, errorBits, bv.Mask(errorBits)), 64)
	fraction := l.Add(l.ZExt(l.Low(result.significand, 63), 64), change)
	carried := l.Select(l.Bit(fraction, 63), l.Or(l.Low(l.signFill(change), 16), l.Const(16, 1)), l.Const(16, 0))
	result = extended{l.Insert(result.significand, 0, l.Low(fraction, 63)), l.Add(result.exponent, carried)}

	bound, isBounded := map[fp.Func]extended{
		fp.Exp2m1: l.extendedConst(integerBit, extendedBias), fp.Log2p1: l.extendedConst(0x95f619980c4336f8, extendedBias-2), // 1 - sqrt(1/2)
	}[f]
	if !isBounded {
		return result
	}
	magnitudes := l.Concat(l.ZExt(l.Low(x.exponent, 15), 16), bound.exponent)
	if f == fp.Log2p1 { // sqrt(2) - 1 is the bound above
		bound.significand = l.Select(l.Bit(x.exponent, 15), bound.significand, l.Const(64, 0xd413cccfe7799212))
	}
	isBeyond := l.Eq(l.Call(fp.Compare80, x.significand, bound.significand, magnitudes), l.Const(8, fp.Greater))
	return l.varyExtendedIf(l.andNot(l.classify(x).special, isBeyond), ir.UndefinedResult, result)
}

// savedST returns st(i) as it is saved. An empty register holds on a processor what it last did.
func (l *lifter) savedST(i int) extended {
	return l.varyExtendedIf(l.Not(l.stFull(i)), ir.X87Residue, l.rawST(i))
}

// x87Residue returns zero for the x87's last opcode or addresses, which are not kept.
func (l *lifter) x87Residue(width uint8, bits uint64) ir.Value {
	return l.Unspecified(ir.X87Residue, l.Const(width, bits))
}

// componentsInUse returns the bits of xsave's header. One whose registers are as a program finds them may be clear.
func (l *lifter) componentsInUse(requested ir.Value) ir.Value {
	x87 := l.Or(l.Xor(l.Get(ir.X87Control), l.Const(64, ir.InitialX87Control)), l.Get(ir.X87Tags))
	x87 = l.Or(x87, l.ZExt(l.Or(l.x87Status(), l.ZExt(l.exceptionFlags(ir.X87Raised), 16)), 64))
	sse, avx := l.Const(64, 0), l.Const(64, 0)
	for i := range savedWords - savedXMM {
		sse, avx = l.Or(sse, l.Get(ir.Vector(i/2, i%2))), l.Or(avx, l.Get(upperSlot(i)))
	}
	sse = l.Or(sse, l.ZExt(l.Xor(l.mxcsr(), l.Const(32, ir.InitialMXCSR)), 64))
	initial := l.Concat(l.IsZero(avx), l.Concat(l.IsZero(sse), l.IsZero(x87)))
	return l.Xor(requested, l.ZExt(l.Unspecified(ir.ComponentsInUse, l.And(initial, l.Low(requested, numComponents))), 64))
}
