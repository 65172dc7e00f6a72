package approx_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/fp/fptest"
)

// floatsAround returns a set that holds value, and often ends at other edge cases.
func floatsAround(rng *rand.Rand, value, one, other uint64, width uint8) approx.Set {
	switch rng.IntN(5) {
	case 0:
		return approx.Exact(value, width)
	case 1:
		return approx.Range(value-rng.Uint64N(4), value+rng.Uint64N(4), width)
	case 2:
		return approx.Range(min(value, one), max(value, one), width)
	}
	if s := approx.Range(one, other, width); s.Has(value) {
		return s
	}
	return approx.Full(width)
}

func TestCallsLoseNoValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for f := range fp.All {
		for range 600 {
			args, one, other := fptest.Operands(rng, f), fptest.Operands(rng, f), fptest.Operands(rng, f)
			o := approx.Operation{Op: bv.Call, Func: f, Width: f.Width()}
			for i := range f.Arity() {
				if o.Args[i] = approx.Exact(args[i], f.OperandWidth(i)); f.OperandWidth(i) >= 8 {
					o.Args[i] = floatsAround(rng, args[i], one[i], other[i], f.OperandWidth(i))
				}
			}
			result := f.Eval(args)
			if got := o.Forward(); !got.Has(result) {
				t.Fatalf("%s of %#x in %#x is %#x, not in %#x", f, args, o.Args, result, got)
			}
			wanted, i := floatsAround(rng, result, f.Eval(one), f.Eval(other), f.Width()), rng.IntN(f.Arity())
			if got := o.Backward(i, wanted); !got.Has(args[i]) {
				t.Fatalf("%s of %#x in %#x is in %#x, but operand %d is not in %#x", f, args, o.Args, wanted, i, got)
			}
		}
	}
}

func TestCallsAreInverted(t *testing.T) {
	exactly := func(value float64) approx.Set { return approx.Exact(math.Float64bits(value), 64) }
	o := approx.Operation{Op: bv.Call, Func: fp.Mul64, Width: 64, Args: [4]approx.Set{approx.Full(64), exactly(4), approx.Exact(0, 2)}}
	if got := o.Backward(0, exactly(-10)); !got.IsExact() || got.Start != math.Float64bits(-2.5) {
		t.Errorf("x*4 == -10 for x in %#x", got)
	}
}
