package smtlib

import (
	"slices"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/expr/exprtest"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/fp/fptest"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func withEachSolver(t *testing.T, test func(*testing.T, *Solver)) {
	for _, name := range []string{"z3", "cvc5"} {
		t.Run(name, func(t *testing.T) {
			testbuild.Need(t, name)
			test(t, New(WithListener(t.Context(), func(err error) { t.Error(err) }), name, 1<<30))
		})
	}
}

func only(id uint32, value byte) Input {
	return Input{id, func(other byte) bool { return other == value }}
}

// A quiz holds terms on bytes that have one value each, unknown to the simplifier.
type quiz struct {
	*exprtest.Generator
	inputs []Input
	right  []*expr.Expr
}

func (q *quiz) operand(value uint64, width uint8) (word *expr.Expr) {
	for shift := uint8(0); shift < width; shift += 8 {
		id := uint32(len(q.inputs))
		q.inputs = append(q.inputs, only(id, byte(value>>shift)))
		if part := q.Builder.Input(id); word == nil {
			word = part
		} else {
			word = q.Builder.Concat(part, word)
		}
	}
	return q.Builder.Extract(word, 0, width)
}

func (q *quiz) expect(e *expr.Expr, value uint64) {
	q.right = append(q.right, q.Builder.EqConst(e, value))
}

// ask shows that the terms can have their values, and no others.
func (q *quiz) ask(t *testing.T, s *Solver, name string) {
	t.Helper()
	all := q.Builder.Bool(true)
	for _, cond := range q.right {
		all = q.Builder.And(all, cond)
	}
	if model, _ := s.Solve(t.Context(), &Query{q.right, q.inputs}); model == nil {
		t.Errorf("%s cannot have its value", name)
	}
	if model, settled := s.Solve(t.Context(), &Query{[]*expr.Expr{q.Builder.Not(all)}, q.inputs}); model != nil || !settled {
		t.Errorf("%s is not bound to its value", name)
	}
	q.inputs, q.right = nil, nil
}

func TestOperatorsMatchConcreteValues(t *testing.T) {
	withEachSolver(t, func(t *testing.T, s *Solver) {
		q := quiz{Generator: exprtest.New(1)}
		for op := bv.Add; op <= bv.URemWide; op++ {
			for round := range 24 {
				width := q.Width()
				if op >= bv.UDivWide {
					width = 64
				}
				x, y, high := q.Value(width), q.Value(width), q.Value(64)
				if round%6 == 0 {
					y = 0
				}
				switch b := q.Builder; {
				case op.IsUnary():
					q.expect(b.Unary(op, q.operand(y, width)), bv.Unary(op, width, y))
				case op.IsBinary():
					q.expect(b.Binary(op, q.operand(x, width), q.operand(y, width)), bv.Binary(op, width, x, y))
				default:
					q.expect(b.DivideWide(op, q.operand(high, 64), q.operand(x, 64), q.operand(y, 64)), bv.DivideWide(op, high, x, y))
				}
			}
			q.ask(t, s, op.String())
		}
	})
}

func TestLookupsMatchTheirTables(t *testing.T) {
	withEachSolver(t, func(t *testing.T, s *Solver) {
		q := quiz{Generator: exprtest.New(2)}
		for range 100 {
			width, entries := uint8(1+q.IntN(9)), make([]uint64, 512)
			table := entries[:q.IntN(70)]
			for i := range table {
				table[i] = q.Value(4)
			}
			index := q.Value(width)
			q.expect(q.Builder.Lookup(q.operand(index, width), table, 4), entries[index])
		}
		q.ask(t, s, "lookup")
	})
}

// The circuits have their own tests, so a few functions do for the way that they are stated.
func TestFloatingPointMatchesConcreteValues(t *testing.T) {
	withEachSolver(t, func(t *testing.T, s *Solver) {
		q := quiz{Generator: exprtest.New(3)}
		for _, f := range []fp.Func{fp.Add32, fp.Compare64, fp.Min32, fp.Int32From32, fp.SingleToHalf, fp.Extend32.Part(fp.Exponent), fp.Compare80} {
			for range 2 {
				values := fptest.Operands(q.Rand, f)
				var args []*expr.Expr
				for i, value := range values[:f.Arity()] {
					args = append(args, q.operand(value, f.OperandWidth(i)))
				}
				q.expect(q.Builder.Call(f, args...), f.Eval(values))
			}
			q.ask(t, s, f.String())
		}
	})
}

func TestATranscendentalFunctionIsNeverWronglySettled(t *testing.T) {
	withEachSolver(t, func(t *testing.T, s *Solver) {
		q := quiz{Generator: exprtest.New(4)}
		b, args := q.Builder, [4]uint64{1 << 63, 0x3fff, 3}
		sine := b.Call(fp.Sin, q.operand(args[0], 64), q.operand(args[1], 16), b.Const(args[2], 4))
		if model, _ := s.Solve(t.Context(), &Query{[]*expr.Expr{b.EqConst(sine, fp.Sin.Eval(args))}, q.inputs}); model == nil {
			t.Error("the sine cannot have its value")
		}
		if model, _ := s.Solve(t.Context(), &Query{[]*expr.Expr{b.EqConst(sine, 5)}, q.inputs}); model != nil {
			t.Error("the sine can have another value")
		}
	})
}

func TestRandomConditionsAgainstBruteForce(t *testing.T) {
	withEachSolver(t, func(t *testing.T, s *Solver) {
		g, possible := exprtest.New(5, 3, 700), 0
		const rounds = 60
		for range rounds {
			var query Query
			var domains [2][]byte
			for i, id := range g.Inputs {
				for range 1 + g.IntN(3) {
					for value, left := byte(g.Value(8)), 1+g.IntN(6); left > 0; value, left = value+1, left-1 {
						domains[i] = append(domains[i], value)
					}
				}
				query.Inputs = append(query.Inputs, Input{id, func(value byte) bool { return slices.Contains(domains[i], value) }})
			}
			cond := g.Comparison(3)
			for cond.Footprint().First != 3 || cond.Footprint().Last != 700 {
				cond = g.Comparison(3)
			}
			query.Conditions = []*expr.Expr{cond.Expr}
			want := slices.ContainsFunc(domains[0], func(x byte) bool {
				return slices.ContainsFunc(domains[1], func(y byte) bool { return cond.Meaning([]byte{x, y}) == 1 })
			})
			model, settled := s.Solve(t.Context(), &query)
			if !settled || want != (model != nil) || want && cond.Meaning(model) != 1 {
				t.Fatalf("%s on %v: got %v, settled %v; possible %v", cond.Source, domains, model, settled, want)
			}
			possible += int(bv.Bool(want))
		}
		if possible < rounds/6 || possible > rounds*5/6 {
			t.Errorf("%d of %d conditions were possible", possible, rounds)
		}
		if s.process.queries != rounds {
			t.Errorf("the last process saw %d queries of %d", s.process.queries, rounds)
		}
	})
}

func TestSharedTermsAreStatedOnce(t *testing.T) {
	const levels = 100
	b := expr.NewBuilder()
	e := b.Add(b.Input(0), b.Input(1))
	for range levels {
		e = b.Xor(e, b.Binary(bv.Mul, e, b.Add(e, b.Input(1))))
	}
	if s := translate(t.Context(), &Query{Conditions: []*expr.Expr{b.EqConst(e, 1)}}); s == nil || len(s.text) > 400*levels {
		t.Error("the text outgrows the DAG")
	}
}
