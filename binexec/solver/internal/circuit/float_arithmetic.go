package circuit

import (
	"slices"

	"github.com/go-air/gini/z"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
)

// These operations ignore NaN operands. Their own result is a NaN if they are invalid.

func (u *unit) negatedIf(cond z.Lit, x float) float {
	x.negative = u.xor(cond, x.negative)
	return x
}

func (u *unit) sum(x, y float) float {
	const extra = 3 // guard, round and sticky
	width := max(len(x.significand), len(y.significand))
	rank := func(x float) Word { return Concat(x.exponent, u.fit(x.significand, width)) }
	swap := u.or(x.zero, u.and(y.zero.Not(), u.lessSigned(rank(x), rank(y))))
	larger, lesser := u.chooseFloat(swap, y, x), u.chooseFloat(swap, x, y)
	opposed := u.xor(x.negative, y.negative)
	first := pad(u.fit(larger.significand, width+extra), off, width+extra+1)
	second := pad(u.shiftRightSticky(u.fit(lesser.significand, width+extra), u.minus(larger.exponent, lesser.exponent)), off, len(first))
	result := u.normalised(larger.negative, u.increment(larger.exponent, on), u.add(first, u.choose(opposed, not(second), second), opposed))
	result.negative = u.mux(u.and(result.zero, opposed), u.modeIs(fp.Down), result.negative)
	result.negative = u.mux(x.infinite, x.negative, u.mux(y.infinite, y.negative, result.negative))
	result.nan, result.infinite = u.allSet(Word{x.infinite, y.infinite, opposed}), u.or(x.infinite, y.infinite)
	return result
}

func (u *unit) product(x, y float) float {
	width := len(x.significand) + len(y.significand)
	result := u.nearlyNormalised(u.xor(x.negative, y.negative), u.add(x.exponent, y.exponent, on),
		u.multiply(pad(x.significand, off, width), pad(y.significand, off, width)))
	result.zero, result.infinite = u.or(x.zero, y.zero), u.or(x.infinite, y.infinite)
	result.nan = u.and(result.zero, result.infinite)
	return result
}

// reduce subtracts y from x if it fits.
func (c *Circuit) reduce(x, y Word) (rest Word, fits z.Lit) {
	y = pad(y, off, len(x))
	fits = c.less(x, y).Not()
	return c.choose(fits, c.minus(x, y), x), fits
}

func (u *unit) quotient(x, y float) float {
	width := len(x.significand)
	digits, rest := make(Word, width+2), pad(x.significand, off, width+1)
	for i := range slices.Backward(digits) {
		rest, digits[i] = u.reduce(rest, y.significand)
		rest = Concat(rest[:width], Word{off})
	}
	result := u.nearlyNormalised(u.xor(x.negative, y.negative), u.minus(x.exponent, y.exponent), Concat(digits, Word{u.anySet(rest)}))
	result.zero, result.infinite = u.or(x.zero, y.infinite), u.or(x.infinite, y.zero)
	result.nan = u.and(result.zero, result.infinite)
	return result
}

func (u *unit) squareRoot(x float) float {
	radicand := u.fit(x.significand, 2*len(x.significand)+2)
	radicand = u.choose(x.exponent[0], radicand, pad(radicand[1:], off, len(radicand)))
	var root, rest Word
	for i := len(radicand); i > 0; i -= 2 {
		var digit z.Lit
		rest, digit = u.reduce(pad(Concat(rest, radicand[i-2:i]), off, len(root)+3), Concat(root, Word{on, off}))
		root = Concat(root, Word{digit})
		rest = rest[:len(root)+1]
	}
	x.nan, x.payload = u.and(x.negative, x.zero.Not()), invalidPayload()
	x.exponent, x.significand = pad(x.exponent[1:], sign(x.exponent), u.exponentBits), Concat(root, Word{u.anySet(rest)})
	return x
}

func (u *unit) mulAdd(x, y, addend float, negateProduct, negateAddend z.Lit) float {
	product := u.product(x, y)
	result := u.sum(u.negatedIf(negateProduct, product), u.negatedIf(negateAddend, addend))
	result.nan = u.or(result.nan, product.nan)
	return result
}

func (u *unit) scale(x, y float) float {
	const enough = 16 // 2**2**16 takes any number out of range
	truncating := unit{u.Circuit, u.exponentBits, constant(uint64(fp.TowardZero), 2)}
	power := u.choose(u.reaches(y, enough), u.number(1<<enough), pad(truncating.fixedPoint(y, enough), off, u.exponentBits))
	x.exponent, x.payload = u.plus(x.exponent, u.negateIf(y.negative, power)), invalidPayload()
	x.zero, x.infinite = u.or(x.zero, u.and(y.infinite, y.negative)), u.or(x.infinite, u.and(y.infinite, y.negative.Not()))
	x.nan = u.and(x.zero, x.infinite)
	return x
}

func (u *unit) logb(x float) float {
	result := u.decode(fp.Format{}, x.exponent)
	result.infinite = u.or(x.infinite, x.zero)
	result.negative = u.mux(result.infinite, x.zero, result.negative)
	return result
}

// remainder also returns the condition codes, C0 lowest.
func (u *unit) remainder(x, y float, nearest bool) (rest float, condition Word) {
	gap := u.minus(x.exponent, y.exponent)
	partial := u.lessSigned(u.number(63), gap)
	steps := u.choose(partial, pad(Concat(Word{on}, gap[:5]), off, len(gap)), gap)
	// Both have a bit below the significand, for when x is in the binade below y.
	dividend, divisor := u.Binary(bv.Shl, pad(x.significand, off, 128), u.increment(steps, on)), Concat(y.significand, Word{off})
	quotient, left, negative := u.divide(true, dividend, divisor)[:3], u.divide(false, dividend, divisor), x.negative
	if nearest {
		other := u.minus(divisor, left)
		over := u.and(partial.Not(), u.less(Concat(other, Word{off}), Concat(left, quotient[:1])))
		quotient, left, negative = u.increment(quotient, over), u.choose(over, other, left), u.xor(over, negative)
	}
	unchanged := u.anySet(Word{x.zero, y.infinite, u.lessSigned(gap, u.number(-1))})
	rest = u.chooseFloat(unchanged, x, u.normalised(negative, u.minus(x.exponent, steps), left))
	rest.nan, rest.payload = u.or(x.infinite, y.zero), invalidPayload()
	condition = u.choose(partial, Word{off, off, on, off}, Word{quotient[2], quotient[0], off, quotient[1]})
	return rest, u.choose(u.anySet(Word{unchanged, rest.nan, x.nan, y.nan}), constant(0, 4), condition)
}

// order returns whether x is a NaN, and its magnitude as an integer. It needs no normalising.
func (c *Circuit) order(f fp.Format, x Word) (nan z.Lit, magnitude Word) {
	magnitude = x[:len(x)-1]
	biased := magnitude[len(magnitude)-exponentBits(f):]
	nan = c.and(c.allSet(biased), c.anySet(x[:f.Fraction]))
	if f != fp.Extended {
		return nan, magnitude
	}
	integerBit, tiny := x[f.Fraction], c.anySet(biased).Not()
	return c.or(nan, c.and(integerBit.Not(), tiny.Not())), slices.Concat(x[:f.Fraction], Word{c.mux(tiny, integerBit, biased[0])}, biased[1:])
}

// compare returns three bits, of which at most one is set.
func (c *Circuit) compare(f fp.Format, x, y Word) (unordered, less, greater z.Lit) {
	xNaN, xMagnitude := c.order(f, x)
	yNaN, yMagnitude := c.order(f, y)
	unordered = c.or(xNaN, yNaN)
	distinct := c.and(unordered.Not(), c.or(c.anySet(xMagnitude), c.anySet(yMagnitude)))
	below, above := c.less(xMagnitude, yMagnitude), c.less(yMagnitude, xMagnitude)
	less = c.mux(sign(x), c.or(sign(y).Not(), above), c.and(sign(y).Not(), below))
	greater = c.mux(sign(x), c.and(sign(y), below), c.or(sign(y), above))
	return unordered, c.and(distinct, less), c.and(distinct, greater)
}
