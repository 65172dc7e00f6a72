package fp

import (
	"math"
	"math/big"
)

// A format is an IEEE 754 binary format that Go has too. Go rounds to nearest;
// for the other modes, that result is compared with the exact one and moved.
type format struct {
	width    uint8
	fraction uint8 // the number of bits after the point
}

var (
	single = format{32, 23}
	double = format{64, 52}
)

func (f format) sign() uint64     { return 1 << (f.width - 1) }
func (f format) quiet() uint64    { return 1 << (f.fraction - 1) }
func (f format) infinity() uint64 { return f.sign() - 1<<f.fraction }

// invalid returns the NaN that an invalid operation makes.
func (f format) invalid() uint64 { return f.sign() | f.infinity() | f.quiet() }

func (f format) isNaN(x uint64) bool    { return x&^f.sign() > f.infinity() }
func (f format) isFinite(x uint64) bool { return x&^f.sign() < f.infinity() }

func (f format) value(x uint64) float64 {
	if f.width == 32 {
		return float64(math.Float32frombits(uint32(x)))
	}
	return math.Float64frombits(x)
}

// nearest encodes v. Rounding twice does no harm to the basic operations on
// singles, since a double has more than twice their precision.
func (f format) nearest(v float64) uint64 {
	if f.width == 32 {
		return uint64(math.Float32bits(float32(v)))
	}
	return math.Float64bits(v)
}

func (f format) exact(x uint64) *big.Rat { return new(big.Rat).SetFloat64(f.value(x)) }

// redirect rounds exact in a directed mode, given the float nearest to it.
func (f format) redirect(nearest uint64, exact *big.Rat, mode Rounding) uint64 {
	excess := 1
	if f.isFinite(nearest) {
		excess = f.exact(nearest &^ f.sign()).Cmp(new(big.Rat).Abs(exact))
	}
	return f.step(nearest, excess, mode)
}

// step moves nearest to its neighbour if a directed mode asks for that. excess
// is the sign of its magnitude less that of the exact result.
func (f format) step(nearest uint64, excess int, mode Rounding) uint64 {
	negative := nearest&f.sign() != 0
	switch away := mode == Up && !negative || mode == Down && negative; {
	case away && excess < 0:
		return nearest + 1
	case !away && excess > 0:
		return nearest - 1
	}
	return nearest
}

type operator uint8

const (
	add operator = iota
	subtract
	multiply
	divide
)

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

func (op operator) exact(x, y *big.Rat) *big.Rat {
	switch op {
	case add:
		return x.Add(x, y)
	case subtract:
		return x.Sub(x, y)
	case multiply:
		return x.Mul(x, y)
	}
	return x.Quo(x, y)
}

func (f format) apply(op operator, x, y uint64, mode Rounding) uint64 {
	result := f.nearest(op.nearest(f.value(x), f.value(y)))
	switch {
	case f.isNaN(x):
		return x | f.quiet()
	case f.isNaN(y):
		return y | f.quiet()
	case f.isNaN(result):
		return f.invalid()
	case mode == ToNearest, !f.isFinite(x), !f.isFinite(y), op == divide && f.value(y) == 0:
		return result
	case mode == Down && op <= subtract && result == 0:
		// Only the sum of two positive zeros is not negative in this mode.
		return f.nearest(op.nearest(-f.value(x), -f.value(y))) ^ f.sign()
	}
	return f.redirect(result, op.exact(f.exact(x), f.exact(y)), mode)
}

func (f format) sqrt(x uint64, mode Rounding) uint64 {
	root := f.nearest(math.Sqrt(f.value(x)))
	switch {
	case f.isNaN(x):
		return x | f.quiet()
	case f.isNaN(root):
		return f.invalid()
	case mode == ToNearest, !f.isFinite(x):
		return root
	}
	return f.step(root, multiply.exact(f.exact(root), f.exact(root)).Cmp(f.exact(x)), mode)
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

func widen(x uint64) uint64 {
	if single.isNaN(x) {
		payload := x & (single.quiet() - 1) << (double.fraction - single.fraction)
		return x>>31<<63 | double.infinity() | double.quiet() | payload
	}
	return double.nearest(single.value(x))
}

func narrow(x uint64, mode Rounding) uint64 {
	if double.isNaN(x) {
		payload := x & (double.quiet() - 1) >> (double.fraction - single.fraction)
		return x>>63<<31 | single.infinity() | single.quiet() | payload
	}
	result := single.nearest(double.value(x))
	if mode == ToNearest || !double.isFinite(x) {
		return result
	}
	return single.redirect(result, double.exact(x), mode)
}

func (f format) fromInt(x uint64, mode Rounding) uint64 {
	result := math.Float64bits(float64(int64(x)))
	if f.width == 32 {
		result = uint64(math.Float32bits(float32(int64(x))))
	}
	if mode == ToNearest {
		return result
	}
	return f.redirect(result, new(big.Rat).SetInt64(int64(x)), mode)
}

func (f format) toInt(x uint64, width uint8, mode Rounding) uint64 {
	whole := f.value(x)
	switch mode {
	case ToNearest:
		whole = math.RoundToEven(whole)
	case Down:
		whole = math.Floor(whole)
	case Up:
		whole = math.Ceil(whole)
	default:
		whole = math.Trunc(whole)
	}
	least := uint64(1) << (width - 1)
	if math.Abs(whole) < float64(least) {
		return uint64(int64(whole)) & (least<<1 - 1)
	}
	return least
}
