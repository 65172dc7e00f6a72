// Package exprtest makes random expressions for tests, each with a reference
// meaning that does not pass through the simplifier.
package exprtest

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/lift/bv"
)

// A Term is an expression as built, with the meaning and text of what was asked for.
type Term struct {
	*expr.Expr
	Meaning func(input []byte) uint64
	Source  string
}

// A Generator makes terms that often share parts, so that rewrite rules fire.
type Generator struct {
	*rand.Rand
	Builder *expr.Builder
	Inputs  []uint32 // the ids of the bytes that Meaning is given
	made    []Term
}

// New returns a Generator over the given input bytes.
func New(seed uint64, inputs ...uint32) *Generator {
	return &Generator{Rand: rand.New(rand.NewPCG(seed, 1)), Builder: expr.NewBuilder(), Inputs: inputs}
}

// Witness returns the witness that gives the generator's bytes these values.
func (g *Generator) Witness(input []byte) (w expr.Witness) {
	for i, id := range g.Inputs {
		w = w.With(id, input[i])
	}
	return w
}

// Width returns a width, most often one of the processor's.
func (g *Generator) Width() uint8 {
	if g.IntN(5) == 0 {
		return uint8(1 + g.IntN(64))
	}
	return [...]uint8{1, 8, 8, 16, 32, 32, 64, 64}[g.IntN(8)]
}

// Value returns a number, most often one near an edge.
func (g *Generator) Value(width uint8) uint64 {
	power := uint64(1) << g.IntN(int(width))
	values := [...]uint64{
		0, 1, power, power - 1, -power, power + 1, g.Uint64(), g.Uint64N(256), -g.Uint64N(256),
		g.Uint64N(uint64(width) + 1), 8 * g.Uint64N(8), 1 << (width - 1), g.Uint64() >> g.IntN(64),
	}
	return values[g.IntN(len(values))] & bv.Mask(width)
}

// Input returns values for the generator's bytes.
func (g *Generator) Input() []byte {
	input := make([]byte, len(g.Inputs))
	for i := range input {
		input[i] = byte(g.Value(8))
	}
	return input
}

// Const returns a constant term.
func (g *Generator) Const(value uint64, width uint8) Term {
	return Term{g.Builder.Const(value, width), func([]byte) uint64 { return value }, fmt.Sprintf("%#x:%d", value, width)}
}

// Binary applies a binary operator.
func (g *Generator) Binary(op bv.Op, x, y Term) Term {
	meaning := func(in []byte) uint64 { return bv.Binary(op, x.Width(), x.Meaning(in), y.Meaning(in)) }
	return Term{g.Builder.Binary(op, x.Expr, y.Expr), meaning, fmt.Sprintf("(%s %s %s)", op, x.Source, y.Source)}
}

// Term returns a term with about depth levels of operators.
func (g *Generator) Term(width uint8, depth int) Term {
	if g.IntN(4) == 0 {
		for _, t := range slices.Backward(g.made) {
			if t.Width() == width && len(t.Source) < 40<<max(depth, 0) && g.IntN(3) == 0 {
				return t
			}
		}
	}
	t := g.fresh(width, depth-1)
	g.made = append(g.made[max(0, len(g.made)-12):], t)
	return t
}

func (g *Generator) operand(width uint8, depth int) Term {
	if g.IntN(3) == 0 {
		return g.Const(g.Value(width), width)
	}
	return g.Term(width, depth)
}

func (g *Generator) fresh(width uint8, depth int) Term {
	b := g.Builder
	switch kind := g.IntN(24); {
	case depth < 0:
		i := g.IntN(len(g.Inputs))
		return g.resize(Term{b.Input(g.Inputs[i]), func(in []byte) uint64 { return uint64(in[i]) }, fmt.Sprint("in", i)}, width)
	case width == 1 && kind < 14:
		return g.Comparison(depth)
	case kind < 8:
		common := [...]bv.Op{bv.Add, bv.Add, bv.Sub, bv.Sub, bv.Mul, bv.And, bv.Or, bv.Xor, bv.Shl, bv.LShr}
		return g.Binary(common[g.IntN(len(common))], g.Term(width, depth), g.operand(width, depth))
	case kind < 12:
		return g.Binary(bv.Add+bv.Op(g.IntN(int(bv.MaxS-bv.Add)+1)), g.operand(width, depth), g.operand(width, depth))
	case kind < 14:
		op, x := bv.Not+bv.Op(g.IntN(int(bv.ByteSwap-bv.Not)+1)), g.Term(width, depth)
		meaning := func(in []byte) uint64 { return bv.Unary(op, width, x.Meaning(in)) }
		return Term{b.Unary(op, x.Expr), meaning, fmt.Sprintf("(%s %s)", op, x.Source)}
	case kind < 16:
		cond, arms := g.Term(1, depth), [...]Term{g.operand(width, depth), g.operand(width, depth)}
		meaning := func(in []byte) uint64 { return arms[cond.Meaning(in)].Meaning(in) }
		return Term{b.Select(cond.Expr, arms[1].Expr, arms[0].Expr), meaning, fmt.Sprintf("(select %s %s %s)", cond.Source, arms[1].Source, arms[0].Source)}
	case kind < 19 && width > 1:
		return g.concat(width, depth)
	case kind == 19 && width == 64:
		op, x, y, z := bv.UDivWide+bv.Op(g.IntN(2)), g.operand(64, depth), g.operand(64, depth), g.operand(64, depth)
		meaning := func(in []byte) uint64 { return bv.DivideWide(op, x.Meaning(in), y.Meaning(in), z.Meaning(in)) }
		return Term{b.DivideWide(op, x.Expr, y.Expr, z.Expr), meaning, fmt.Sprintf("(%s %s %s %s)", op, x.Source, y.Source, z.Source)}
	case kind == 19:
		return g.lookup(width, depth)
	}
	return g.resize(g.Term(g.Width(), depth), width)
}

// Comparison returns a condition, often against a value that its operand can take.
func (g *Generator) Comparison(depth int) Term {
	op, x := bv.Eq+bv.Op(g.IntN(3)), g.Term(g.Width(), depth)
	y := g.Const(x.Meaning(g.Input()), x.Width())
	if g.IntN(2) == 0 {
		y = g.operand(x.Width(), depth)
	}
	if g.IntN(2) == 0 {
		x, y = y, x
	}
	return g.Binary(op, x, y)
}

func (g *Generator) concat(width uint8, depth int) Term {
	split := uint8(1 + g.IntN(int(width)-1))
	if split > 8 && g.IntN(2) == 0 {
		split &^= 7
	}
	high, low := g.operand(width-split, depth), g.operand(split, depth)
	if g.IntN(3) == 0 {
		whole := g.Term(width, depth)
		high, low = g.Extract(whole, split, width-split), g.Extract(whole, 0, split)
	}
	meaning := func(in []byte) uint64 { return high.Meaning(in)<<split | low.Meaning(in) }
	return Term{g.Builder.Concat(high.Expr, low.Expr), meaning, fmt.Sprintf("(concat %s %s)", high.Source, low.Source)}
}

func (g *Generator) lookup(width uint8, depth int) Term {
	index, table := g.Term(g.Width(), depth), make([]uint64, g.IntN(40))
	for i := range table {
		table[i] = g.Value(width)
	}
	meaning := func(in []byte) uint64 {
		if i := index.Meaning(in); i < uint64(len(table)) {
			return table[i]
		}
		return 0
	}
	return Term{g.Builder.Lookup(index.Expr, slices.Clone(table), width), meaning, fmt.Sprintf("(lookup %s)", index.Source)}
}

// Extract takes a run of x's bits.
func (g *Generator) Extract(x Term, low, width uint8) Term {
	meaning := func(in []byte) uint64 { return x.Meaning(in) >> low & bv.Mask(width) }
	return Term{g.Builder.Extract(x.Expr, low, width), meaning, fmt.Sprintf("(extract:%d@%d %s)", width, low, x.Source)}
}

func (g *Generator) resize(x Term, width uint8) Term {
	switch {
	case width == x.Width():
		return x
	case width < x.Width():
		spare := int(x.Width() - width)
		return g.Extract(x, uint8([...]int{0, spare, g.IntN(spare + 1)}[g.IntN(3)]), width)
	case g.IntN(3) > 0:
		return Term{g.Builder.ZExt(x.Expr, width), x.Meaning, fmt.Sprintf("(zext:%d %s)", width, x.Source)}
	}
	meaning := func(in []byte) uint64 { return uint64(bv.Signed(x.Meaning(in), x.Width())) & bv.Mask(width) }
	return Term{g.Builder.SExt(x.Expr, width), meaning, fmt.Sprintf("(sext:%d %s)", width, x.Source)}
}
