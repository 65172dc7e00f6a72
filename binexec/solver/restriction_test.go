package solver

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
)

// Whatever the relevant bytes can be on a path that implies a restriction, they can be on the path that was restricted.
func TestRestrictionAgainstEnumeration(t *testing.T) {
	const inputs, values = 4, 4
	b, random, evaluator := expr.NewBuilder(), rand.New(rand.NewPCG(1, 2)), expr.NewEvaluator()
	s := New(b, 1)
	randomPath := func() (*Path, []expr.Witness) {
		var p *Path
		var all []expr.Witness
		for n := range byte(255) {
			all = append(all, expr.NewWitness([]byte{n & 3, n >> 2 & 3, n >> 4 & 3, n >> 6}))
		}
		all = append(all, expr.NewWitness([]byte{3, 3, 3, 3}))
		for id := range uint32(inputs) {
			p = s.Assume(p, b.Ult(b.Input(id), b.Const(values, 8)))
		}
		for range random.IntN(4) {
			x, y := b.Input(random.Uint32N(inputs)), b.Input(random.Uint32N(inputs))
			cond := [...]*expr.Expr{b.Ult(x, y), b.EqConst(b.Xor(x, y), 1), b.EqConst(x, 2), b.Or(b.EqConst(x, 0), b.EqConst(y, 1))}[random.IntN(4)]
			if evaluator.Eval(cond, all[random.IntN(len(all))]) == 0 {
				cond = b.Not(cond)
			}
			p, all = s.Assume(p, cond), slices.DeleteFunc(all, func(w expr.Witness) bool { return evaluator.Eval(cond, w) == 0 })
		}
		return p, all
	}
	implied := 0
	for range 500 {
		first, firstInputs := randomPath()
		second, secondInputs := randomPath()
		r := s.Restrict(first, []uint32{random.Uint32N(inputs)})
		if !s.Implies(first, r) {
			t.Fatal("a path does not imply its own restriction")
		}
		if !s.Implies(second, r) {
			continue
		}
		implied++
		for _, w := range secondInputs {
			if !slices.ContainsFunc(firstInputs, func(other expr.Witness) bool {
				return !slices.ContainsFunc(r.Inputs, func(id uint32) bool { return w.Byte(id) != other.Byte(id) })
			}) {
				t.Fatalf("no input of the first path agrees with %v on bytes %v", w.Bytes(), r.Inputs)
			}
		}
	}
	if implied < 50 || implied > 450 {
		t.Errorf("%d of 500 restrictions were implied", implied)
	}
}
