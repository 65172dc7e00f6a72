package lift

import (
	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
)

// Places in MXCSR.
const (
	mxcsrDenormalsAreZero = 6
	mxcsrMasksPosition    = 7
	mxcsrRoundingPosition = 13
	mxcsrFlushToZero      = 15

	exceptionBits = 6
)

// floatState is what the translation of a block knows of the floating-point mode and exceptions.
type floatState struct {
	modeUsed    ir.FloatMode // the parts that the block relies on
	modeChanged bool         // by some instruction so far
	readsMode   bool         // this instruction does

	raised    ir.Value // the exceptions of this instruction,
	hasRaised bool     // if it can have any
}

// modeBits returns a control register, as a constant if the block is for one mode. Only the bits of part count.
func (l *lifter) modeBits(part ir.FloatMode, slot ir.Reg, constant uint64) ir.Value {
	l.modeUsed |= part | ir.AnyFloatMode
	l.readsMode = true
	if l.opts.FloatMode&ir.AnyFloatMode != 0 {
		return l.Low(l.Get(slot), 16)
	}
	return l.Const(16, constant)
}

func (l *lifter) sseMode() ir.Value {
	return l.modeBits(ir.SSEMode, ir.MXCSR, l.opts.FloatMode.MXCSR())
}

func (l *lifter) sseUnmasked() ir.Value {
	return l.ZExt(l.Not(l.Extract(l.sseMode(), mxcsrMasksPosition, exceptionBits)), 8)
}

func (l *lifter) isNever(bit ir.Value) bool {
	value, constant := l.Constant(bit)
	return constant && value == 0
}

func (l *lifter) hasAny(exceptions ir.Value, which uint64) ir.Value {
	return l.Not(l.IsZero(l.And(exceptions, l.Like(exceptions, which))))
}

func (l *lifter) exceptionsIf(cond ir.Value, exceptions uint64) ir.Value {
	return l.Select(cond, l.Const(8, exceptions), l.Const(8, 0))
}

// raise adds to the exceptions of the instruction.
func (l *lifter) raise(exceptions ir.Value) {
	if l.hasRaised {
		exceptions = l.Or(l.raised, exceptions)
	}
	l.raised, l.hasRaised = exceptions, true
}

func (l *lifter) accrue(slot ir.Reg, exceptions ir.Value) {
	if !l.isNever(exceptions) {
		l.Put(slot, l.Or(l.Get(slot), l.ZExt(exceptions, 64)))
	}
}

// exceptionFlags returns the six flags of a unit, given its slot of raised exceptions.
func (l *lifter) exceptionFlags(raised ir.Reg) ir.Value {
	flags := l.Get(raised.Flags())
	earlier := l.varyIf(l.hasAny(flags, ir.FlagsLost), ir.ManyExceptions, l.Low(flags, exceptionBits), fp.AllExceptions)
	return l.Or(earlier, l.Low(l.Get(raised), exceptionBits))
}

func (l *lifter) setExceptionFlags(raised ir.Reg, flags ir.Value) {
	l.Put(raised.Flags(), l.Low(flags, exceptionBits))
	l.Put(raised, l.Const(64, 0))
}

// zeroIf returns a zero of x's sign if the bit cond is set, and else x.
func (l *lifter) zeroIf(cond, x ir.Value) ir.Value {
	return l.Select(cond, l.And(x, l.Like(x, 1<<(l.Width(x)-1))), x)
}

func (l *lifter) isBelowNormal(f fp.Format, x ir.Value) ir.Value {
	return l.Ult(l.Low(x, f.Width-1), l.Const(f.Width-1, 1<<f.Fraction))
}

// sseOperands applies denormals-are-zero.
func (l *lifter) sseOperands(from fp.Format, args []ir.Value) []ir.Value {
	if from.IsInteger() || from == fp.Half {
		return args
	}
	enabled, operands := l.Bit(l.sseMode(), mxcsrDenormalsAreZero), make([]ir.Value, len(args))
	for i, x := range args {
		if operands[i] = x; l.Width(x) == from.Width && !l.isNever(enabled) {
			operands[i] = l.zeroIf(l.And(enabled, l.isBelowNormal(from, x)), x)
		}
	}
	return operands
}

// sseCall applies a function to one lane as MXCSR says, and raises its exceptions.
func (l *lifter) sseCall(f fp.Func, args ...ir.Value) ir.Value {
	if !f.Raises() {
		return l.varyEstimate(l.Call(f, args...))
	}
	m := f.Meaning()
	args = l.sseOperands(m.From, args)
	result, raised := l.Call(f, args...), l.Call(f.Exceptions(), args...)
	if m.Op == fp.OpRound && l.immediateBit(3) {
		raised = l.And(raised, l.Const(8, ^uint64(fp.Inexact)))
	}
	unmasked := l.sseUnmasked()
	flushes := l.And(l.Bit(l.sseMode(), mxcsrFlushToZero), l.Not(l.hasAny(unmasked, fp.Underflow)))
	if mayUnderflow(m) && m.To != fp.Half && !l.isNever(flushes) {
		isTiny := l.hasAny(raised, fp.Tiny)
		result = l.zeroIf(l.And(flushes, l.roundsToTiny(m, result, isTiny)), result)
		raised = l.Or(raised, l.exceptionsIf(l.And(flushes, isTiny), fp.Underflow|fp.Inexact))
	}
	l.raise(l.withUnmaskedRange(raised, unmasked))
	return result
}

func mayUnderflow(m fp.Meaning) bool {
	return m.Op <= fp.OpDiv || m.Op == fp.OpMulAdd || m.Op == fp.OpConvert && !m.To.IsInteger() && m.From.Fraction > m.To.Fraction
}

// roundsToTiny tells from the result alone, where it can, which is easier on the solver.
// A result that is tiny may have been rounded up to the least normal number, unless it is a sum.
func (l *lifter) roundsToTiny(m fp.Meaning, result, isTiny ir.Value) ir.Value {
	below := l.isBelowNormal(m.To, result)
	if m.Op <= fp.OpSub {
		return below
	}
	return l.Or(below, l.And(l.Eq(l.Low(result, m.To.Width-1), l.Const(m.To.Width-1, 1<<m.To.Fraction)), isTiny))
}

// withUnmaskedRange corrects exceptions for an unmasked underflow, which even an
// exact result raises, and for an unmasked overflow. Neither is inexact in itself.
func (l *lifter) withUnmaskedRange(raised, unmasked ir.Value) ir.Value {
	if l.isNever(l.And(unmasked, l.Const(8, fp.Overflow|fp.Underflow))) {
		return raised
	}
	raised = l.Or(raised, l.And(unmasked, l.exceptionsIf(l.hasAny(raised, fp.Tiny), fp.Underflow)))
	isOutOfRange := l.hasAny(l.And(raised, unmasked), fp.Overflow|fp.Underflow)
	return l.And(raised, l.Not(l.exceptionsIf(l.andNot(l.hasAny(raised, fp.Rounded), isOutOfRange), fp.Inexact)))
}

// compareLanes returns the relation of two floats. A signalling comparison takes any NaN for invalid.
func (l *lifter) compareLanes(compare fp.Func, signalling bool, x, y ir.Value) ir.Value {
	relation := l.sseCall(compare, x, y)
	if signalling {
		l.raiseIfUnordered(relation)
	}
	return relation
}

func (l *lifter) raiseIfUnordered(relation ir.Value) {
	l.raise(l.ZExt(l.Bit(relation, parity.position()), 8))
}

// operandExceptionsFirst leaves out the exceptions of results if one of the operands' is unmasked.
func (l *lifter) operandExceptionsFirst(raised, unmasked ir.Value) (remaining, stops ir.Value) {
	stops = l.hasAny(l.And(raised, unmasked), fp.OperandExceptions)
	return l.Select(stops, l.And(raised, l.Const(8, fp.OperandExceptions)), raised), stops
}

// signalSSE traps on the exceptions of all lanes, or else sets their flags. It precedes any store.
func (l *lifter) signalSSE() {
	if !l.hasRaised {
		return
	}
	l.hasRaised = false
	unmasked := l.sseUnmasked()
	atTrap, _ := l.operandExceptionsFirst(l.raised, unmasked)
	traps := l.Not(l.IsZero(l.And(l.raised, unmasked)))
	if isDotProduct(&l.inst) { // it stops between its steps
		atTrap = l.varyIf(traps, ir.ExceptionDetail, atTrap, fp.AllExceptions)
	}
	l.TrapSIMD(traps, atTrap)
	l.accrue(ir.SSERaised, l.raised)
}
