package fp

import "math"

// In the usual case the host's own arithmetic gives the answer.

// Nearest applies a basic operation, and rounds to nearest. Which NaN it gives is open. Rounding
// again to a single does no harm: a double has over twice its precision.
func (op Op) Nearest(x, y float64) float64 {
	switch op {
	case OpAdd:
		return x + y
	case OpSub:
		return x - y
	case OpMul:
		return x * y
	}
	return x / y
}

// Moderate returns the magnitudes, from least to below limit, that are far from both ends of every range involved.
// On those and zero an operation of SSE can at most be inexact, unless it divides by zero or takes a negative root.
func (m Meaning) Moderate() (least, limit uint64) {
	if m.Op == OpCompare { // as libm does with the largest number, and with infinity
		return 1 << m.From.Fraction, uint64(2*m.From.Bias()+1)<<m.From.Fraction + 1
	}
	reach := m.From.Bias()
	if !m.To.IsInteger() {
		reach = min(reach, m.To.Bias())
	} else if m.Op == OpConvert {
		reach = 4 * int(m.To.Width-2)
	}
	return uint64(m.From.Bias()-reach/4) << m.From.Fraction, uint64(m.From.Bias()+reach/4) << m.From.Fraction
}

// isExact tells whether a basic operation on moderate numbers needs no rounding.
func (f Format) isExact(op Op, x, y float64) bool {
	result := op.Nearest(x, y)
	if f.value(f.nearest(result)) != result {
		return false
	}
	switch op {
	case OpAdd:
		return result-x == y && result-y == x
	case OpSub:
		return x-result == y && result+y == x
	case OpMul:
		return math.FMA(x, y, -result) == 0
	}
	return math.FMA(result, y, -x) == 0
}
