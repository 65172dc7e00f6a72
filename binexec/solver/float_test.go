package solver

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/lift/fp"
)

// A floatRun builds floating-point terms as the lifter does.
type floatRun struct{ *run }

func (r floatRun) double(value float64) *expr.Expr { return r.Const(math.Float64bits(value), 64) }
func (r floatRun) single(value float32) *expr.Expr {
	return r.Const(uint64(math.Float32bits(value)), 32)
}

func (r floatRun) op(f fp.Func, args ...*expr.Expr) *expr.Expr {
	return r.Call(f, append(args, r.Const(uint64(fp.ToNearest), 2))...)
}

// holds tests the flags that a comparison leaves.
func (r floatRun) holds(flags *expr.Expr, relation uint64) *expr.Expr {
	cond := r.Bool(true)
	for _, bit := range [...]uint8{0, 2, 6} {
		cond = r.And(cond, r.EqConst(r.Extract(flags, bit, 1), relation>>bit))
	}
	return cond
}

func (r floatRun) is(x *expr.Expr, relation uint64, y *expr.Expr) *expr.Expr {
	if x.Width() == 32 {
		return r.holds(r.Call(fp.Compare32, x, y), relation)
	}
	return r.holds(r.Call(fp.Compare64, x, y), relation)
}

// A long is the significand and the exponent of a long double.
type long [2]*expr.Expr

func (r floatRun) long(value float64) long {
	x, quiet := r.double(value), r.Bool(true)
	return long{r.Call(fp.Extend64, x, quiet), r.Call(fp.Extend64.Part(fp.Exponent), x, quiet)}
}

func (r floatRun) x87(f fp.Func, x, y long) long {
	args := []*expr.Expr{x[0], y[0], r.Concat(x[1], y[1]), r.Const(3, 4)}
	return long{r.Call(f, args...), r.Call(f.Part(fp.Exponent), args...)}
}

func (r floatRun) isLong(x long, relation uint64, y long) *expr.Expr {
	return r.holds(r.Call(fp.Compare80, x[0], y[0], r.Concat(x[1], y[1])), relation)
}

type floatQuery struct {
	name     string
	want     Verdict
	needsSAT bool
	cond     func(r floatRun, x, y *expr.Expr) *expr.Expr // of two doubles
}

var floatQueries = []floatQuery{
	{"linear", Sat, false, func(r floatRun, x, _ *expr.Expr) *expr.Expr {
		return r.is(r.op(fp.Add64, r.op(fp.Mul64, x, r.double(3.7)), r.double(1)), fp.Equal, r.double(-11.5))
	}},
	{"cubic", Sat, false, func(r floatRun, x, _ *expr.Expr) *expr.Expr {
		return r.is(r.op(fp.Sub64, r.op(fp.Mul64, r.op(fp.Mul64, x, x), x), x), fp.Equal, r.double(336))
	}},
	{"root", Sat, false, func(r floatRun, x, _ *expr.Expr) *expr.Expr {
		return r.is(r.op(fp.Div64, r.double(1), r.op(fp.Sqrt64, x)), fp.Equal, r.double(0.3))
	}},
	{"absorbed", Sat, false, func(r floatRun, x, _ *expr.Expr) *expr.Expr {
		r.take(r.is(x, fp.Greater, r.double(0)))
		r.take(r.is(x, fp.Less, r.double(1e17)))
		return r.is(r.op(fp.Add64, x, r.double(1)), fp.Equal, x)
	}},
	{"unordered", Sat, false, func(r floatRun, x, y *expr.Expr) *expr.Expr {
		r.take(r.is(x, fp.Equal, x))
		r.take(r.is(y, fp.Equal, y))
		return r.is(r.op(fp.Mul64, x, y), fp.Unordered, r.double(0))
	}},
	{"two equations", Sat, false, func(r floatRun, x, y *expr.Expr) *expr.Expr {
		r.take(r.is(r.op(fp.Add64, x, y), fp.Equal, r.double(1000.5)))
		return r.is(r.op(fp.Sub64, x, y), fp.Equal, r.double(77.25))
	}},
	{"sum and product", Sat, false, func(r floatRun, x, y *expr.Expr) *expr.Expr {
		r.take(r.is(r.op(fp.Add64, x, y), fp.Equal, r.double(110)))
		return r.is(r.op(fp.Mul64, x, y), fp.Equal, r.double(2701))
	}},
	{"to integer", Sat, false, func(r floatRun, x, _ *expr.Expr) *expr.Expr {
		return r.EqConst(r.op(fp.Int32From64, r.op(fp.Mul64, x, r.double(100))), 0xfffe0000)
	}},
	{"digits", Sat, false, func(r floatRun, _, _ *expr.Expr) *expr.Expr {
		n := r.op(fp.Int64To64, r.number(9, 64, false))
		return r.is(r.op(fp.Mul64, n, n), fp.Equal, r.double(31415926.0*31415926))
	}},
	{"long double", Sat, false, func(r floatRun, x, _ *expr.Expr) *expr.Expr {
		l := long{x, r.word(8, 2)}
		return r.isLong(r.x87(fp.Add80, r.x87(fp.Mul80, l, l), l), fp.Equal, r.long(1234.5*1235.5))
	}},
	{"logarithm", Sat, false, func(r floatRun, x, _ *expr.Expr) *expr.Expr {
		return r.isLong(r.x87(fp.Log2, long{x, r.word(8, 2)}, r.long(1)), fp.Equal, r.long(20.5))
	}},

	{"less than itself", Unsat, false, func(r floatRun, x, _ *expr.Expr) *expr.Expr { return r.is(x, fp.Less, x) }},
	{"half an integer", Unsat, false, func(r floatRun, x, _ *expr.Expr) *expr.Expr {
		return r.is(r.op(fp.Int64To64, x), fp.Equal, r.double(0.5))
	}},
	{"negative root", Unsat, false, func(r floatRun, x, _ *expr.Expr) *expr.Expr {
		return r.is(r.op(fp.Sqrt64, x), fp.Less, r.double(-1))
	}},
	{"out of range", Unsat, false, func(r floatRun, x, _ *expr.Expr) *expr.Expr {
		r.take(r.is(x, fp.Greater, r.double(1)))
		r.take(r.is(x, fp.Less, r.double(2)))
		return r.is(r.op(fp.Div64, r.double(7), x), fp.Greater, r.double(7))
	}},
	{"negative square", Unsat, true, func(r floatRun, x, _ *expr.Expr) *expr.Expr {
		return r.is(r.op(fp.Mul64, x, x), fp.Less, r.double(0))
	}},
	{"antisymmetry", Unsat, true, func(r floatRun, x, y *expr.Expr) *expr.Expr {
		return r.And(r.is(x, fp.Less, y), r.is(y, fp.Less, x))
	}},
	{"shrinking sum", Unsat, true, func(r floatRun, _, _ *expr.Expr) *expr.Expr {
		return r.is(r.op(fp.Add32, r.word(0, 4), r.single(1)), fp.Less, r.word(0, 4))
	}},
	{"long double out of range", Unsat, true, func(r floatRun, x, _ *expr.Expr) *expr.Expr {
		l := long{x, r.word(8, 2)}
		r.take(r.isLong(l, fp.Greater, r.long(10)))
		return r.isLong(r.x87(fp.Mul80, l, r.long(3)), fp.Less, r.long(5))
	}},
}

func (q floatQuery) ask(tb testing.TB) {
	r := floatRun{newRun(tb, 16)}
	r.solver.SetLimits(context.Background(), WorkIn(20*time.Second))
	r.expect(q.cond(r, r.word(0, 8), r.word(8, 8)), q.want)
	if !q.needsSAT {
		r.expectNoSAT()
	}
}

func TestFloatingPointQueries(t *testing.T) {
	for _, q := range floatQueries {
		t.Run(q.name, func(t *testing.T) { q.ask(t) })
	}
}

func TestSATSolvesFloatingPoint(t *testing.T) {
	r := floatRun{newRun(t, 4)}
	r.solver.layers = []layer{(*slice).blast}
	x := r.word(0, 4)
	r.expect(r.is(r.op(fp.Add32, r.op(fp.Mul32, x, x), x), fp.Equal, r.single(56)), Sat)
}

func BenchmarkFloatingPoint(b *testing.B) {
	for _, q := range floatQueries {
		b.Run(q.name, func(b *testing.B) {
			for b.Loop() {
				q.ask(b)
			}
		})
	}
}
