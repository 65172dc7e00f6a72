package bv

import "math/bits"

// Mask returns a value with its low width bits set.
func Mask(width uint8) uint64 { return ^uint64(0) >> ((64 - width) & 63) }

// Signed reads x as a two's-complement number of the given width.
func Signed(x uint64, width uint8) int64 {
	unused := (64 - width) & 63
	return int64(x<<unused) >> unused
}

// Bool returns 1 for true and 0 for false.
func Bool(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// Binary applies an operator for which IsBinary holds to operands of the given width.
func Binary(op Op, width uint8, x, y uint64) uint64 {
	mask := Mask(width)
	switch op {
	case Add:
		return (x + y) & mask
	case Sub:
		return (x - y) & mask
	case Mul:
		return x * y & mask
	case MulHighU:
		high, low := bits.Mul64(x, y)
		return upperHalf(high, low, width)
	case MulHighS:
		sx, sy := Signed(x, width), Signed(y, width)
		high, low := bits.Mul64(uint64(sx), uint64(sy))
		return upperHalf(high-uint64(sx>>63&sy)-uint64(sy>>63&sx), low, width)
	case UDiv, URem, SDiv, SRem:
		return divide(op, width, x, y) & mask
	case And:
		return x & y
	case Or:
		return x | y
	case Xor:
		return x ^ y
	case Shl:
		return x << y & mask
	case LShr:
		return x >> y
	case AShr:
		return uint64(Signed(x, width)>>y) & mask
	case RotL:
		count := y % uint64(width)
		return (x<<count | x>>(uint64(width)-count)) & mask
	case MinU:
		return min(x, y)
	case MaxU:
		return max(x, y)
	case MinS:
		return uint64(min(Signed(x, width), Signed(y, width))) & mask
	case MaxS:
		return uint64(max(Signed(x, width), Signed(y, width))) & mask
	case Eq:
		return Bool(x == y)
	case Ult:
		return Bool(x < y)
	case Slt:
		return Bool(Signed(x, width) < Signed(y, width))
	}
	panic("bv: not a binary operator: " + op.String())
}

func upperHalf(high, low uint64, width uint8) uint64 {
	return (high<<(64-width) | low>>width) & Mask(width)
}

func divide(op Op, width uint8, x, y uint64) uint64 {
	sx, sy := Signed(x, width), Signed(y, width)
	switch {
	case y == 0 && (op == URem || op == SRem):
		return x
	case y == 0 && op == SDiv && sx < 0:
		return 1
	case y == 0:
		return ^uint64(0)
	case op == UDiv:
		return x / y
	case op == URem:
		return x % y
	case op == SDiv:
		return uint64(sx / sy)
	}
	return uint64(sx % sy)
}

// Unary applies an operator for which IsUnary holds.
func Unary(op Op, width uint8, x uint64) uint64 {
	switch op {
	case Not:
		return ^x & Mask(width)
	case Neg:
		return -x & Mask(width)
	case PopCount:
		return uint64(bits.OnesCount64(x))
	case LeadingZeros:
		return uint64(int(width) - bits.Len64(x))
	case TrailingZeros:
		return uint64(min(bits.TrailingZeros64(x), int(width)))
	case ByteSwap:
		return bits.ReverseBytes64(x) >> (64 - width)
	}
	panic("bv: not a unary operator: " + op.String())
}

// DivideWide applies UDivWide or URemWide.
func DivideWide(op Op, high, low, divisor uint64) uint64 {
	quotient, remainder := ^uint64(0), low
	if divisor != 0 {
		quotient, remainder = bits.Div64(high%divisor, low, divisor)
	}
	if op == UDivWide {
		return quotient
	}
	return remainder
}
