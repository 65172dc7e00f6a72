package fp

// These functions work to about 120 bits, so rounding the result to 64 is almost always right.

func constant(exponent int, high, low uint64) number {
	return number{exponent: exponent, significand: uint128{high, low}}
}

func one() number   { return constant(0, topBit, 0) }
func pi() number    { return constant(1, 0xc90fdaa22168c234, 0xc4c6628b80dc1cd1) }
func ln2() number   { return constant(-1, 0xb17217f7d1cf79ab, 0xc9e3b39803f2f6af) }
func log2e() number { return constant(0, 0xb8aa3b295c17f0bb, 0xbe87fed0691d3e88) }

func (x number) plus(y number) number  { return sum(x, y, ToNearest) }
func (x number) minus(y number) number { return x.plus(y.negated()) }

func (x number) scaled(power int) number {
	x.exponent += power
	return x
}

func (x number) signed(negative bool) number {
	x.negative = negative
	return x
}

// over is like quotient, but reads all of y.
func (x number) over(y number) number {
	rough := quotient(x, y)
	if rough.class != finite || y.significand.low == 0 {
		return rough
	}
	return rough.plus(quotient(x.minus(product(rough, y)), y))
}

// series sums term(0), which is not zero, term(1) and so on, until they no longer count.
func series(term func(index int64) number) number {
	const negligible = 128
	total := term(0)
	for index := int64(1); ; index++ {
		next := term(index)
		if total = total.plus(next); next.exponent < total.exponent-negligible {
			return total
		}
	}
}

// factorialSeries returns first/start! + first*factor/(start+stride)! + ..., for a start of 0 or 1.
func factorialSeries(first, factor number, start, stride int64) number {
	if factor.class == zero {
		return first
	}
	return series(func(index int64) number {
		term, divisor := first, int64(1)
		for i := range stride {
			divisor *= start + index*stride + i + 1
		}
		first = quotient(product(first, factor), fromInteger(divisor))
		return term
	})
}

// oddSeries returns x + x*factor/3 + x*factor**2/5 + ..., for a factor well below 1.
func oddSeries(x, factor number) number {
	if x.class == zero {
		return x
	}
	return series(func(index int64) number {
		term := quotient(x, fromInteger(2*index+1))
		x = product(x, factor)
		return term
	})
}

// exp2m1 returns a finite x beyond ±1 as it is: the result is undefined there.
func exp2m1(x number) number {
	switch {
	case x.class == infinite && x.negative:
		return one().negated()
	case x == one().negated():
		return x.scaled(-1)
	case x.class != finite || x.exponent >= 0:
		return x
	}
	x = product(x, ln2())
	return factorialSeries(x, x, 1, 1)
}

// lnRatio returns ln((1+x) / (1-x)).
func lnRatio(x number) number { return oddSeries(x, product(x, x)).scaled(1) }

func log2(x number) number {
	switch {
	case x.class == zero:
		return number{class: infinite, negative: true}
	case x.negative:
		return invalidNumber()
	case x.class == infinite:
		return x
	}
	const sqrt2 = 0xb504f333f9de6484
	power := x.exponent
	if x.significand.high > sqrt2 {
		power++
	}
	x = x.scaled(-power)
	return fromInteger(int64(power)).plus(product(lnRatio(x.minus(one()).over(x.plus(one()))), log2e()))
}

func timesUnlessNaN(x, y number) number {
	if x.class == notANumber {
		return x
	}
	return product(x, y)
}

func timesLog2(x, y number, _ Rounding) number { return timesUnlessNaN(log2(x), y) }

func timesLog2p1(x, y number, _ Rounding) number {
	if x.smaller(one().scaled(-1)) {
		return product(product(lnRatio(x.over(x.plus(one().scaled(1)))), log2e()), y)
	}
	return timesUnlessNaN(log2(x.plus(one())), y)
}

// shiftedSine returns the sine of x plus a number of right angles.
func shiftedSine(x number, quadrant uint64) number {
	switch {
	case x.class == infinite:
		return invalidNumber()
	case x.class == finite && x.exponent >= 63: // out of range
		return x
	case x.class == finite && x.exponent >= -1:
		// Two products, since one would not be exact.
		high, low := constant(0, pi().significand.high, 0), constant(-64, 3<<62, 0)
		turns := x.over(high.plus(low)).whole(ToNearest)
		x = x.minus(product(turns, high)).minus(product(turns, low))
		quadrant += turns.integer(64, ToNearest)
	}
	factor := product(x, x).negated()
	if quadrant&1 == 0 {
		x = factorialSeries(x, factor, 1, 2)
	} else {
		x = factorialSeries(one(), factor, 0, 2)
	}
	return x.signed(x.negative != (quadrant&2 != 0))
}

func sine(x number) number   { return shiftedSine(x, 0) }
func cosine(x number) number { return shiftedSine(x, 1) }

func tangent(x number) number {
	if x.class != finite || x.exponent >= 63 {
		return sine(x)
	}
	return sine(x).over(cosine(x))
}

// firstQuadrantAngle takes no negative numbers.
func firstQuadrantAngle(x, y number) number {
	switch {
	case y.class == zero:
		return y
	case x.class == infinite && y.class == infinite:
		return pi().scaled(-2)
	case x.smaller(y):
		return pi().scaled(-1).minus(firstQuadrantAngle(y, x))
	}
	start := number{class: zero}
	if x.smaller(y.scaled(1)) { // turn back by 45 degrees
		start, x, y = pi().scaled(-2), x.plus(y), y.minus(x)
	}
	ratio := y.over(x)
	return start.plus(oddSeries(ratio, product(ratio, ratio).negated()))
}

func angle(x, y number, _ Rounding) number {
	result := firstQuadrantAngle(x.signed(false), y.signed(false))
	if x.negative {
		result = pi().minus(result)
	}
	return result.signed(y.negative)
}
