package approx_test

import (
	"testing"

	"github.com/binexec/binexec/binexec/expr/exprtest"
	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
)

// around returns a random set that holds value.
func around(t *testing.T, g *exprtest.Generator, value uint64, width uint8) approx.Set {
	span := g.Value(width)
	below := min(span, g.Value(width))
	set, known := approx.Range(value-below, value-below+span, width), g.Value(width)
	if g.IntN(2) == 0 {
		set.Zeros, set.Ones = ^value&known, value&known
	}
	tight, ok := set.Meet(approx.Full(width))
	if !ok || !tight.Has(value) {
		t.Fatalf("tightening %+x lost %#x", set, value)
	}
	return tight
}

// randomOperation returns an operator with concrete operands and their result.
func randomOperation(g *exprtest.Generator) (o approx.Operation, args []approx.Set, result uint64) {
	width := g.Width()
	x, y, other := g.Value(width), g.Value(width), uint8(1+g.IntN(int(width)))
	o = approx.Operation{Op: bv.Add + bv.Op(g.IntN(int(bv.Concat))), Width: width}
	args = []approx.Set{approx.Exact(x, width), approx.Exact(y, width)}
	part := approx.Exact(x&bv.Mask(other), other)
	switch {
	case o.Op.IsBinary():
		if o.Op.IsComparison() {
			o.Width = 1
		}
		return o, args, bv.Binary(o.Op, width, x, y)
	case o.Op.IsUnary():
		return o, args[:1], bv.Unary(o.Op, width, x)
	case o.Op == bv.Select:
		unset := g.Uint64N(2)
		return o, append([]approx.Set{approx.Exact(1-unset, 1)}, args...), args[unset].Start
	case o.Op == bv.ZExt && other < width:
		return o, []approx.Set{part}, part.Start
	case o.Op == bv.SExt && other < width:
		return o, []approx.Set{part}, uint64(bv.Signed(x, other)) & bv.Mask(width)
	case o.Op == bv.Extract:
		o.Width, o.Low = other, uint8(g.IntN(int(width-other)+1))
		return o, args[:1], x >> o.Low & bv.Mask(other)
	case o.Op == bv.Concat && other < width:
		return o, []approx.Set{approx.Exact(x>>other, width-other), part}, x
	}
	return randomOperation(g)
}

func TestTransfersLoseNoValue(t *testing.T) {
	g := exprtest.New(1)
	for range 600_000 {
		o, args, result := randomOperation(g)
		for i, arg := range args {
			o.Args[i] = around(t, g, arg.Start, arg.Width)
		}
		set := o.Forward()
		if lo, hi := set.Bounds(); !set.Has(result) || result < lo || result > hi || set.Width != o.Width {
			t.Fatalf("forward %s %+x of %x: %+x lacks %#x", o.Op, o, args, set, result)
		}
		wanted := around(t, g, result, o.Width)
		for i, arg := range args {
			needed := o.Backward(i, wanted)
			if both, ok := o.Args[i].Meet(needed); !ok || !both.Has(arg.Start) || !needed.Has(arg.Start) {
				t.Fatalf("backward %s %+x from %+x: operand %d, %+x, lacks %#x", o.Op, o, wanted, i, needed, arg.Start)
			}
		}
	}
}
