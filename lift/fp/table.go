package fp

import "fmt"

const (
	modeWidth    = 2
	controlWidth = 4
)

type definition struct {
	Meaning
	name     string
	operands []uint8 // their widths
	width    uint8
	eval     func(args [4]uint64) uint64
	evalAll  func(args [4]uint64) outcome // nil unless the operation has an extended result
}

// An outcome is all that an x87 operation gives.
type outcome struct {
	extended
	exceptions uint64
}

// A table has the operations, and then their exceptions in the same order.
type table [2 * endOfFuncs]definition

var funcs = newTable()

func integer(width uint8) Format { return Format{Width: width} }

func (f Format) String() string {
	if f.IsInteger() {
		return fmt.Sprint("i", f.Width)
	}
	return fmt.Sprint("f", f.Width)
}

func newTable() *table {
	t := &table{
		Widen32: conversion(Single, Double), Narrow64: conversion(Double, Single),
		HalfToSingle: conversion(Half, Single), SingleToHalf: conversion(Single, Half),
		Int64To32: conversion(integer(64), Single), Int64To64: conversion(integer(64), Double),
		Int32From32: conversion(Single, integer(32)), Int32From64: conversion(Double, integer(32)),
		Int64From32: conversion(Single, integer(64)), Int64From64: conversion(Double, integer(64)),
		Narrow80To32: conversion(Extended, Single), Narrow80To64: conversion(Extended, Double),
		Int16From80: conversion(Extended, integer(16)), Int32From80: conversion(Extended, integer(32)),
		Int64From80: conversion(Extended, integer(64)),

		Reciprocal32:     within(Single, OpReciprocal, "freciprocal", reciprocal, 32),
		ReciprocalSqrt32: within(Single, OpReciprocalSqrt, "freciprocalsqrt", reciprocalSqrt, 32),
	}
	t.addSSE(Single, 0)
	t.addSSE(Double, Add64-Add32)
	t.addX87()
	t.addExceptions()
	return t
}

// addSSE adds the functions that come in both formats, at an offset from those on singles.
func (t *table) addSSE(f Format, offset Func) {
	arithmetic := func(op Op, name string) definition {
		eval := func(args [4]uint64) uint64 { return f.apply(op, args[0], args[1], Rounding(args[2])) }
		return within(f, op, name, eval, f.Width, f.Width, modeWidth)
	}
	rounded := func(op Op, name string, eval func(uint64, Rounding) uint64) definition {
		return within(f, op, name, func(args [4]uint64) uint64 { return eval(args[0], Rounding(args[1])) }, f.Width, modeWidth)
	}
	choice := func(op Op, name string, firstIf uint64) definition {
		return within(f, op, name, func(args [4]uint64) uint64 {
			if f.compare(args[0], args[1]) == firstIf {
				return args[0]
			}
			return args[1]
		}, f.Width, f.Width)
	}
	t[Add32+offset], t[Sub32+offset] = arithmetic(OpAdd, "fadd"), arithmetic(OpSub, "fsub")
	t[Mul32+offset], t[Div32+offset] = arithmetic(OpMul, "fmul"), arithmetic(OpDiv, "fdiv")
	t[Sqrt32+offset], t[Round32+offset] = rounded(OpSqrt, "fsqrt", f.sqrt), rounded(OpRound, "fround", f.whole)
	t[Min32+offset], t[Max32+offset] = choice(OpMin, "fmin", Less), choice(OpMax, "fmax", Greater)
	t[MulAdd32+offset] = within(f, OpMulAdd, "fmuladd", f.mulAdd, f.Width, f.Width, f.Width, 4)
	t[Compare32+offset] = comparison(f, func(args [4]uint64) uint64 { return f.compare(args[0], args[1]) }, f.Width, f.Width)
}

// within defines a function whose result has the format of its operands.
func within(f Format, op Op, name string, eval func([4]uint64) uint64, operands ...uint8) definition {
	return definition{Meaning{Op: op, From: f, To: f}, fmt.Sprint(name, f.Width), operands, f.Width, eval, nil}
}

func comparison(f Format, eval func([4]uint64) uint64, operands ...uint8) definition {
	return definition{Meaning{Op: OpCompare, From: f, To: integer(8)}, fmt.Sprint("fcompare", f.Width), operands, 8, eval, nil}
}

func conversion(from, to Format) definition {
	d := definition{Meaning: Meaning{Op: OpConvert, From: from, To: to}, name: fmt.Sprint(from, ".to.", to), width: to.Width}
	switch {
	case from == Extended:
		d.operands = []uint8{64, 16, modeWidth}
		d.eval = func(args [4]uint64) uint64 {
			x, _ := decodeExtended(args[0], args[1])
			return to.encode(x, Rounding(args[2]))
		}
	case from.IsInteger() || from.Fraction > to.Fraction:
		d.operands = []uint8{from.Width, modeWidth}
		d.eval = func(args [4]uint64) uint64 { return to.encode(from.decode(args[0]), Rounding(args[1])) }
	default:
		d.operands = []uint8{from.Width}
		d.eval = func(args [4]uint64) uint64 { return to.encode(from.decode(args[0]), ToNearest) }
	}
	return d
}

func (t *table) addX87() {
	t.addBinary(Add80, OpAdd, "fadd80", OpAdd.exact)
	t.addBinary(Sub80, OpSub, "fsub80", OpSub.exact)
	t.addBinary(Mul80, OpMul, "fmul80", OpMul.exact)
	t.addBinary(Div80, OpDiv, "fdiv80", OpDiv.exact)
	t.addBinary(Scale80, OpScale, "fscale80", scale)
	t.addRemainder(Remainder80, OpRemainder, "fprem80")
	t.addRemainder(RemainderNearest80, OpRemainderNearest, "fprem.nearest80")
	t.addUnary(Sqrt80, OpSqrt, "fsqrt80", modeless(squareRoot))
	t.addUnary(Round80, OpRound, "fround80", number.whole)
	t.addUnary(Logb80, OpLogb, "flogb80", modeless(logb))
	t.addUnary(Mantissa80, OpMantissa, "fmantissa80", modeless(mantissa))

	t.addUnary(Exp2m1, OpTranscendental, "fexp2m1", modeless(exp2m1))
	t.addUnary(Sin, OpTranscendental, "fsin", modeless(sine))
	t.addUnary(Cos, OpTranscendental, "fcos", modeless(cosine))
	t.addUnary(Tan, OpTranscendental, "ftan", modeless(tangent))
	t.addBinary(Log2, OpTranscendental, "flog2", timesLog2)
	t.addBinary(Log2p1, OpTranscendental, "flog2p1", timesLog2p1)
	t.addBinary(Arctan2, OpTranscendental, "fatan2", angle)

	t.addExtension(Extend32, Single, 32, 1)
	t.addExtension(Extend64, Double, 64, 1)
	t.addExtension(Int64To80, integer(64), 64)
	t[Compare80] = comparison(Extended, compareExtended, 64, 64, 32)
}

func modeless(exact func(number) number) func(number, Rounding) number {
	return func(x number, _ Rounding) number { return exact(x) }
}

// addParts adds the two functions that give an extended result.
func (t *table) addParts(f Func, op Op, from Format, name string, eval func([4]uint64) outcome, operands ...uint8) {
	t[f] = definition{Meaning{op, from, Extended, Main}, name, operands, 64,
		func(args [4]uint64) uint64 { return eval(args).significand }, eval}
	t[f+Func(Exponent)] = definition{Meaning{op, from, Extended, Exponent}, name + ".exponent", operands, 16,
		func(args [4]uint64) uint64 { return eval(args).exponent }, eval}
}

func (t *table) addUnary(f Func, op Op, name string, exact func(number, Rounding) number) {
	t.addParts(f, op, Extended, name, func(args [4]uint64) outcome {
		var traits operandTraits
		x := traits.noteExtended(args[0], args[1])
		result := x.quieted()
		if !traits.nan {
			result = exact(x, control(args[2]).mode())
		}
		return control(args[2]).outcome(op, traits, x, x, result)
	}, 64, 16, controlWidth)
}

func (t *table) addBinary(f Func, op Op, name string, exact func(x, y number, mode Rounding) number) {
	t.addParts(f, op, Extended, name, func(args [4]uint64) outcome {
		var traits operandTraits
		var result number
		x, y := traits.noteExtended(args[0], args[2]>>16), traits.noteExtended(args[1], args[2])
		if traits.nan {
			result, _, _ = decodePair(args)
		} else {
			result = exact(x, y, control(args[3]).mode())
		}
		return control(args[3]).outcome(op, traits, x, y, result)
	}, 64, 64, 32, controlWidth)
}

func (t *table) addRemainder(f Func, op Op, name string) {
	t.addBinary(f, op, name, func(x, y number, _ Rounding) number {
		rest, _ := remainder(x, y, op == OpRemainderNearest)
		return rest
	})
	t[f+Func(Condition)] = definition{Meaning{op, Extended, Extended, Condition}, name + ".condition", t[f].operands, 4,
		func(args [4]uint64) (condition uint64) {
			if x, y, ordered := decodePair(args); ordered {
				_, condition = remainder(x, y, op == OpRemainderNearest)
			}
			return condition
		}, nil}
}

func (t *table) addExtension(f Func, from Format, operands ...uint8) {
	t.addParts(f, OpConvert, from, fmt.Sprint(from, ".to.", Extended), func(args [4]uint64) outcome {
		var traits operandTraits
		x := traits.note(from, from.decode(args[0]))
		if args[1] != 0 {
			x = x.quieted()
		}
		raised, _ := Meaning{Op: OpConvert, From: from, To: Extended}.operandExceptions(traits, x, x, x)
		return outcome{control(0).encode(OpConvert, x), raised}
	}, operands...)
}
