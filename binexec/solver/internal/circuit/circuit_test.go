package circuit

import (
	"math"
	"testing"

	"github.com/binexec/binexec/binexec/expr/exprtest"
	"github.com/binexec/binexec/lift/bv"
)

func never() bool { return false }

// check shows that a circuit on operands with the given values must give want.
// Each operand bit is at random a constant, which tests the folding of gates, or
// a variable held to its value.
func check(t *testing.T, g *exprtest.Generator, name string, want uint64, circuit func(c *Circuit, operand func(uint64, uint8) Word) Word) {
	t.Helper()
	c := New(never)
	var values []uint64
	result := circuit(c, func(value uint64, width uint8) Word {
		values = append(values, value)
		word, folded := c.Variable(width), g.Value(width)
		c.Pin(word, ^value, value)
		return c.Pin(word, ^value&folded, value&folded)
	})
	differs := c.Binary(bv.Eq, result, c.Const(want, uint8(len(result))))[0].Not()
	if satisfiable, _, _ := c.Solve(t.Context(), math.MaxUint64); !satisfiable || c.Value(result) != want {
		t.Fatalf("%s:%d of %#x: satisfiable %v, got %#x, want %#x", name, len(result), values, satisfiable, c.Value(result), want)
	}
	c.require(differs)
	if satisfiable, _, _ := c.Solve(t.Context(), math.MaxUint64); satisfiable {
		t.Fatalf("%s:%d of %#x can also give %#x", name, len(result), values, c.Value(result))
	}
}

func TestOperatorsMatchConcreteValues(t *testing.T) {
	g := exprtest.New(1)
	for op := bv.Add; op <= bv.ByteSwap; op++ {
		for round := range 40 {
			width := uint8(1 + g.IntN(9))
			if round%8 == 0 {
				width = g.Width()
			}
			x, y := g.Value(width), g.Value(width)
			if op.IsUnary() {
				check(t, g, op.String(), bv.Unary(op, width, x), func(c *Circuit, operand func(uint64, uint8) Word) Word {
					return c.Unary(op, operand(x, width))
				})
				continue
			}
			check(t, g, op.String(), bv.Binary(op, width, x, y), func(c *Circuit, operand func(uint64, uint8) Word) Word {
				return c.Binary(op, operand(x, width), operand(y, width))
			})
		}
	}
}

func TestWideDivisionMatchesConcreteValues(t *testing.T) {
	g := exprtest.New(2)
	for round := range 12 {
		op, high, low, divisor := bv.UDivWide+bv.Op(round%2), g.Value(64), g.Value(64), g.Value(64)*uint64(min(round/2, 1))
		check(t, g, op.String(), bv.DivideWide(op, high, low, divisor), func(c *Circuit, operand func(uint64, uint8) Word) Word {
			return c.DivideWide(op, operand(high, 64), operand(low, 64), operand(divisor, 64))
		})
	}
}

func TestLookupMatchesTable(t *testing.T) {
	g := exprtest.New(3)
	for range 300 {
		width, entries := uint8(1+g.IntN(7)), make([]uint64, 128)
		table := entries[:g.IntN(70)]
		for i := range table {
			table[i] = g.Value(8)
		}
		index := g.Value(width)
		check(t, g, "lookup", entries[index], func(c *Circuit, operand func(uint64, uint8) Word) Word {
			return c.Lookup(operand(index, width), table, 8)
		})
	}
}
