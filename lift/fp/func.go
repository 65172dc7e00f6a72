// Package fp holds the floating-point functions that the IR calls: pure
// functions from bit patterns to a bit pattern, exact to the processor.
//
// Results are those of masked exceptions, with no flushing of denormal numbers.
// The exceptions of an operation are a function of their own, from which the
// lifter derives flags, traps and flushing.
package fp

// A Func names a function of up to four operands, each at most 64 bits wide.
type Func uint16

// The functions of SSE and AVX. A number in a name is the size of a float,
// unless "Int" precedes it. An operand called mode is a two-bit Rounding.
const (
	_ Func = iota

	Add32 // (x, y, mode)
	Add64
	Sub32
	Sub64
	Mul32
	Mul64
	Div32
	Div64
	Sqrt32 // (x, mode)
	Sqrt64
	Min32 // (x, y): y unless x is less
	Min64
	Max32 // (x, y): y unless x is greater
	Max64
	Compare32 // (x, y): one of the relations, eight bits wide
	Compare64

	Widen32   // (x): to 64 bits
	Narrow64  // (x, mode): to 32 bits
	Int64To32 // (x, mode)
	Int64To64
	Int32From32 // (x, mode): the least integer if the result does not fit
	Int32From64
	Int64From32
	Int64From64

	MulAdd32 // (a, b, c, mode | NegateProduct | NegateAddend, in four bits): a*b + c, rounded once
	MulAdd64
	Round32 // (x, mode): to an integer value
	Round64
	HalfToSingle // (x)
	SingleToHalf // (x, mode)
	// Processors differ in the low 12 bits of these two; here those bits are right.
	Reciprocal32 // (x)
	ReciprocalSqrt32
)

// The functions of the x87. An extended operand x is (significand, sign and
// exponent); two are (x's significand, y's, x's sign and exponent above y's).
// control is bits 8 to 11 of the control word: precision, then rounding mode.
//
// A function with an extended result gives the significand, and its Part method
// leads to the rest.
const (
	Add80 Func = ReciprocalSqrt32 + 1 + iota*Func(numParts) // (x and y, control)
	Sub80
	Mul80
	Div80
	Scale80            // x * 2**y, with y truncated
	Remainder80        // one step of fprem
	RemainderNearest80 // one step of fprem1
	Sqrt80             // (x, control)
	Round80
	Logb80     // the power of two in x
	Mantissa80 // x without it

	// These are correctly rounded but for rare ties; processors are within an ulp of that.
	Exp2m1 // (x, control): 2**x - 1
	Sin    // with the processor's 66 bits of pi, for x below 2**63
	Cos
	Tan
	Log2    // (x and y, control): y * log2(x)
	Log2p1  // y * log2(x + 1)
	Arctan2 // the angle of the point (x, y)

	Extend32 // (x, one bit that makes a NaN quiet)
	Extend64
	Int64To80 // (x)

	Compare80    // (x and y)
	Narrow80To32 // (x, mode)
	Narrow80To64
	Int16From80
	Int32From80
	Int64From80

	endOfFuncs
)

// A Part is one of the results of an x87 operation.
type Part uint8

// The parts.
const (
	Main      Part = iota // the significand, or the only result
	Exponent              // with the sign
	Condition             // of a remainder: C3, C2, C1 and C0, from the top
	numParts
)

// Part returns the function for another result of the same operation.
func (f Func) Part(part Part) Func { return f - Func(f.Meaning().Part) + Func(part) }

// All yields every function.
func All(yield func(Func) bool) {
	for f := range Func(len(funcs)) {
		if funcs[f].eval != nil && !yield(f) {
			return
		}
	}
}

// The bits above the rounding mode in the last operand of MulAdd32 and MulAdd64.
const (
	NegateProduct = 4
	NegateAddend  = 8
)

// The relations between two floats, as comisd leaves them in RFLAGS.
const (
	Greater   = 0x00
	Less      = 0x01
	Equal     = 0x40
	Unordered = 0x45
)

// A Rounding is a rounding mode, numbered as in MXCSR and the x87 control word.
type Rounding uint8

// The rounding modes.
const (
	ToNearest Rounding = iota
	Down
	Up
	TowardZero
)

// Eval applies f. Operands that f does not take are ignored.
func (f Func) Eval(args [4]uint64) uint64 { return funcs[f].eval(args) }

// Arity returns the number of f's operands.
func (f Func) Arity() int { return len(funcs[f].operands) }

// OperandWidth returns the number of bits in one of f's operands.
func (f Func) OperandWidth(index int) uint8 { return funcs[f].operands[index] }

// Rounds reports whether f's last operand is a rounding mode.
func (f Func) Rounds() bool { return f.OperandWidth(f.Arity()-1) == modeWidth }

// Width returns the number of bits in f's result.
func (f Func) Width() uint8 { return funcs[f].width }

func (f Func) String() string { return funcs[f].name }

// Meaning describes f to code that reasons about it.
func (f Func) Meaning() Meaning { return funcs[f].Meaning }

// A Meaning is an operation with the formats of its operands and its result.
type Meaning struct {
	Op       Op
	From, To Format
	Part     Part
}

// An Op is what a function does, whatever the format.
type Op uint8

// The operations.
const (
	OpAdd Op = iota
	OpSub
	OpMul
	OpDiv
	OpSqrt
	OpMin
	OpMax
	OpCompare
	OpConvert
	OpMulAdd
	OpRound
	OpReciprocal
	OpReciprocalSqrt
	OpScale
	OpRemainder
	OpRemainderNearest
	OpLogb
	OpMantissa
	OpTranscendental
	OpExceptions // of the function that Operation returns
)

// Gap returns roughly how many floats lie between the operands of a comparison.
// It is exact if they are few, and beyond any count if they are unordered.
func (f Func) Gap(args [4]uint64) float64 {
	const unordered = 0x1p81
	if f.Eval(args) == Unordered {
		return unordered
	}
	from := f.Meaning().From
	x, y := uint128{low: args[0] &^ from.Sign()}, uint128{low: args[1] &^ from.Sign()}
	opposed := (args[0]^args[1])&from.Sign() != 0
	if from == Extended {
		x, y = extended{args[0], args[2] >> 16}.rank(), extended{args[1], args[2]}.rank()
		opposed = (args[2]>>16^args[2])&extendedSign != 0
	}
	var gap uint128
	switch {
	case opposed:
		gap = x.plus(y)
	case x.less(y):
		gap = y.minus(x)
	default:
		gap = x.minus(y)
	}
	return float64(gap.high)*0x1p64 + float64(gap.low)
}
