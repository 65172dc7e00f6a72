package expr_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/expr/exprtest"
	"github.com/binexec/binexec/lift/bv"
)

func checkMeaning(t *testing.T, g *exprtest.Generator, evaluator *expr.Evaluator, term exprtest.Term) {
	t.Helper()
	lo, hi := term.Bounds()
	zeros, ones := term.KnownBits()
	_, isConst := term.Const()
	if isConst != (zeros|ones == bv.Mask(term.Width())) {
		t.Fatalf("%s: constant is %v with known bits %#x and %#x", term.Source, isConst, zeros, ones)
	}
	for range 12 {
		input := g.Input()
		want := term.Meaning(input)
		if got := evaluator.Eval(term.Expr, g.Witness(input)); got != want {
			t.Fatalf("%s\nbecame %s\non %v: got %#x, want %#x", term.Source, term.Expr, input, got, want)
		}
		if want < lo || want > hi || want&zeros != 0 || want&ones != ones {
			t.Fatalf("%s\non %v: %#x is outside %+x", term.Source, input, want, term.Values())
		}
	}
}

func TestSimplifierKeepsMeaning(t *testing.T) {
	g, evaluator := exprtest.New(1, 0, 1, 2), expr.NewEvaluator()
	for i := range 60_000 {
		width := g.Width()
		term := g.Term(width, 1+i%5)
		if term.Width() != width {
			t.Fatalf("%s has %d bits, want %d", term.Source, term.Width(), width)
		}
		checkMeaning(t, g, evaluator, term)
	}
}

func TestReciprocalsKeepMeaning(t *testing.T) {
	g, evaluator := exprtest.New(2, 0, 1, 2), expr.NewEvaluator()
	for range 4000 {
		x, divisor, shift := g.Term(64, 2), 3+g.Uint64N(1000), g.Uint64N(40)
		op, reciprocal := bv.Mul, 1<<shift/divisor+g.Uint64N(3)
		if g.IntN(2) == 0 {
			shift %= 4
			op, reciprocal = bv.MulHighU, bv.DivideWide(bv.UDivWide, 1<<shift, 0, divisor)+g.Uint64N(3)
		}
		quotient := g.Binary(bv.LShr, g.Binary(op, x, g.Const(reciprocal, 64)), g.Const(shift, 64))
		checkMeaning(t, g, evaluator, g.Binary(bv.Sub, x, g.Binary(bv.Mul, quotient, g.Const(divisor, 64))))
	}
}

func word(b *expr.Builder, first, count uint32) *expr.Expr {
	e := b.Input(first)
	for i := uint32(1); i < count; i++ {
		e = b.Concat(b.Input(first+i), e)
	}
	return e
}

func TestIdiomsSimplify(t *testing.T) {
	b := expr.NewBuilder()
	c64 := func(value uint64) *expr.Expr { return b.Const(value, 64) }
	by := func(op bv.Op, x *expr.Expr, value uint64) *expr.Expr {
		return b.Binary(op, x, b.Const(value, x.Width()))
	}
	reload := func(e *expr.Expr) *expr.Expr {
		whole := b.Extract(e, 0, 8)
		for low := uint8(8); low < e.Width(); low += 8 {
			whole = b.Concat(b.Extract(e, low, 8), whole)
		}
		return whole
	}
	c, d := b.Input(0), b.Input(1)
	wide, p, q := b.ZExt(c, 64), word(b, 8, 8), b.Binary(bv.Mul, word(b, 16, 8), word(b, 24, 8))
	n32 := word(b, 40, 4)
	tenth32 := b.Extract(by(bv.LShr, by(bv.Mul, b.ZExt(n32, 64), 0xcccccccd), 35), 0, 32)
	lane := func(x *expr.Expr) *expr.Expr {
		return b.Extract(b.Select(b.EqConst(x, 0), b.Const(0xff, 8), b.Const(0, 8)), 7, 1)
	}
	for name, pair := range map[string][2]*expr.Expr{
		"pointer difference": {b.Sub(b.Add(p, wide), p), wide},
		"deep difference":    {b.Sub(b.Add(b.Add(p, q), wide), b.Add(p, q)), wide},
		"pointer equality":   {b.Eq(b.Add(c64(0x5000), by(bv.Shl, wide, 3)), c64(0x5010)), b.EqConst(c, 2)},
		"pointer order":      {b.Ult(b.Add(c64(0x5000), wide), c64(0x5010)), b.Ult(c, b.Const(16, 8))},
		"times ten":          {by(bv.Shl, b.Add(q, by(bv.Shl, q, 2)), 1), by(bv.Mul, q, 10)},
		"reloaded product":   {reload(q), q},
		"reloaded sum":       {reload(b.Add(p, wide)), b.Add(p, wide)},
		"reloaded signed":    {reload(b.SExt(c, 32)), b.SExt(c, 32)},
		"partial register":   {b.Extract(b.Concat(b.Extract(q, 8, 56), c), 0, 8), c},
		"assembled word":     {b.Or(wide, by(bv.Shl, b.ZExt(d, 64), 8)), b.ZExt(word(b, 0, 2), 64)},
		"narrow arithmetic":  {b.Extract(by(bv.Add, wide, 5), 0, 8), by(bv.Add, c, 5)},
		"flag":               {b.EqConst(b.ZExt(b.Ult(c, d), 32), 0), b.Ule(d, c)},
		"byte difference":    {b.EqConst(b.Sub(b.ZExt(c, 32), b.ZExt(d, 32)), 0), b.Eq(c, d)},
		"rotate back":        {by(bv.RotL, by(bv.RotL, q, 17), 47), q},
		"swap back":          {b.Unary(bv.ByteSwap, b.Unary(bv.ByteSwap, q)), q},
		"tenth":              {by(bv.LShr, by(bv.MulHighU, q, 0xcccccccccccccccd), 3), by(bv.UDiv, q, 10)},
		"last digit":         {b.Sub(n32, by(bv.Mul, tenth32, 10)), by(bv.URem, n32, 10)},
		"either is zero":     {b.EqConst(b.Binary(bv.MinU, c, d), 0), b.Or(b.EqConst(c, 0), b.EqConst(d, 0))},
		"first match": {
			b.EqConst(b.Unary(bv.TrailingZeros, b.ZExt(b.Concat(lane(d), lane(c)), 32)), 1),
			b.And(b.EqConst(d, 0), b.Not(b.EqConst(c, 0))),
		},
	} {
		if !pair[0].Same(pair[1]) {
			t.Errorf("%s: got %s, want %s", name, pair[0], pair[1])
		}
	}
}

func TestDeepSharedTerms(t *testing.T) {
	b, evaluator, w := expr.NewBuilder(), expr.NewEvaluator(), expr.NewWitness([]byte{3, 5})
	e, want := b.ZExt(b.Input(0), 32), uint32(3)
	for range 40_000 {
		mixed := b.Xor(b.Add(e, b.ZExt(b.Input(1), 32)), b.Binary(bv.LShr, e, b.Const(3, 32)))
		e, want = b.Extract(b.Add(b.ZExt(mixed, 64), b.ZExt(e, 64)), 0, 32), ((want+5)^want>>3)+want
		if got := evaluator.Eval(b.Extract(e, 0, 8), w); got != uint64(want&0xff) {
			t.Fatalf("at depth %d: got %#x, want %#x", e.Depth(), got, want&0xff)
		}
	}
	if got := expr.NewEvaluator().Eval(e, w); got != uint64(want) {
		t.Errorf("got %#x, want %#x", got, want)
	}
	if text := e.String(); len(text) > 10_000 {
		t.Errorf("String has %d bytes", len(text))
	}
}

func TestWitnessIsPersistent(t *testing.T) {
	g := exprtest.New(3)
	for _, size := range []int{0, 1, 64, 65, 1024, 1025, 70_000} {
		model := bytes.Repeat([]byte{7}, size)
		w := expr.NewWitness(model)
		for range 50 {
			id, value := g.IntN(len(model)+40), byte(g.Value(8))
			next := append(slices.Clone(model), make([]byte, max(0, id+1-len(model)))...)
			next[id] = value
			derived := w.With(uint32(id), value)
			if !bytes.Equal(w.Bytes(), model) || !bytes.Equal(derived.Bytes(), next) || derived.Byte(uint32(id)) != value {
				t.Fatalf("setting byte %d of %d went wrong", id, len(model))
			}
			w, model = derived, next
		}
	}
}

func BenchmarkByteCondition(bench *testing.B) {
	b, evaluator, w := expr.NewBuilder(), expr.NewEvaluator(), expr.NewWitness([]byte("a"))
	for bench.Loop() {
		digit := b.Sub(b.ZExt(b.Input(0), 32), b.Const('0', 32))
		evaluator.Eval(b.Ule(b.Extract(digit, 0, 8), b.Const(9, 8)), w)
	}
}
