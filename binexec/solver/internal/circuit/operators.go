package circuit

import (
	"math/bits"
	"slices"

	"github.com/go-air/gini/z"

	"github.com/binexec/binexec/lift/bv"
)

// Binary applies an operator for which IsBinary holds.
func (c *Circuit) Binary(op bv.Op, x, y Word) Word {
	switch op {
	case bv.Add:
		return c.add(x, y, off)
	case bv.Sub:
		return c.add(x, not(y), on)
	case bv.Mul:
		return c.multiply(x, y)
	case bv.MulHighU:
		return c.multiply(pad(x, off, 2*len(x)), pad(y, off, 2*len(x)))[len(x):]
	case bv.MulHighS:
		none := constant(0, len(x))
		high := c.Binary(bv.Sub, c.Binary(bv.MulHighU, x, y), c.choose(sign(x), y, none))
		return c.Binary(bv.Sub, high, c.choose(sign(y), x, none))
	case bv.UDiv, bv.URem:
		return c.divide(op == bv.UDiv, x, y)
	case bv.SDiv:
		return c.negateIf(c.xor(sign(x), sign(y)), c.divide(true, c.magnitude(x), c.magnitude(y)))
	case bv.SRem:
		return c.negateIf(sign(x), c.divide(false, c.magnitude(x), c.magnitude(y)))
	case bv.And:
		return zip(x, y, c.and)
	case bv.Or:
		return zip(x, y, c.or)
	case bv.Xor:
		return zip(x, y, c.xor)
	case bv.Shl:
		return reversed(c.shiftRight(reversed(x), y, off))
	case bv.LShr:
		return c.shiftRight(x, y, off)
	case bv.AShr:
		return c.shiftRight(x, y, sign(x))
	case bv.RotL:
		return c.rotateLeft(x, y)
	case bv.MinU:
		return c.choose(c.less(x, y), x, y)
	case bv.MaxU:
		return c.choose(c.less(x, y), y, x)
	case bv.MinS:
		return c.choose(c.lessSigned(x, y), x, y)
	case bv.MaxS:
		return c.choose(c.lessSigned(x, y), y, x)
	case bv.Eq:
		return Word{c.anySet(zip(x, y, c.xor)).Not()}
	case bv.Ult:
		return Word{c.less(x, y)}
	case bv.Slt:
		return Word{c.lessSigned(x, y)}
	}
	panic("circuit: not a binary operator: " + op.String())
}

// Unary applies an operator for which IsUnary holds.
func (c *Circuit) Unary(op bv.Op, x Word) Word {
	switch op {
	case bv.Not:
		return not(x)
	case bv.Neg:
		return c.negateIf(on, x)
	case bv.PopCount:
		return c.popCount(x, len(x))
	case bv.LeadingZeros:
		return c.trailingZeros(reversed(x))
	case bv.TrailingZeros:
		return c.trailingZeros(x)
	case bv.ByteSwap:
		whole := pad(x, off, 64)
		return build(64, func(i int) z.Lit { return whole[i^56] })[64-len(x):]
	}
	panic("circuit: not a unary operator: " + op.String())
}

// DivideWide applies UDivWide or URemWide.
func (c *Circuit) DivideWide(op bv.Op, high, low, divisor Word) Word {
	return c.divide(op == bv.UDivWide, Concat(high, low), divisor)[:len(low)]
}

// Select returns ifSet where the one bit of cond is set, and ifClear elsewhere.
func (c *Circuit) Select(cond, ifSet, ifClear Word) Word { return c.choose(cond[0], ifSet, ifClear) }

// Extend applies ZExt or SExt.
func (c *Circuit) Extend(op bv.Op, x Word, width uint8) Word {
	if op == bv.SExt {
		return pad(x, sign(x), int(width))
	}
	return pad(x, off, int(width))
}

// Concat returns the bits of high followed by those of low.
func Concat(high, low Word) Word { return slices.Concat(low, high) }

// Lookup returns table[index], or 0 beyond the table. Each bit is a decision
// diagram, which for a regular table collapses to a few gates or to a wire.
func (c *Circuit) Lookup(index Word, table []uint64, width uint8) Word {
	used := min(len(index), bits.Len(uint(len(table))))
	inside := c.anySet(index[used:]).Not()
	var varying uint64
	for _, value := range table {
		varying |= value
	}
	return build(int(width), func(bit int) z.Lit {
		if varying>>bit&1 == 0 {
			return off
		}
		return c.and(inside, c.lookupBit(index[:used], table, bit))
	})
}

func (c *Circuit) lookupBit(index Word, table []uint64, bit int) z.Lit {
	switch {
	case len(table) == 0 || c.abandoned:
		return off
	case len(index) == 0:
		return off ^ z.Lit(table[0]>>bit&1)
	}
	top, rest := sign(index), index[:len(index)-1]
	half := min(len(table), 1<<len(rest))
	ifSet, ifClear := off, off
	if top != off {
		ifSet = c.lookupBit(rest, table[half:], bit)
	}
	if top != on {
		ifClear = c.lookupBit(rest, table[:half], bit)
	}
	return c.mux(top, ifSet, ifClear)
}

func sign(x Word) z.Lit { return x[len(x)-1] }

func not(x Word) Word { return build(len(x), func(i int) z.Lit { return x[i].Not() }) }

func reversed(x Word) Word { return build(len(x), func(i int) z.Lit { return x[len(x)-1-i] }) }

func zip(x, y Word, join func(x, y z.Lit) z.Lit) Word {
	return build(len(x), func(i int) z.Lit { return join(x[i], y[i]) })
}

func pad(x Word, fill z.Lit, width int) Word {
	return build(width, func(i int) z.Lit {
		if i < len(x) {
			return x[i]
		}
		return fill
	})
}

func (c *Circuit) choose(cond z.Lit, ifSet, ifClear Word) Word {
	return zip(ifSet, ifClear, func(x, y z.Lit) z.Lit { return c.mux(cond, x, y) })
}

func (c *Circuit) anySet(x Word) z.Lit {
	some := off
	for _, bit := range x {
		some = c.or(some, bit)
	}
	return some
}

func (c *Circuit) add(x, y Word, carry z.Lit) Word {
	return build(len(x), func(i int) z.Lit {
		if i > 0 {
			carry = c.majority(x[i-1], y[i-1], carry)
		}
		return c.xor(c.xor(x[i], y[i]), carry)
	})
}

func (c *Circuit) negateIf(cond z.Lit, x Word) Word {
	return c.add(c.choose(cond, not(x), x), constant(0, len(x)), cond)
}

func (c *Circuit) magnitude(x Word) Word { return c.negateIf(sign(x), x) }

func (c *Circuit) less(x, y Word) z.Lit {
	carry := on
	for i := range x {
		carry = c.majority(x[i], y[i].Not(), carry)
	}
	return carry.Not()
}

func (c *Circuit) lessSigned(x, y Word) z.Lit {
	top := len(x) - 1
	return c.less(Concat(y[top:], x[:top]), Concat(x[top:], y[:top]))
}

func unknownBits(x Word) (count int) {
	for _, bit := range x {
		if bit != on && bit != off {
			count++
		}
	}
	return count
}

func (c *Circuit) multiply(x, y Word) Word {
	if unknownBits(x) < unknownBits(y) {
		x, y = y, x
	}
	product := constant(0, len(x))
	shifted := func(by int) Word { return Concat(x, constant(0, by))[:len(x)] }
	for i := 0; i < len(y); i++ {
		end := i
		for end < len(y) && y[end] == on {
			end++
		}
		if end-i > 2 { // a run of ones is a difference of two powers
			product = c.add(c.add(product, shifted(end), off), not(shifted(i)), on)
			i = end - 1
		} else if y[i] != off {
			product = c.add(product, c.choose(y[i], shifted(i), constant(0, len(x))), off)
		}
	}
	return product
}

// divide is long division. By zero it gives all ones and the dividend's low bits.
func (c *Circuit) divide(wantQuotient bool, x, y Word) Word {
	width := len(y)
	if slices.Contains(y, on) { // the remainder is below y, so y's leading zeros can go
		for sign(y) == off {
			y = y[:len(y)-1]
		}
	}
	divisor := pad(y, off, len(y)+1)
	quotient, rest := make(Word, len(x)), constant(0, len(y))
	for i, bit := range slices.Backward(x) {
		rest = Concat(rest, Word{bit})
		quotient[i] = c.less(rest, divisor).Not()
		rest = c.choose(quotient[i], c.add(rest, not(divisor), on), rest)[:len(y)]
	}
	if wantQuotient {
		return quotient
	}
	return pad(rest, off, width)
}

func (c *Circuit) shiftRight(x, count Word, fill z.Lit) Word {
	stages := min(len(count), bits.Len(uint(len(x)-1)))
	for stage, bit := range count[:stages] {
		x = c.choose(bit, pad(x[1<<stage:], fill, len(x)), x)
	}
	return c.choose(c.anySet(count[stages:]), pad(nil, fill, len(x)), x)
}

func (c *Circuit) rotateLeft(x, count Word) Word {
	by := 1 % len(x)
	for _, bit := range count {
		split := len(x) - by
		x = c.choose(bit, Concat(x[:split], x[split:]), x)
		by = 2 * by % len(x)
	}
	return x
}

func (c *Circuit) popCount(x Word, width int) Word {
	if len(x) == 1 {
		return pad(x, off, width)
	}
	return c.add(c.popCount(x[:len(x)/2], width), c.popCount(x[len(x)/2:], width), off)
}

func (c *Circuit) trailingZeros(x Word) Word {
	count := constant(uint64(len(x)), len(x))
	for i, bit := range slices.Backward(x) {
		count = c.choose(bit, constant(uint64(i), len(x)), count)
	}
	return count
}
