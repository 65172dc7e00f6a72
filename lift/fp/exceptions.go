package fp

import (
	"github.com/binexec/binexec/lift/bv"
)

// The exceptions, at their places in MXCSR and the x87 status word. Underflow and
// Inexact are as they are raised while underflow and overflow are masked.
const (
	Invalid = 1 << iota
	Denormal
	DivideByZero
	Overflow
	Underflow
	Inexact
	// Tiny says that a result is below the normal range after rounding, even if it is exact.
	Tiny
	// Rounded says that a result beyond the normal range would be inexact even with an unbounded exponent.
	Rounded

	AllExceptions = Tiny - 1
	// OperandExceptions are found before a result is computed.
	OperandExceptions = Invalid | Denormal | DivideByZero
)

const exceptionsWidth = 8

// Exceptions returns the function that tells, from the same operands, which exceptions f raises.
// A comparison counts as quiet.
func (f Func) Exceptions() Func { return f.Part(Main) + endOfFuncs }

// Operation undoes Exceptions, and leaves any other function as it is.
func (f Func) Operation() Func { return f % endOfFuncs }

// Raises reports whether f has a function of its exceptions.
func (f Func) Raises() bool { return funcs[f.Exceptions()].eval != nil }

// SignalsOnDenormals reports whether a denormal operand is an exception.
func (m Meaning) SignalsOnDenormals() bool {
	switch m.Op {
	case OpConvert:
		return !m.To.IsInteger() && m.From != Half && m.From != Extended
	case OpRound:
		return m.From == Extended
	}
	return true
}

// operandTraits sums up the operands of an operation.
type operandTraits struct{ nan, signalling, denormal bool }

func (t *operandTraits) note(f Format, x number) number {
	t.nan = t.nan || x.class == notANumber
	t.signalling = t.signalling || x != x.quieted()
	t.denormal = t.denormal || x.class == finite && !f.IsInteger() && x.exponent < 1-f.Bias()
	return x
}

func (t *operandTraits) noteExtended(significand, signAndExponent uint64) number {
	x, supported := decodeExtended(significand, signAndExponent)
	t.signalling = t.signalling || !supported
	t.denormal = t.denormal || signAndExponent&extendedSpecial == 0 && significand != 0
	return t.note(Extended, x)
}

// operandExceptions returns those that outrank all others, and whether the operation goes on to round its result.
func (m Meaning) operandExceptions(t operandTraits, x, y, result number) (raised uint64, rounds bool) {
	switch {
	case t.signalling, t.nan && (m.Op == OpMin || m.Op == OpMax || m.Op == OpConvert && m.To.IsInteger()):
		return Invalid, false
	case t.nan:
		return 0, false
	case result.class == notANumber:
		return Invalid, false
	case result.class == infinite && x.class != infinite && y.class != infinite:
		return DivideByZero, false
	case t.denormal && m.SignalsOnDenormals():
		return Denormal, true
	}
	return 0, true
}

// roundingExceptions returns what round raises.
func (x number) roundingExceptions(precision, bias int, mode Rounding) uint64 {
	if x.class != finite {
		return 0
	}
	unused, biased := 64-precision, x.exponent+bias
	unbounded := x.significand.shiftRightSticky(unused)
	isRounded := bv.Bool(unbounded.low != 0)
	carries := unbounded.high == bv.Mask(uint8(precision)) && roundsAway(x.negative, unbounded.high, unbounded.low, mode)
	switch rounded := biased + int(bv.Bool(carries)); {
	case rounded > 2*bias:
		return Overflow | Inexact | isRounded*Rounded
	case rounded >= 1:
		return isRounded * Inexact
	case x.significand.shiftRightSticky(unused+1-biased).low != 0:
		return Tiny | Underflow | Inexact | isRounded*Rounded
	}
	return Tiny
}

func (x number) fractionExceptions() uint64 {
	return Inexact * bv.Bool(x.class == finite && x.exponent < 63 && x.significand.shiftRightSticky(63-x.exponent).low != 0)
}

// integerExceptions returns what integer raises.
func (x number) integerExceptions(width uint8, mode Rounding) uint64 {
	whole := x.whole(mode)
	isLeast := whole == number{finite, true, int(width - 1), uint128{high: topBit}}
	if whole.class == infinite || whole.class == finite && whole.exponent >= int(width-1) && !isLeast {
		return Invalid
	}
	return x.fractionExceptions()
}

// exceptions returns all that an operation raises, given its result before rounding.
// One of a single operand has it as both x and y.
func (m Meaning) exceptions(t operandTraits, x, y, result number, precision int, mode Rounding) uint64 {
	raised, rounds := m.operandExceptions(t, x, y, result)
	switch {
	case !rounds, m.Op == OpCompare, m.Op == OpMin, m.Op == OpMax:
		return raised
	case m.Op == OpRound:
		return raised | x.fractionExceptions()
	case m.To.IsInteger():
		return raised | x.integerExceptions(m.To.Width, mode)
	}
	return raised | result.roundingExceptions(precision, m.To.Bias(), mode)
}

// addExceptions adds the function of exceptions for each function that has none yet.
func (t *table) addExceptions() {
	for f, d := range t[:endOfFuncs] {
		isEstimate := d.Op == OpReciprocal || d.Op == OpReciprocalSqrt
		if d.eval == nil || d.Part != Main || isEstimate || Func(f) == Int64To80 {
			continue
		}
		t[Func(f)+endOfFuncs] = definition{
			Meaning: Meaning{Op: OpExceptions, From: d.From, To: integer(exceptionsWidth)},
			name:    d.name + ".exceptions", operands: d.operands, width: exceptionsWidth,
			eval: d.exceptionsFunc(), evalAll: d.evalAll,
		}
	}
}

func (d definition) exceptionsFunc() func([4]uint64) uint64 {
	switch {
	case d.evalAll != nil:
		return func(args [4]uint64) uint64 { return d.evalAll(args).exceptions }
	case d.From == Extended:
		return d.extendedExceptions
	case d.Op > OpCompare || d.Op == OpSqrt:
		return d.sseExceptions
	}
	f := d.From
	least, limit := d.Moderate()
	isModerate := func(x uint64) bool { return x&^f.Sign()-least < limit-least || x&^f.Sign() == 0 }
	return func(args [4]uint64) uint64 {
		x, y := args[0], args[1]
		if !isModerate(x) || !isModerate(y) || d.Op == OpDiv && y&^f.Sign() == 0 {
			return d.sseExceptions(args)
		}
		return Inexact * bv.Bool(d.Op <= OpDiv && !f.isExact(d.Op, f.value(x), f.value(y)))
	}
}

func (d *definition) sseExceptions(args [4]uint64) uint64 {
	var traits operandTraits
	var operands [3]number
	var control uint64
	count := 0
	for i, width := range d.operands {
		if width < 8 {
			control = args[i]
		} else {
			operands[i], count = traits.note(d.From, d.From.decode(args[i])), count+1
		}
	}
	x, y, mode := operands[0], operands[min(1, count-1)], Rounding(control&3)
	result := x
	switch {
	case traits.nan:
	case d.Op <= OpDiv:
		result = d.Op.exact(x, y, mode)
	case d.Op == OpSqrt:
		result = squareRoot(x)
	case d.Op == OpMulAdd:
		if result = fusedSum(x, y, operands[2], control); operands[2].class == infinite {
			y = operands[2] // an infinite result is then no pole
		}
	}
	return d.exceptions(traits, x, y, result, int(d.To.Fraction)+1, mode)
}

// extendedExceptions serves the comparison, and the conversions to other formats.
func (d *definition) extendedExceptions(args [4]uint64) uint64 {
	var traits operandTraits
	if d.Op == OpCompare {
		x, y := traits.noteExtended(args[0], args[2]>>16), traits.noteExtended(args[1], args[2])
		return d.exceptions(traits, x, y, x, 0, ToNearest)
	}
	x := traits.noteExtended(args[0], args[1])
	return d.exceptions(traits, x, x, x, int(d.To.Fraction)+1, Rounding(args[2]))
}
