package fp

import "math"

// A format is an IEEE 754 binary format of at most 64 bits.
type format struct {
	width    uint8
	fraction uint8 // the number of bits after the point
}

var (
	half   = format{16, 10}
	single = format{32, 23}
	double = format{64, 52}
)

func (f format) sign() uint64        { return 1 << (f.width - 1) }
func (f format) quiet() uint64       { return 1 << (f.fraction - 1) }
func (f format) infinity() uint64    { return f.sign() - 1<<f.fraction }
func (f format) bias() int           { return 1<<(f.width-f.fraction-2) - 1 }
func (f format) isNaN(x uint64) bool { return x&^f.sign() > f.infinity() }

func (f format) decode(x uint64) number {
	negative, exponent, fraction := x&f.sign() != 0, int(x&^f.sign()>>f.fraction), x<<(64-f.fraction)>>1
	switch {
	case exponent == 0:
		return normalised(negative, 1-f.bias(), uint128{high: fraction})
	case exponent <= 2*f.bias():
		return number{finite, negative, exponent - f.bias(), uint128{high: topBit | fraction}}
	case fraction == 0:
		return number{class: infinite, negative: negative}
	}
	return number{class: notANumber, negative: negative, significand: uint128{high: topBit | fraction}}
}

// encode rounds x, and makes a NaN quiet.
func (f format) encode(x number, mode Rounding) uint64 {
	exponent, significand := x.quieted().round(int(f.fraction)+1, f.bias(), mode)
	result := exponent<<f.fraction | significand<<1>>(64-f.fraction)
	if x.negative {
		result |= f.sign()
	}
	return result
}

// value and nearest let the host do the usual case. Rounding twice does no harm
// to the basic operations on singles: a double has over twice their precision.
func (f format) value(x uint64) float64 {
	if f.width == 32 {
		return float64(math.Float32frombits(uint32(x)))
	}
	return math.Float64frombits(x)
}

func (f format) nearest(v float64) uint64 {
	if f.width == 32 {
		return uint64(math.Float32bits(float32(v)))
	}
	return math.Float64bits(v)
}

func (op operator) nearest(x, y float64) float64 {
	switch op {
	case add:
		return x + y
	case subtract:
		return x - y
	case multiply:
		return x * y
	}
	return x / y
}

func (f format) apply(op operator, x, y uint64, mode Rounding) uint64 {
	switch result := op.nearest(f.value(x), f.value(y)); {
	case mode == ToNearest && !math.IsNaN(result):
		return f.nearest(result)
	case f.isNaN(x):
		return x | f.quiet()
	case f.isNaN(y):
		return y | f.quiet()
	}
	return f.encode(op.exact(f.decode(x), f.decode(y), mode), mode)
}

func (f format) mulAdd(args [4]uint64) uint64 {
	for _, x := range args[:3] {
		if f.isNaN(x) {
			return x | f.quiet()
		}
	}
	mode := Rounding(args[3] & 3)
	result, addend := product(f.decode(args[0]), f.decode(args[1])), f.decode(args[2])
	if result.class != notANumber {
		result.negative = result.negative != (args[3]&NegateProduct != 0)
		addend.negative = addend.negative != (args[3]&NegateAddend != 0)
		result = sum(result, addend, mode)
	}
	return f.encode(result, mode)
}

func (f format) sqrt(x uint64, mode Rounding) uint64 {
	switch root := math.Sqrt(f.value(x)); {
	case mode == ToNearest && !math.IsNaN(root):
		return f.nearest(root)
	case f.isNaN(x):
		return x | f.quiet()
	}
	return f.encode(squareRoot(f.decode(x)), mode)
}

func (f format) compare(x, y uint64) uint64 {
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

func (f format) whole(x uint64, mode Rounding) uint64 { return f.encode(f.decode(x).whole(mode), mode) }

func (f format) fromInt(x uint64, mode Rounding) uint64 { return f.encode(fromInteger(int64(x)), mode) }

// flush makes a denormal number zero.
func (f format) flush(x uint64) uint64 {
	if x&f.infinity() == 0 {
		return x & f.sign()
	}
	return x
}

const singleOne = 0x3f800000

func reciprocal(args [4]uint64) uint64 {
	return single.flush(single.apply(divide, singleOne, single.flush(args[0]), ToNearest))
}

func reciprocalSqrt(args [4]uint64) uint64 {
	return single.apply(divide, singleOne, single.sqrt(single.flush(args[0]), ToNearest), ToNearest)
}
