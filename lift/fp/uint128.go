package fp

import (
	"math"
	"math/bits"
)

type uint128 struct{ high, low uint64 }

func square(x uint64) uint128 {
	high, low := bits.Mul64(x, x)
	return uint128{high, low}
}

func (x uint128) isZero() bool { return x.high|x.low == 0 }

func (x uint128) less(y uint128) bool { return x.high < y.high || x.high == y.high && x.low < y.low }

func (x uint128) plus(y uint128) uint128 {
	low, carry := bits.Add64(x.low, y.low, 0)
	return uint128{x.high + y.high + carry, low}
}

func (x uint128) minus(y uint128) uint128 {
	low, borrow := bits.Sub64(x.low, y.low, 0)
	return uint128{x.high - y.high - borrow, low}
}

func (x uint128) leadingZeros() int {
	if x.high == 0 {
		return 64 + bits.LeadingZeros64(x.low)
	}
	return bits.LeadingZeros64(x.high)
}

func (x uint128) shiftLeft(count int) uint128 {
	if count >= 64 {
		return uint128{high: x.low << (count - 64)}
	}
	return uint128{x.high<<count | x.low>>(64-count), x.low << count}
}

// shiftRightSticky sets the lowest bit if any that is shifted out was set.
func (x uint128) shiftRightSticky(count int) uint128 {
	switch {
	case count >= 128:
		return uint128{low: min(x.high|x.low, 1)}
	case count >= 64:
		return uint128{low: x.high>>(count-64) | min(x.high<<(128-count)|x.low, 1)}
	}
	return uint128{x.high >> count, x.high<<(64-count) | x.low>>count | min(x.low<<(64-count), 1)}
}

// squareRoot rounds down. x is at least 2**126, and at most 2**128 - 2**64.
func (x uint128) squareRoot() uint64 {
	// One step of Newton's from an estimate that is too high ends at most one too high.
	root := uint64(math.MaxUint64)
	if estimate := math.Sqrt(float64(x.high))*(1<<32) + 1<<13; estimate < 1<<64 {
		root = uint64(estimate)
	}
	if x.high < root {
		other, _ := bits.Div64(x.high, x.low, root)
		root = root>>1 + other>>1 + root&other&1
	}
	for x.less(square(root)) {
		root--
	}
	return root
}

// timesHigh returns the upper half of the product, with the lower half as a sticky bit.
func (x uint128) timesHigh(y uint128) uint128 {
	high, low := bits.Mul64(x.high, y.high)
	if x.low|y.low == 0 {
		return uint128{high, low}
	}
	first, firstRest := bits.Mul64(x.high, y.low)
	second, secondRest := bits.Mul64(x.low, y.high)
	result := uint128{high, low}.plus(uint128{low: first}).plus(uint128{low: second})
	result.low |= min(firstRest|secondRest|min(x.low, y.low), 1)
	return result
}
