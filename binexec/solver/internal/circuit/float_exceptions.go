package circuit

import (
	"github.com/go-air/gini/z"

	"github.com/binexec/binexec/lift/fp"
)

// only returns the exceptions that are raised if cond holds, and none otherwise.
func (c *Circuit) only(cond z.Lit, exceptions uint64) Word {
	return c.choose(cond, constant(exceptions, 8), constant(0, 8))
}

func (c *Circuit) union(x, y Word) Word { return zip(x, y, c.or) }

// exceptions returns those that an operation raises.
func (u *unit) exceptions(m fp.Meaning, floats []float, operands []Word, last Word) Word {
	nan, signalling, denormal, infinite := off, off, off, off
	for i, x := range floats {
		nan, infinite = u.or(nan, x.nan), u.or(infinite, x.infinite)
		signalling = u.or(signalling, u.and(x.nan, x.payload[quietBit].Not()))
		if m.From == fp.Extended {
			signalling = u.or(signalling, u.unsupported(operands[i]))
		}
		if word := operands[i]; !m.From.IsInteger() && m.SignalsOnDenormals() {
			biased := word[len(word)-1-exponentBits(m.From) : len(word)-1]
			denormal = u.or(denormal, u.and(u.anySet(biased).Not(), x.zero.Not()))
		}
	}
	if m.Op == fp.OpMin || m.Op == fp.OpMax || m.Op == fp.OpConvert && m.To.IsInteger() {
		signalling = nan
	}
	exact := u.exact(m.Op, floats, last)
	raised := u.union(u.only(denormal, fp.Denormal), u.resultExceptions(m, floats[0], exact, last))
	raised = u.choose(u.and(exact.infinite, infinite.Not()), constant(fp.DivideByZero, 8), raised)
	raised = u.choose(exact.nan, constant(fp.Invalid, 8), raised)
	return u.choose(nan, u.only(signalling, fp.Invalid), raised)
}

func (u *unit) resultExceptions(m fp.Meaning, x, exact float, last Word) Word {
	switch {
	case m.Op == fp.OpCompare, m.Op == fp.OpMin, m.Op == fp.OpMax, m.Op == fp.OpConvert && m.To == fp.Extended:
		return constant(0, 8)
	case m.Op == fp.OpRound:
		return u.only(u.hasFraction(x), fp.Inexact)
	case m.To.IsInteger():
		width, whole := int(m.To.Width), u.whole(x)
		isPowerOfTwo := u.anySet(whole.significand[:len(whole.significand)-1]).Not()
		isLeast := u.allSet(Word{whole.negative, isPowerOfTwo, u.reaches(whole, width).Not()})
		return u.choose(u.and(u.reaches(whole, width-1), isLeast.Not()), constant(fp.Invalid, 8), u.only(u.hasFraction(x), fp.Inexact))
	case m.To == fp.Extended:
		return u.byPrecision(m.Op, last, func(precision int) Word { return u.roundingExceptions(m.To, precision, exact) })
	}
	return u.roundingExceptions(m.To, int(m.To.Fraction)+1, exact)
}

func (u *unit) hasFraction(x float) z.Lit {
	width := len(x.significand)
	aligned := u.shiftRightSticky(u.fit(x.significand, width+2), u.minus(u.number(width-1), x.exponent))
	return u.and(u.reaches(x, width-1).Not(), u.anySet(aligned[:2]))
}

// roundingExceptions returns what encode raises.
func (u *unit) roundingExceptions(f fp.Format, precision int, x float) Word {
	biased, unbounded := u.plus(x.exponent, u.number(f.Bias())), u.fit(x.significand, precision+2)
	rounded := u.increment(biased, sign(u.dropTwoBits(x.negative, unbounded)))
	isRounded := u.anySet(unbounded[:2])
	denormalised := u.shiftRightSticky(unbounded, u.minus(u.number(1), biased))
	tiny := u.union(constant(fp.Tiny, 8), u.only(u.anySet(denormalised[:2]), fp.Underflow|fp.Inexact))
	isTiny, overflows := u.lessSigned(rounded, u.number(1)), u.lessSigned(u.number(2*f.Bias()), rounded)
	outOfRange := u.union(u.choose(isTiny, tiny, constant(fp.Overflow|fp.Inexact, 8)), u.only(isRounded, fp.Rounded))
	return u.choose(u.or(x.zero, x.infinite), constant(0, 8), u.choose(u.or(isTiny, overflows), outOfRange, u.only(isRounded, fp.Inexact)))
}
