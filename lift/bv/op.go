// Package bv defines the bit-vector operators that the IR and symbolic
// expressions share, with their meaning on concrete values.
//
// A value is 1 to 64 bits wide and is held zero-extended in a uint64.
package bv

// An Op is an operator. Operands have the width of the result unless its
// comment says otherwise.
type Op uint8

// The operators. All are total: division by zero follows SMT-LIB, and a shift
// by the width or more shifts everything out.
const (
	Const Op = iota // a literal

	Add
	Sub
	Mul
	MulHighU // upper half of the unsigned double-width product
	MulHighS // upper half of the signed double-width product
	UDiv
	URem
	SDiv
	SRem
	And
	Or
	Xor
	Shl
	LShr
	AShr
	RotL // the count is taken modulo the width
	MinU
	MaxU
	MinS
	MaxS

	Eq  // one bit
	Ult // one bit
	Slt // one bit

	Not
	Neg
	PopCount
	LeadingZeros  // the width, for zero
	TrailingZeros // the width, for zero
	ByteSwap

	UDivWide // (high, low, divisor), 64 bits each: the low 64 bits of the quotient
	URemWide // (high, low, divisor)
	Select   // (one-bit condition, if set, if clear)

	ZExt    // from a narrower operand
	SExt    // from a narrower operand
	Extract // a run of bits from a wider operand
	Concat  // (high, low), of any widths

	Call   // a floating-point function
	Input  // a byte of symbolic input; expressions only
	Lookup // an entry of a constant table; expressions only
)

var opNames = [...]string{
	Const: "const", Add: "add", Sub: "sub", Mul: "mul", MulHighU: "mulhu", MulHighS: "mulhs",
	UDiv: "udiv", URem: "urem", SDiv: "sdiv", SRem: "srem", And: "and", Or: "or", Xor: "xor",
	Shl: "shl", LShr: "lshr", AShr: "ashr", RotL: "rotl",
	MinU: "minu", MaxU: "maxu", MinS: "mins", MaxS: "maxs", Eq: "eq", Ult: "ult", Slt: "slt",
	Not: "not", Neg: "neg", PopCount: "popcount", LeadingZeros: "clz", TrailingZeros: "ctz",
	ByteSwap: "bswap", UDivWide: "udivwide", URemWide: "uremwide", Select: "select",
	ZExt: "zext", SExt: "sext", Extract: "extract", Concat: "concat",
	Call: "call", Input: "input", Lookup: "lookup",
}

func (op Op) String() string { return opNames[op] }

// IsBinary reports whether op takes two operands of one width.
func (op Op) IsBinary() bool { return op >= Add && op <= Slt }

// IsComparison reports whether op is a binary operator with a one-bit result.
func (op Op) IsComparison() bool { return op >= Eq && op <= Slt }

// IsUnary reports whether op maps one operand to a result of the same width.
func (op Op) IsUnary() bool { return op >= Not && op <= ByteSwap }

// IsCommutative reports whether op's two operands can change places.
func (op Op) IsCommutative() bool {
	switch op {
	case Add, Mul, MulHighU, MulHighS, And, Or, Xor, MinU, MaxU, MinS, MaxS, Eq:
		return true
	}
	return false
}
