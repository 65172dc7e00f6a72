package expr_test

import (
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/expr/exprtest"
	"github.com/binexec/binexec/lift/bv"
)

func TestSubstituteKeepsMeaning(t *testing.T) {
	const replaced = 2
	g, b, evaluator := exprtest.New(3, 0, 1, replaced), expr.NewBuilder(), expr.NewEvaluator()
	for i := range 5000 {
		term := g.Term(g.Width(), 1+i%5)
		result := b.Substitute(term.Expr, replaced, func(part *expr.Expr) *expr.Expr {
			if part.Op() != bv.Input {
				return nil
			}
			return b.Xor(b.Input(0), b.Input(1))
		})
		w := g.Witness(g.Input())
		got, want := evaluator.Eval(result, w), evaluator.Eval(term.Expr, w.With(replaced, w.Byte(0)^w.Byte(1)))
		if got != want || result.MentionsFrom(replaced) {
			t.Fatalf("%s\nbecame %s: got %#x, want %#x", term.Expr, result, got, want)
		}
	}
}
