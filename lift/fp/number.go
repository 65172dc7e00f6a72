package fp

import "math/bits"

type class uint8

const (
	finite class = iota // and not zero
	zero
	infinite
	notANumber
)

// A number is a float of any format, or a result that is yet to be rounded.
// If finite, its magnitude is significand * 2**(exponent-127), with the top bit
// of the significand set. The lowest bit stands for all that are beyond it.
// The significand of a NaN is laid out as in the extended format.
type number struct {
	class       class
	negative    bool
	exponent    int
	significand uint128
}

const (
	topBit   = 1 << 63
	quietBit = 1 << 62
)

// invalidNumber returns the NaN that an invalid operation makes.
func invalidNumber() number {
	return number{class: notANumber, negative: true, significand: uint128{high: topBit | quietBit}}
}

// normalised returns significand * 2**(exponent-127).
func normalised(negative bool, exponent int, significand uint128) number {
	if significand.isZero() {
		return number{class: zero, negative: negative}
	}
	shift := significand.leadingZeros()
	return number{finite, negative, exponent - shift, significand.shiftLeft(shift)}
}

func fromInteger(x int64) number {
	magnitude := uint64(x)
	if x < 0 {
		magnitude = -magnitude
	}
	return normalised(x < 0, 63, uint128{high: magnitude})
}

func (x number) negated() number {
	x.negative = !x.negative
	return x
}

func (x number) quieted() number {
	if x.class == notANumber {
		x.significand.high |= quietBit
	}
	return x
}

// smaller compares the magnitudes of numbers that are not NaNs.
func (x number) smaller(y number) bool {
	switch {
	case x.class != finite || y.class != finite:
		return x.class != y.class && (x.class == zero || y.class == infinite)
	case x.exponent != y.exponent:
		return x.exponent < y.exponent
	}
	return x.significand.less(y.significand)
}

// roundsAway reports whether to add one to the magnitude kept, where rest is
// the fraction that is dropped.
func roundsAway(negative bool, kept, rest uint64, mode Rounding) bool {
	if mode == ToNearest {
		return rest > topBit || rest == topBit && kept&1 != 0
	}
	return rest != 0 && mode.isAway(negative)
}

func (mode Rounding) isAway(negative bool) bool {
	return mode == Up && !negative || mode == Down && negative
}

// round returns the biased exponent of x, and its significand with the integer
// bit on top, in a format with that many bits of precision.
func (x number) round(precision, bias int, mode Rounding) (exponent, significand uint64) {
	special := 2*bias + 1
	switch x.class {
	case zero:
		return 0, 0
	case infinite:
		return uint64(special), topBit
	case notANumber:
		return uint64(special), x.significand.high
	}
	biased, unused := max(x.exponent+bias, 1), 64-precision
	aligned := x.significand.shiftRightSticky(unused + biased - (x.exponent + bias))
	significand = aligned.high << unused
	if roundsAway(x.negative, aligned.high, aligned.low, mode) {
		if significand += 1 << unused; significand == 0 {
			biased, significand = biased+1, topBit
		}
	}
	switch {
	case significand < topBit:
		return 0, significand
	case biased < special:
		return uint64(biased), significand
	case mode == ToNearest || mode.isAway(x.negative):
		return uint64(special), topBit
	}
	return uint64(special - 1), ^uint64(0) << unused
}

// whole rounds x to an integer.
func (x number) whole(mode Rounding) number {
	if x.class != finite || x.exponent >= 63 {
		return x.quieted()
	}
	aligned := x.significand.shiftRightSticky(63 - x.exponent)
	if roundsAway(x.negative, aligned.high, aligned.low, mode) {
		aligned.high++
	}
	return normalised(x.negative, 63, uint128{high: aligned.high})
}

// integer converts x to an integer of a width: the least one if it does not fit.
func (x number) integer(width uint8, mode Rounding) uint64 {
	least := uint64(1) << (width - 1)
	switch x = x.whole(mode); {
	case x.class == zero:
		return 0
	case x.class != finite || x.exponent >= int(width-1):
		return least
	case x.negative:
		return -(x.significand.high >> (63 - x.exponent)) & (least<<1 - 1)
	}
	return x.significand.high >> (63 - x.exponent)
}

func compare(x, y number) uint64 {
	switch {
	case x.class == notANumber || y.class == notANumber:
		return Unordered
	case x.class == zero && y.class == zero, x.negative == y.negative && !x.smaller(y) && !y.smaller(x):
		return Equal
	case x.negative != y.negative && x.negative, x.negative == y.negative && x.smaller(y) != x.negative:
		return Less
	}
	return Greater
}

// The operations from here on take no NaNs: which one survives depends on the
// instruction set.

func sum(x, y number, mode Rounding) number {
	if x.smaller(y) {
		x, y = y, x
	}
	opposed := x.negative != y.negative
	switch {
	case opposed && y.class == infinite:
		return invalidNumber()
	case opposed && !y.smaller(x):
		return number{class: zero, negative: mode == Down}
	case x.class != finite || y.class != finite:
		return x
	}
	larger, lesser := x.significand.shiftRightSticky(1), y.significand.shiftRightSticky(1+x.exponent-y.exponent)
	if opposed {
		return normalised(x.negative, x.exponent+1, larger.minus(lesser))
	}
	return normalised(x.negative, x.exponent+1, larger.plus(lesser))
}

func product(x, y number) number {
	negative := x.negative != y.negative
	switch isZero, isInfinite := x.class == zero || y.class == zero, x.class == infinite || y.class == infinite; {
	case isZero && isInfinite:
		return invalidNumber()
	case isZero:
		return number{class: zero, negative: negative}
	case isInfinite:
		return number{class: infinite, negative: negative}
	}
	return normalised(negative, x.exponent+y.exponent+1, x.significand.timesHigh(y.significand))
}

// quotient reads only 64 bits of y.
func quotient(x, y number) number {
	negative := x.negative != y.negative
	switch {
	case x.class == y.class && x.class != finite:
		return invalidNumber()
	case x.class == zero || y.class == infinite:
		return number{class: zero, negative: negative}
	case x.class == infinite || y.class == zero:
		return number{class: infinite, negative: negative}
	}
	halved := x.significand.shiftRightSticky(1)
	high, rest := bits.Div64(halved.high, halved.low, y.significand.high)
	low, rest := bits.Div64(rest, 0, y.significand.high)
	return normalised(negative, x.exponent-y.exponent, uint128{high, low | min(rest, 1)})
}

func squareRoot(x number) number {
	switch {
	case x.negative && x.class != zero:
		return invalidNumber()
	case x.class != finite:
		return x
	}
	radicand := x.significand.shiftRightSticky(1 - x.exponent&1)
	root := radicand.squareRoot()
	// The true root is beyond root+1/2 if the remainder exceeds root, and is never just there.
	var fraction uint64
	switch rest := radicand.minus(square(root)); {
	case uint128{low: root}.less(rest):
		fraction = topBit | 1
	case !rest.isZero():
		fraction = 1
	}
	return number{finite, false, x.exponent >> 1, uint128{root, fraction}}
}

func (op Op) exact(x, y number, mode Rounding) number {
	switch op {
	case OpAdd:
		return sum(x, y, mode)
	case OpSub:
		return sum(x, y.negated(), mode)
	case OpMul:
		return product(x, y)
	}
	return quotient(x, y)
}
