package circuit

import (
	"github.com/go-air/gini/z"

	"github.com/binexec/binexec/lift/fp"
)

// Call applies a floating-point function. A transcendental one may take any
// value, so a proof still holds but a solution may not.
func (c *Circuit) Call(f fp.Func, args ...Word) Word {
	m, wantsExceptions := f.Operation().Meaning(), f != f.Operation()
	operands, last := unpack(m, args[:f.Arity()])
	switch m.Op {
	case fp.OpTranscendental:
		return c.Variable(f.Width())
	case fp.OpCompare, fp.OpMin, fp.OpMax:
		if !wantsExceptions {
			return c.relate(m, operands[0], operands[1])
		}
	case fp.OpReciprocal:
		return c.flush(c.Call(fp.Div32, singleOne(), c.flush(args[0]), constant(0, 2)))
	case fp.OpReciprocalSqrt:
		return c.Call(fp.Div32, singleOne(), c.Call(fp.Sqrt32, c.flush(args[0]), constant(0, 2)), constant(0, 2))
	}
	const headroom = 3 // for products of denormals
	u := unit{Circuit: c, mode: constant(uint64(fp.ToNearest), 2)}
	for _, format := range [...]fp.Format{m.From, m.To} {
		if !format.IsInteger() {
			u.exponentBits = max(u.exponentBits, exponentBits(format)+headroom)
		}
	}
	if m.From == fp.Extended && m.To == fp.Extended {
		u.mode = last[2:]
	} else if len(last) >= 2 {
		u.mode = last[:2]
	}
	floats := make([]float, len(operands))
	for i, operand := range operands {
		floats[i] = u.decode(m.From, operand)
	}
	switch {
	case wantsExceptions:
		return u.exceptions(m, floats, operands, last)
	case m.Part == fp.Condition:
		_, condition := u.remainder(floats[0], floats[1], m.Op == fp.OpRemainderNearest)
		return condition
	case m.To.IsInteger():
		return u.integer(floats[0], int(m.To.Width))
	case m.To != fp.Extended:
		return u.encode(m.To, int(m.To.Fraction)+1, u.orNaN(u.exact(m.Op, floats, last), floats...))
	case m.Part == fp.Exponent:
		return u.x87(m, floats, operands, last)[64:]
	}
	return u.x87(m, floats, operands, last)[:64]
}

// unpack returns each number as one word, and the operand that controls the function, if any.
func unpack(m fp.Meaning, args []Word) (operands []Word, last Word) {
	if control := args[len(args)-1]; len(control) < 8 {
		args, last = args[:len(args)-1], control
	}
	switch {
	case m.From != fp.Extended:
		return args, last
	case len(args) == 2:
		return []Word{Concat(args[1], args[0])}, last
	}
	return []Word{Concat(args[2][16:], args[0]), Concat(args[2][:16], args[1])}, last
}

func singleOne() Word { return constant(uint64(fp.Single.Bias())<<fp.Single.Fraction, 32) }

// flush makes a denormal single zero.
func (c *Circuit) flush(x Word) Word {
	return c.choose(c.anySet(x[fp.Single.Fraction:len(x)-1]), x, c.fit(Word{sign(x)}, len(x)))
}

func (c *Circuit) relate(m fp.Meaning, x, y Word) Word {
	unordered, less, greater := c.compare(m.From, x, y)
	switch m.Op {
	case fp.OpMin:
		return c.choose(less, x, y)
	case fp.OpMax:
		return c.choose(greater, x, y)
	}
	return Word{c.or(unordered, less), off, unordered, off, off, off, c.or(less, greater).Not(), off}
}

func (u *unit) exact(op fp.Op, operands []float, last Word) float {
	x, y := operands[0], operands[min(1, len(operands)-1)]
	switch op {
	case fp.OpAdd:
		return u.sum(x, y)
	case fp.OpSub:
		return u.sum(x, u.negatedIf(on, y))
	case fp.OpMul:
		return u.product(x, y)
	case fp.OpDiv:
		return u.quotient(x, y)
	case fp.OpSqrt:
		return u.squareRoot(x)
	case fp.OpMulAdd:
		return u.mulAdd(x, y, operands[2], last[2], last[3])
	case fp.OpRound:
		return u.whole(x)
	case fp.OpScale:
		return u.scale(x, y)
	case fp.OpRemainder, fp.OpRemainderNearest:
		rest, _ := u.remainder(x, y, op == fp.OpRemainderNearest)
		return rest
	case fp.OpLogb:
		return u.logb(x)
	case fp.OpMantissa:
		x.exponent = u.number(0)
	}
	return x
}

// x87 returns all 80 bits of a result.
func (u *unit) x87(m fp.Meaning, floats []float, operands []Word, last Word) Word {
	if m.Op == fp.OpConvert {
		return u.encode(m.To, 64, u.quietedIf(u.anySet(last), floats[0]))
	}
	exact := u.exact(m.Op, floats, last)
	if len(floats) == 1 {
		exact = u.orNaN(exact, floats[0])
	} else {
		exact = u.orNaN(exact, u.survivingNaN(floats[0], floats[1], u.or(u.unsupported(operands[0]), u.unsupported(operands[1]))))
	}
	return u.byPrecision(m.Op, last, func(precision int) Word { return u.encode(m.To, precision, exact) })
}

// byPrecision returns the word for the precision that the x87's control bits select.
func (u *unit) byPrecision(op fp.Op, control Word, word func(precision int) Word) (result Word) {
	for field := range uint8(4) {
		switch chosen := u.anySet(zip(control[:2], constant(uint64(field), 2), u.xor)).Not(); {
		case chosen == off:
		case result == nil:
			result = word(op.Precision(field))
		default:
			result = u.choose(chosen, word(op.Precision(field)), result)
		}
	}
	return result
}

func (c *Circuit) unsupported(x Word) z.Lit { return c.and(x[63].Not(), c.anySet(x[64:79])) }

// survivingNaN picks the one with the larger significand, or else the positive one.
func (u *unit) survivingNaN(x, y float, unsupported z.Lit) float {
	rank := func(x float) Word { return Concat(Word{x.nan}, Concat(x.payload[:64], not(x.payload[64:]))) }
	payload := u.choose(u.less(rank(x), rank(y)), y.payload, x.payload)
	return float{nan: u.or(x.nan, y.nan), payload: u.choose(unsupported, invalidPayload(), payload)}
}
