package expr_test

import (
	"reflect"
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

func TestDeepEqualAgreesWithReflectionButForTheFormsOfExpressions(t *testing.T) {
	type holder struct {
		terms []*expr.Expr
		data  []byte
		named map[string]any
		next  *holder
	}
	sumAt := func(b *expr.Builder, id uint32) *expr.Expr { return b.Add(b.Input(id), b.Input(id+1)) }
	fill := func(e *expr.Expr) *holder {
		h := &holder{terms: []*expr.Expr{nil, e}, data: []byte("a"), named: map[string]any{"a": [1]int{1}}}
		h.next = h
		return h
	}
	warm := expr.NewBuilder()
	elsewhere, moved, fresh := sumAt(warm, 0), sumAt(warm, 5), sumAt(expr.NewBuilder(), 5)
	if !expr.DeepEqual(fill(moved), fill(fresh)) {
		t.Error("two forms of one expression differ")
	}
	for i, change := range []func(*holder){
		func(*holder) {},
		func(h *holder) { h.terms[1] = elsewhere },
		func(h *holder) { h.terms[1] = nil },
		func(h *holder) { h.terms = h.terms[:1] },
		func(h *holder) { h.data[0]++ },
		func(h *holder) { h.named["a"] = [1]int{2} },
		func(h *holder) { h.named["a"] = 1 },
		func(h *holder) { h.named = map[string]any{"b": nil} },
		func(h *holder) { h.next = nil },
		func(h *holder) { h.next = fill(moved) },
	} {
		x, y := fill(moved), fill(moved)
		change(y)
		if want := reflect.DeepEqual(x, y); expr.DeepEqual(x, y) != want || expr.DeepEqual(y, x) != want {
			t.Errorf("change %d: want %v", i, want)
		}
	}
}
