package circuit

import (
	"slices"
	"testing"

	"github.com/binexec/binexec/binexec/expr/exprtest"
	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/fp/fptest"
)

func TestCallsMatchConcreteValues(t *testing.T) {
	g := exprtest.New(4)
	for f := range fp.All {
		if f.Operation().Meaning().Op == fp.OpTranscendental {
			continue
		}
		call := func(c *Circuit, args [4]uint64, operand func(uint64, uint8) Word) Word {
			words := make([]Word, f.Arity())
			for i := range words {
				words[i] = operand(args[i], f.OperandWidth(i))
			}
			return c.Call(f, words...)
		}
		// On constants every gate folds, which is far quicker than solving.
		for c, round := New(never), 0; round < 300; round++ {
			args := fptest.Operands(g.Rand, f)
			if got, want := call(c, args, c.Const), f.Eval(args); !isConstant(got, want, f.Width()) {
				t.Errorf("%s of %#x is not %#x", f, args, want)
				break
			}
		}
		args := fptest.Operands(g.Rand, f)
		check(t, g, f.String(), f.Eval(args), func(c *Circuit, operand func(uint64, uint8) Word) Word { return call(c, args, operand) })
	}
}

func isConstant(x Word, value uint64, width uint8) bool {
	return slices.Equal(x, constant(value, int(width)))
}
