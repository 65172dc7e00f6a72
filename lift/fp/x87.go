package fp

import "math/bits"

// An extended is an 80-bit float. Its exponent includes the sign.
type extended struct{ significand, exponent uint64 }

const (
	extendedBias    = 0x3fff
	extendedSpecial = 0x7fff
	extendedSign    = 0x8000
)

// decodeExtended makes the invalid NaN of an encoding that lacks its integer
// bit, which processors have refused since the 387.
func decodeExtended(significand, signAndExponent uint64) (x number, supported bool) {
	negative, exponent := signAndExponent&extendedSign != 0, int(signAndExponent&extendedSpecial)
	switch {
	case exponent == 0:
		return normalised(negative, 1-extendedBias, uint128{high: significand}), true
	case significand < topBit:
		return invalidNumber(), false
	case exponent < extendedSpecial:
		return number{finite, negative, exponent - extendedBias, uint128{high: significand}}, true
	case significand == topBit:
		return number{class: infinite, negative: negative}, true
	}
	return number{class: notANumber, negative: negative, significand: uint128{high: significand}}, true
}

// decodePair returns two operands. Unless they are ordered, x is the NaN that an operation on them gives.
func decodePair(args [4]uint64) (x, y number, ordered bool) {
	x, xSupported := decodeExtended(args[0], args[2]>>16)
	y, ySupported := decodeExtended(args[1], args[2])
	switch {
	case x.class != notANumber && y.class != notANumber:
		return x, y, true
	case !xSupported || !ySupported:
		x = invalidNumber()
	case x.class != notANumber:
		x = y
	case y.class == notANumber && (x.significand.less(y.significand) || x.significand == y.significand && x.negative):
		x = y
	}
	return x.quieted(), y, false
}

func compareExtended(args [4]uint64) uint64 {
	x, y, _ := decodePair(args)
	return compare(x, y)
}

// A control holds the precision field of the control word, and above it the rounding mode.
type control uint8

func (c control) mode() Rounding { return Rounding(c >> 2) }

// Precision returns how many bits of its result an x87 operation keeps, given
// the precision field of the control word.
func (op Op) Precision(field uint8) int {
	if op > OpSqrt {
		return 64
	}
	return [...]int{24, 64, 53, 64}[field&3]
}

func (c control) encode(op Op, x number) extended {
	exponent, significand := x.round(op.Precision(uint8(c)), extendedBias, c.mode())
	if x.negative {
		exponent |= extendedSign
	}
	return extended{significand, exponent}
}

func (c control) outcome(op Op, traits operandTraits, x, y, result number) outcome {
	m := Meaning{Op: op, From: Extended, To: Extended}
	rounded := c.encode(op, result)
	if op == OpTranscendental && result.class == finite && !isBeyondTrigonometry(x, result) {
		result.significand.low |= 1 // processors take these to be inexact
	}
	return outcome{rounded, m.exceptions(traits, x, y, result, op.Precision(uint8(c)), c.mode())}
}

// isBeyondTrigonometry reports whether x was too large to be reduced, and so is its own result.
func isBeyondTrigonometry(x, result number) bool { return x == result && x.exponent >= 63 }

func scale(x, y number, _ Rounding) number {
	if y.class == infinite {
		if y.negative {
			return product(x, number{class: zero})
		}
		return product(x, y)
	}
	const enough = 16 // 2**2**16 takes any number out of range
	y.exponent = min(y.exponent, enough)
	x.exponent += int(int64(y.integer(64, TowardZero)))
	return x
}

func logb(x number) number {
	if x.class != finite {
		return number{class: infinite, negative: x.class == zero}
	}
	return fromInteger(int64(x.exponent))
}

func mantissa(x number) number {
	x.exponent = 0
	return x
}

const incomplete = 1 << 2 // C2

// remainder takes up to 63 bits of quotient out of x, and says in the condition
// codes what the lowest three were, or that more remain.
func remainder(x, y number, nearest bool) (rest number, condition uint64) {
	steps := x.exponent - y.exponent
	switch {
	case x.class == infinite || y.class == zero:
		return invalidNumber(), 0
	case x.class == zero || y.class == infinite || steps < -1:
		return x, 0
	case steps >= 64:
		steps, condition = 32+steps%32, incomplete
	}
	// Both have a bit below the significand, for when x is in the binade below y.
	quotient, left, divisor := uint64(0), uint128{low: x.significand.high}, uint128{low: y.significand.high}.shiftLeft(1)
	if steps >= 0 {
		dividend := left.shiftLeft(steps)
		quotient, left.low = bits.Div64(dividend.high, dividend.low, y.significand.high)
		left = left.shiftLeft(1)
	}
	if other := divisor.minus(left); nearest && condition == 0 && (other.less(left) || other == left && quotient&1 != 0) {
		quotient, left, x.negative = quotient+1, other, !x.negative
	}
	if condition == 0 {
		condition = quotient&2<<2 | quotient&1<<1 | quotient>>2&1
	}
	return normalised(x.negative, x.exponent-steps+63, left), condition
}

// rank counts the floats of smaller magnitude.
func (x extended) rank() uint128 {
	return uint128{low: x.exponent & extendedSpecial}.shiftLeft(63).plus(uint128{low: x.significand &^ topBit})
}
