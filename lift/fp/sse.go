package fp

import "math"

// A Format is an IEEE 754 binary format, or a signed integer if it has no fraction.
type Format struct {
	Width    uint8
	Fraction uint8 // the number of bits after the point
}

// The formats of floats. Only Extended stores the integer bit, and only Bias applies to it.
var (
	Half     = Format{16, 10}
	Single   = Format{32, 23}
	Double   = Format{64, 52}
	Extended = Format{80, 63}
)

// IsInteger reports whether f is not a format of floats.
func (f Format) IsInteger() bool { return f.Fraction == 0 }

// Bias returns the exponent field of 1.0.
func (f Format) Bias() int { return 1<<(min(f.Width-f.Fraction-1, 15)-1) - 1 }

// Sign returns the sign bit.
func (f Format) Sign() uint64 { return 1 << (f.Width - 1) }

// Infinity returns positive infinity, above which are the NaNs.
func (f Format) Infinity() uint64 { return f.Sign() - 1<<f.Fraction }

// IsNaN reports whether x is not a number.
func (f Format) IsNaN(x uint64) bool { return x&^f.Sign() > f.Infinity() }

func (f Format) quiet() uint64 { return 1 << (f.Fraction - 1) }

func (f Format) decode(x uint64) number {
	if f.IsInteger() {
		return fromInteger(int64(x))
	}
	negative, exponent, fraction := x&f.Sign() != 0, int(x&^f.Sign()>>f.Fraction), x<<(64-f.Fraction)>>1
	switch {
	case exponent == 0:
		return normalised(negative, 1-f.Bias(), uint128{high: fraction})
	case exponent <= 2*f.Bias():
		return number{finite, negative, exponent - f.Bias(), uint128{high: topBit | fraction}}
	case fraction == 0:
		return number{class: infinite, negative: negative}
	}
	return number{class: notANumber, negative: negative, significand: uint128{high: topBit | fraction}}
}

// encode rounds x, and makes a NaN quiet.
func (f Format) encode(x number, mode Rounding) uint64 {
	if f.IsInteger() {
		return x.integer(f.Width, mode)
	}
	exponent, significand := x.quieted().round(int(f.Fraction)+1, f.Bias(), mode)
	result := exponent<<f.Fraction | significand<<1>>(64-f.Fraction)
	if x.negative {
		result |= f.Sign()
	}
	return result
}

// value and nearest let the host do the usual case.
func (f Format) value(x uint64) float64 {
	if f.Width == 32 {
		return float64(math.Float32frombits(uint32(x)))
	}
	return math.Float64frombits(x)
}

func (f Format) nearest(v float64) uint64 {
	if f.Width == 32 {
		return uint64(math.Float32bits(float32(v)))
	}
	return math.Float64bits(v)
}

func (f Format) apply(op Op, x, y uint64, mode Rounding) uint64 {
	switch result := op.Nearest(f.value(x), f.value(y)); {
	case mode == ToNearest && !math.IsNaN(result):
		return f.nearest(result)
	case f.IsNaN(x):
		return x | f.quiet()
	case f.IsNaN(y):
		return y | f.quiet()
	}
	return f.encode(op.exact(f.decode(x), f.decode(y), mode), mode)
}

func (f Format) mulAdd(args [4]uint64) uint64 {
	for _, x := range args[:3] {
		if f.IsNaN(x) {
			return x | f.quiet()
		}
	}
	return f.encode(fusedSum(f.decode(args[0]), f.decode(args[1]), f.decode(args[2]), args[3]), Rounding(args[3]&3))
}

func fusedSum(x, y, addend number, control uint64) number {
	result := product(x, y)
	if result.class == notANumber {
		return result
	}
	result.negative = result.negative != (control&NegateProduct != 0)
	addend.negative = addend.negative != (control&NegateAddend != 0)
	return sum(result, addend, Rounding(control&3))
}

func (f Format) sqrt(x uint64, mode Rounding) uint64 {
	switch root := math.Sqrt(f.value(x)); {
	case mode == ToNearest && !math.IsNaN(root):
		return f.nearest(root)
	case f.IsNaN(x):
		return x | f.quiet()
	}
	return f.encode(squareRoot(f.decode(x)), mode)
}

func (f Format) compare(x, y uint64) uint64 {
	switch first, second := f.value(x), f.value(y); {
	case first < second:
		return Less
	case first > second:
		return Greater
	case first == second:
		return Equal
	}
	return Unordered
}

func (f Format) whole(x uint64, mode Rounding) uint64 { return f.encode(f.decode(x).whole(mode), mode) }

// flush makes a denormal number zero.
func (f Format) flush(x uint64) uint64 {
	if x&f.Infinity() == 0 {
		return x & f.Sign()
	}
	return x
}

const singleOne = 0x3f800000

func reciprocal(args [4]uint64) uint64 {
	return Single.flush(Single.apply(OpDiv, singleOne, Single.flush(args[0]), ToNearest))
}

func reciprocalSqrt(args [4]uint64) uint64 {
	return Single.apply(OpDiv, singleOne, Single.sqrt(Single.flush(args[0]), ToNearest), ToNearest)
}
