// Package circuit builds bit-vector operators from gates, and solves the result
// with the SAT solver gini.
package circuit

import (
	"github.com/go-air/gini"
	"github.com/go-air/gini/z"
)

// The constants are the two literals of the first variable.
const (
	on  z.Lit = 2
	off z.Lit = 3
)

// A Word is a value as literals, the lowest bit first. Words are never changed.
type Word []z.Lit

// A GateKind is the function that a gate computes.
type GateKind uint8

// The kinds of gates.
const (
	AndGate GateKind = iota
	XorGate
	MuxGate
	MajorityGate
)

type gate struct {
	kind    GateKind
	x, y, z z.Lit
}

// A Circuit is one SAT problem. Gates on constants fold, and equal gates are shared.
type Circuit struct {
	sat          *gini.Gini
	gates        map[gate]z.Lit
	last         z.Var
	onGate       func() (abandon bool)
	abandoned    bool
	contradicted bool
}

// New returns an empty Circuit. It calls onGate for each new gate; once that
// returns true, building costs next to nothing and Solve does not finish.
func New(onGate func() (abandon bool)) *Circuit {
	c := &Circuit{sat: gini.New(), gates: map[gate]z.Lit{}, last: on.Var(), onGate: onGate}
	c.clause(on)
	return c
}

func (c *Circuit) clause(literals ...z.Lit) {
	for _, literal := range literals {
		c.sat.Add(literal)
	}
	c.sat.Add(z.LitNull)
}

func (c *Circuit) fresh() z.Lit {
	c.last++
	return c.last.Pos()
}

// Variable returns a word that may take any value.
func (c *Circuit) Variable(width uint8) Word {
	return build(int(width), func(int) z.Lit { return c.fresh() })
}

// Const returns a word with a fixed value.
func (c *Circuit) Const(value uint64, width uint8) Word { return constant(value, int(width)) }

func constant(value uint64, width int) Word {
	return build(width, func(i int) z.Lit { return off ^ z.Lit(value>>i&1) })
}

func build(width int, bit func(i int) z.Lit) Word {
	word := make(Word, width)
	for i := range word {
		word[i] = bit(i)
	}
	return word
}

// Pin requires the given bits of x to be clear and set, and returns x with
// constants in their place.
func (c *Circuit) Pin(x Word, zeros, ones uint64) Word {
	return build(len(x), func(i int) z.Lit {
		switch {
		case ones>>i&1 != 0:
			c.require(x[i])
			return on
		case zeros>>i&1 != 0:
			c.require(x[i].Not())
			return off
		}
		return x[i]
	})
}

func (c *Circuit) require(x z.Lit) {
	if x == off {
		c.contradicted = true
	} else if x != on {
		c.clause(x)
	}
}

// Value returns x's value in the solution found.
func (c *Circuit) Value(x Word) (value uint64) {
	for i, bit := range x {
		// A variable that is in no clause is unknown to gini, and taken as false.
		if set := bit.Var() <= c.sat.MaxVar() && c.sat.Value(bit.Var().Pos()); set == bit.IsPos() {
			value |= 1 << i
		}
	}
	return value
}

// output returns the literal that g computes, defining it if it is new.
func (c *Circuit) output(g gate) z.Lit {
	if c.abandoned {
		return off
	}
	out, ok := c.gates[g]
	if ok {
		return out
	}
	out = c.fresh()
	c.gates[g] = out
	c.abandoned = c.onGate()
	if g.kind == AndGate {
		c.clause(out.Not(), g.x)
		c.clause(out.Not(), g.y)
		c.clause(out, g.x.Not(), g.y.Not())
		return out
	}
	// The other gates have the same clauses for either value of the output.
	for flip := range z.Lit(2) {
		switch g.kind {
		case XorGate:
			c.clause(out^flip, g.x, g.y.Not()^flip)
			c.clause(out^flip, g.x.Not(), g.y^flip)
		case MuxGate:
			c.clause(out^flip, g.x.Not(), g.y.Not()^flip)
			c.clause(out^flip, g.x, g.z.Not()^flip)
		default:
			c.clause(out^flip, g.x.Not()^flip, g.y.Not()^flip)
			c.clause(out^flip, g.x.Not()^flip, g.z.Not()^flip)
			c.clause(out^flip, g.y.Not()^flip, g.z.Not()^flip)
		}
	}
	return out
}

func (c *Circuit) and(x, y z.Lit) z.Lit {
	x, y = min(x, y), max(x, y)
	switch {
	case x == on || x == y:
		return y
	case x == off || x == y.Not():
		return off
	}
	return c.output(gate{kind: AndGate, x: x, y: y})
}

func (c *Circuit) or(x, y z.Lit) z.Lit { return c.and(x.Not(), y.Not()).Not() }

func (c *Circuit) xor(x, y z.Lit) z.Lit {
	negated := (x ^ y) & 1
	x, y = min(x, y)&^1, max(x, y)&^1
	switch x {
	case y:
		return off ^ negated
	case on:
		return y.Not() ^ negated
	}
	return c.output(gate{kind: XorGate, x: x, y: y}) ^ negated
}

func (c *Circuit) mux(cond, ifSet, ifClear z.Lit) z.Lit {
	switch {
	case cond == on || ifSet == ifClear:
		return ifSet
	case cond == off:
		return ifClear
	case ifSet == on || ifSet == cond:
		return c.or(cond, ifClear)
	case ifSet == off || ifSet == cond.Not():
		return c.and(cond.Not(), ifClear)
	case ifClear == on || ifClear == cond.Not():
		return c.or(cond.Not(), ifSet)
	case ifClear == off || ifClear == cond:
		return c.and(cond, ifSet)
	case ifSet == ifClear.Not():
		return c.xor(cond, ifClear)
	}
	return c.output(gate{MuxGate, cond, ifSet, ifClear})
}

func (c *Circuit) majority(x, y, carry z.Lit) z.Lit {
	first, last := min(x, y, carry), max(x, y, carry)
	middle := x ^ y ^ carry ^ first ^ last
	switch {
	case first == middle || middle == last:
		return middle
	case first == middle.Not():
		return last
	case middle == last.Not():
		return first
	case first == on:
		return c.or(middle, last)
	case first == off:
		return c.and(middle, last)
	}
	return c.output(gate{MajorityGate, first, middle, last})
}
