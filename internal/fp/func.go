// Package fp holds the floating-point functions that the IR calls: pure
// functions from bit patterns to a bit pattern, exact to the processor.
//
// Exceptions are taken to be masked and their flags are not computed. Denormal
// numbers are never flushed to zero.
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

const modeWidth = 2

type definition struct {
	name     string
	operands []uint8 // their widths
	width    uint8
	eval     func(args [4]uint64) uint64
}

var funcs = [...]definition{
	Add32: arithmetic("fadd32", single, add), Add64: arithmetic("fadd64", double, add),
	Sub32: arithmetic("fsub32", single, subtract), Sub64: arithmetic("fsub64", double, subtract),
	Mul32: arithmetic("fmul32", single, multiply), Mul64: arithmetic("fmul64", double, multiply),
	Div32: arithmetic("fdiv32", single, divide), Div64: arithmetic("fdiv64", double, divide),
	Sqrt32: rounded("fsqrt32", 32, 32, single.sqrt), Sqrt64: rounded("fsqrt64", 64, 64, double.sqrt),
	Min32: choice("fmin32", single, Less), Min64: choice("fmin64", double, Less),
	Max32: choice("fmax32", single, Greater), Max64: choice("fmax64", double, Greater),
	Compare32: comparison("fcompare32", single), Compare64: comparison("fcompare64", double),

	Widen32:     widening("f32.to.f64", single, double),
	Narrow64:    narrowing("f64.to.f32", double, single),
	Int64To32:   rounded("i64.to.f32", 64, 32, single.fromInt),
	Int64To64:   rounded("i64.to.f64", 64, 64, double.fromInt),
	Int32From32: toInt("f32.to.i32", single, 32), Int32From64: toInt("f64.to.i32", double, 32),
	Int64From32: toInt("f32.to.i64", single, 64), Int64From64: toInt("f64.to.i64", double, 64),

	MulAdd32: {"fmuladd32", []uint8{32, 32, 32, 4}, 32, single.mulAdd},
	MulAdd64: {"fmuladd64", []uint8{64, 64, 64, 4}, 64, double.mulAdd},
	Round32:  rounded("fround32", 32, 32, single.whole), Round64: rounded("fround64", 64, 64, double.whole),
	HalfToSingle: widening("f16.to.f32", half, single), SingleToHalf: narrowing("f32.to.f16", single, half),
	Reciprocal32:     {"freciprocal32", []uint8{32}, 32, reciprocal},
	ReciprocalSqrt32: {"freciprocalsqrt32", []uint8{32}, 32, reciprocalSqrt},
}

func widening(name string, from, to format) definition {
	return definition{name, []uint8{from.width}, to.width, func(args [4]uint64) uint64 {
		return to.encode(from.decode(args[0]), ToNearest)
	}}
}

func narrowing(name string, from, to format) definition {
	return rounded(name, from.width, to.width, func(x uint64, mode Rounding) uint64 {
		return to.encode(from.decode(x), mode)
	})
}

func arithmetic(name string, f format, op operator) definition {
	return definition{name, []uint8{f.width, f.width, modeWidth}, f.width, func(args [4]uint64) uint64 {
		return f.apply(op, args[0], args[1], Rounding(args[2]))
	}}
}

func rounded(name string, from, to uint8, eval func(x uint64, mode Rounding) uint64) definition {
	return definition{name, []uint8{from, modeWidth}, to, func(args [4]uint64) uint64 {
		return eval(args[0], Rounding(args[1]))
	}}
}

func toInt(name string, f format, width uint8) definition {
	return rounded(name, f.width, width, func(x uint64, mode Rounding) uint64 {
		return f.decode(x).integer(width, mode)
	})
}

func comparison(name string, f format) definition {
	return definition{name, []uint8{f.width, f.width}, 8, func(args [4]uint64) uint64 {
		return f.compare(args[0], args[1])
	}}
}

func choice(name string, f format, firstIf uint64) definition {
	return definition{name, []uint8{f.width, f.width}, f.width, func(args [4]uint64) uint64 {
		if f.compare(args[0], args[1]) == firstIf {
			return args[0]
		}
		return args[1]
	}}
}
