package circuit

import (
	"math/bits"
	"slices"

	"github.com/go-air/gini/z"

	"github.com/binexec/binexec/lift/fp"
)

// A float is a value of any format, or a result that is yet to be rounded. Of
// nan, infinite and zero, the first that is set counts.
type float struct {
	nan, infinite, zero z.Lit
	negative            z.Lit
	exponent            Word // signed and unbiased: the weight of the significand's top bit
	significand         Word // normalised, or all clear for zero; the lowest bit may stand for more
	payload             Word // of a NaN: a significand laid out as in the extended format, then the sign
}

// A unit builds the circuit of one floating-point function.
type unit struct {
	*Circuit
	exponentBits int
	mode         Word
}

// quietBit is the place in a payload of the bit that makes a NaN quiet.
const quietBit = 62

func exponentBits(f fp.Format) int { return bits.Len(uint(f.Bias())) + 1 }

func invalidPayload() Word { return Concat(Word{on}, constant(3<<62, 64)) }

func (u *unit) number(value int) Word { return constant(uint64(value), u.exponentBits) }

func (c *Circuit) plus(x, y Word) Word  { return c.add(x, y, off) }
func (c *Circuit) minus(x, y Word) Word { return c.add(x, not(y), on) }
func (c *Circuit) allSet(x Word) z.Lit  { return c.anySet(not(x)).Not() }

func (c *Circuit) increment(x Word, by z.Lit) Word { return c.add(x, constant(0, len(x)), by) }

// fit keeps the top of x, with what is cut off as a sticky bit.
func (c *Circuit) fit(x Word, width int) Word {
	if cut := len(x) - width; cut > 0 {
		return Concat(x[cut+1:], Word{c.anySet(x[:cut+1])})
	}
	return Concat(x, constant(0, width-len(x)))
}

func (c *Circuit) shiftRightSticky(x, count Word) Word {
	stages := min(len(count), bits.Len(uint(len(x)-1)))
	all := c.anySet(count[stages:])
	for stage, bit := range count[:stages] {
		x = c.choose(c.or(bit, all), pad(c.fit(x, len(x)-1<<stage), off, len(x)), x)
	}
	return x
}

// normalised returns a float whose significand's top bit, set or not, has the weight exponent.
func (u *unit) normalised(negative z.Lit, exponent, significand Word) float {
	isZero, count := u.anySet(significand).Not(), make(Word, bits.Len(uint(len(significand)-1)))
	for stage := range slices.Backward(count) {
		kept := len(significand) - 1<<stage
		count[stage] = u.anySet(significand[kept:]).Not()
		significand = u.choose(count[stage], u.fit(significand[:kept], len(significand)), significand)
	}
	return float{off, off, isZero, negative, u.minus(exponent, pad(count, off, len(exponent))), significand, invalidPayload()}
}

// nearlyNormalised is like normalised, for a significand with at most one leading zero.
func (u *unit) nearlyNormalised(negative z.Lit, exponent, significand Word) float {
	top := sign(significand)
	return float{
		negative: negative, payload: invalidPayload(),
		exponent:    u.add(exponent, u.number(-1), top),
		significand: u.choose(top, significand, u.fit(significand[:len(significand)-1], len(significand))),
	}
}

func (u *unit) decode(f fp.Format, x Word) float {
	if f.IsInteger() {
		return u.normalised(sign(x), u.number(len(x)-1), u.magnitude(x))
	}
	fraction, biased := x[:f.Fraction], x[len(x)-1-exponentBits(f):len(x)-1]
	tiny, special := u.anySet(biased).Not(), u.allSet(biased)
	integerBit, unsupported := tiny.Not(), off
	if f == fp.Extended {
		integerBit = x[f.Fraction]
		unsupported = u.and(tiny.Not(), integerBit.Not())
	}
	biased = pad(Concat(biased[1:], Word{u.or(biased[0], tiny)}), off, u.exponentBits)
	result := u.normalised(sign(x), u.minus(biased, u.number(f.Bias())), Concat(Word{integerBit}, fraction))
	result.nan, result.infinite = u.or(unsupported, u.and(special, u.anySet(fraction))), special
	result.payload = u.choose(unsupported, invalidPayload(), Concat(Word{sign(x)}, u.fit(Concat(Word{on}, fraction), 64)))
	return result
}

func (u *unit) modeIs(mode fp.Rounding) z.Lit {
	return u.anySet(zip(u.mode, constant(uint64(mode), 2), u.xor)).Not()
}

func (u *unit) directedAway(negative z.Lit) z.Lit {
	return u.mux(negative, u.modeIs(fp.Down), u.modeIs(fp.Up))
}

// dropTwoBits rounds off the guard and sticky bits of x. The result has a bit for the carry.
func (u *unit) dropTwoBits(negative z.Lit, x Word) Word {
	nearest := u.and(x[1], u.or(x[0], x[2]))
	directed := u.and(u.directedAway(negative), u.or(x[0], x[1]))
	return u.increment(pad(x[2:], off, len(x)-1), u.mux(u.modeIs(fp.ToNearest), nearest, directed))
}

// encode rounds x to a precision, which only in the extended format may be less than the format's.
func (u *unit) encode(f fp.Format, precision int, x float) Word {
	biased := u.plus(x.exponent, u.number(f.Bias()))
	shortfall := u.minus(u.number(1), biased)
	tiny := sign(shortfall).Not()
	significand := u.shiftRightSticky(u.fit(x.significand, precision+2), u.choose(tiny, shortfall, u.number(0)))
	significand = u.dropTwoBits(x.negative, significand)
	carry := significand[precision]
	normal := u.or(carry, significand[precision-1])
	significand = Concat(Word{normal}, significand[:precision-1])
	biased = u.choose(normal, u.increment(u.choose(tiny, u.number(1), biased), carry), u.number(0))

	special, width := 2*f.Bias()+1, int(f.Fraction)+1
	join := func(negative z.Lit, biased, significand Word) Word {
		significand = u.fit(significand, width)
		if f != fp.Extended {
			significand = significand[:f.Fraction]
		}
		return slices.Concat(significand, biased[:exponentBits(f)], Word{negative})
	}
	infinity := join(x.negative, u.number(special), Word{on})
	largest := join(x.negative, u.number(special-1), pad(nil, on, precision))
	overflown := u.choose(u.or(u.modeIs(fp.ToNearest), u.directedAway(x.negative)), infinity, largest)
	result := u.choose(u.less(biased, u.number(special)), join(x.negative, biased, significand), overflown)
	result = u.choose(x.zero, join(x.negative, u.number(0), nil), result)
	result = u.choose(x.infinite, infinity, result)
	return u.choose(x.nan, join(sign(x.payload), u.number(special), x.payload[64-width:64]), result)
}

func (u *unit) quietedIf(cond z.Lit, x float) float {
	x.payload = slices.Clone(x.payload)
	x.payload[quietBit] = u.or(cond, x.payload[quietBit])
	return x
}

// orNaN returns the first NaN among the operands, or else result.
func (u *unit) orNaN(result float, operands ...float) float {
	for _, x := range slices.Backward(operands) {
		result.nan, result.payload = u.or(x.nan, result.nan), u.choose(x.nan, x.payload, result.payload)
	}
	return u.quietedIf(on, result)
}

func (u *unit) chooseFloat(cond z.Lit, x, y float) float {
	width := max(len(x.significand), len(y.significand))
	return float{
		u.mux(cond, x.nan, y.nan), u.mux(cond, x.infinite, y.infinite), u.mux(cond, x.zero, y.zero),
		u.mux(cond, x.negative, y.negative), u.choose(cond, x.exponent, y.exponent),
		u.choose(cond, u.fit(x.significand, width), u.fit(y.significand, width)), u.choose(cond, x.payload, y.payload),
	}
}

// fixedPoint rounds the magnitude of an x below 2**width to an integer, of one more bit.
func (u *unit) fixedPoint(x float, width int) Word {
	shift := u.minus(u.number(width-1), x.exponent)
	return u.dropTwoBits(x.negative, u.shiftRightSticky(u.fit(x.significand, width+2), shift))
}

// reaches returns whether x's magnitude is at least 2**power.
func (u *unit) reaches(x float, power int) z.Lit {
	return u.or(x.infinite, u.and(x.zero.Not(), u.lessSigned(x.exponent, u.number(power)).Not()))
}

func (u *unit) whole(x float) float {
	width := len(x.significand)
	result := u.chooseFloat(u.reaches(x, width-1), x, u.normalised(x.negative, u.number(width-1), u.fixedPoint(x, width)[:width]))
	result.nan = off
	return result
}

func (u *unit) integer(x float, width int) Word {
	magnitude := u.fixedPoint(x, width-1)
	invalid := u.or(u.or(x.nan, u.reaches(x, width-1)), sign(magnitude))
	return u.choose(invalid, u.fit(Word{on}, width), u.negateIf(x.negative, magnitude))
}
