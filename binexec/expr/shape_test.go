package expr_test

import (
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/expr/exprtest"
)

func TestATermIsTheSameWhateverWasBuiltElsewhere(t *testing.T) {
	shared, evaluator := expr.NewBuilder(), expr.NewEvaluator()
	for seed := range uint64(20) {
		var shapes []expr.Hash
		for _, at := range []uint32{70, 0, 1, 63, 5000} {
			warm, cold := exprtest.New(seed, at, at+1, at+3), exprtest.New(seed, at, at+1, at+3)
			warm.Builder = shared
			checker := exprtest.New(seed, warm.Inputs...)
			for i := range 100 {
				got, want := warm.Term(warm.Width(), 1+i%5), cold.Term(cold.Width(), 1+i%5)
				if !got.Same(want.Expr) || got.Footprint() != want.Footprint() {
					t.Fatalf("at byte %d: got %s on %v, want %s on %v", at, got.Expr, got.Footprint(), want.Expr, want.Footprint())
				}
				if shapes = append(shapes, got.Shape()); got.Shape() != shapes[i] {
					t.Fatalf("%s has another shape at byte %d", got.Source, at)
				}
				checkMeaning(t, checker, evaluator, got)
			}
		}
	}
}
