package smtlib

import (
	"fmt"

	"github.com/binexec/binexec/lift/bv"
)

// The operators that SMT-LIB defines as bv does, division by zero and long shifts included.
var functions = [...]string{
	bv.Add: "bvadd", bv.Sub: "bvsub", bv.Mul: "bvmul",
	bv.UDiv: "bvudiv", bv.URem: "bvurem", bv.SDiv: "bvsdiv", bv.SRem: "bvsrem",
	bv.And: "bvand", bv.Or: "bvor", bv.Xor: "bvxor",
	bv.Shl: "bvshl", bv.LShr: "bvlshr", bv.AShr: "bvashr",
	bv.Eq: "=", bv.Ult: "bvult", bv.Slt: "bvslt", bv.Not: "bvnot", bv.Neg: "bvneg",
}

func binary(op bv.Op, width uint8, x, y string) string {
	switch op {
	case bv.MulHighU:
		return extract(apply("bvmul", zeroExtend(x, width), zeroExtend(y, width)), width, width)
	case bv.MulHighS:
		return extract(apply("bvmul", signExtend(x, width), signExtend(y, width)), width, width)
	case bv.RotL:
		count := zeroExtend(apply("bvurem", y, number(uint64(width), width)), width)
		return extract(apply("bvshl", apply("concat", x, x), count), width, width)
	case bv.MinU:
		return apply("ite", apply("bvult", x, y), x, y)
	case bv.MaxU:
		return apply("ite", apply("bvult", x, y), y, x)
	case bv.MinS:
		return apply("ite", apply("bvslt", x, y), x, y)
	case bv.MaxS:
		return apply("ite", apply("bvslt", x, y), y, x)
	case bv.Eq, bv.Ult, bv.Slt:
		return asBit(apply(functions[op], x, y))
	}
	return apply(functions[op], x, y)
}

func unary(op bv.Op, width uint8, x string) string {
	var parts []string
	switch op {
	case bv.PopCount:
		for i := range width {
			parts = append(parts, zeroExtend(extract(x, i, 1), width-1))
		}
		return fold("bvadd", parts)
	case bv.LeadingZeros, bv.TrailingZeros:
		count := number(uint64(width), width)
		for i := range width {
			zeros, bit := width-1-i, i
			if op == bv.TrailingZeros {
				bit = zeros
			}
			count = apply("ite", isSet(extract(x, bit, 1)), number(uint64(zeros), width), count)
		}
		return count
	case bv.ByteSwap:
		for i := range uint8(8) {
			parts = append(parts, extract(zeroExtend(x, 64-width), 8*i, 8))
		}
		return extract(fold("concat", parts), 64-width, width)
	}
	return apply(functions[op], x)
}

func divideWide(op bv.Op, high, low, divisor string) string {
	function := "bvudiv"
	if op == bv.URemWide {
		function = "bvurem"
	}
	return extract(apply(function, apply("concat", high, low), zeroExtend(divisor, 64)), 0, 64)
}

func isSet(bit string) string   { return apply("=", bit, "#b1") }
func asBit(truth string) string { return apply("ite", truth, "#b1", "#b0") }

func extract(x string, low, width uint8) string {
	return fmt.Sprintf("((_ extract %d %d) %s)", low+width-1, low, x)
}

func zeroExtend(x string, by uint8) string { return fmt.Sprintf("((_ zero_extend %d) %s)", by, x) }
func signExtend(x string, by uint8) string { return fmt.Sprintf("((_ sign_extend %d) %s)", by, x) }
