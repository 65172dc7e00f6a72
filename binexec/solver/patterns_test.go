package solver

import (
	"bytes"
	"context"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/lift/bv"
)

// A run builds one path as the executor does, on the patterns of real programs.
type run struct {
	testing.TB
	*expr.Builder
	solver  *Solver
	path    *Path
	witness expr.Witness
}

func newRun(tb testing.TB, size int) *run {
	b := expr.NewBuilder()
	return &run{TB: tb, Builder: b, solver: New(b, 1), witness: expr.NewWitness(bytes.Repeat([]byte{'a'}, size))}
}

func (r *run) by(op bv.Op, x *expr.Expr, value uint64) *expr.Expr {
	return r.Binary(op, x, r.Const(value, x.Width()))
}

func (r *run) wide(id int, width uint8) *expr.Expr { return r.ZExt(r.Input(uint32(id)), width) }

func (r *run) word(first, count int) *expr.Expr {
	e := r.Input(uint32(first))
	for i := 1; i < count; i++ {
		e = r.Concat(r.Input(uint32(first+i)), e)
	}
	return e
}

func (r *run) expect(cond *expr.Expr, want Verdict) expr.Witness {
	r.Helper()
	w, verdict := r.solver.Solve(r.path, r.witness, cond)
	if verdict != want || verdict == Sat && r.solver.evaluator.Eval(cond, w) != 1 {
		r.Fatalf("got %s with %q, want %s for %s", verdict, w.Bytes(), want, cond)
	}
	return w
}

func (r *run) take(cond *expr.Expr) {
	r.Helper()
	if value, known := r.solver.Decide(r.path, cond); !known || !value {
		r.witness = r.expect(cond, Sat)
		r.path = r.solver.Assume(r.path, cond)
	}
}

func (r *run) expectNoSAT() {
	r.Helper()
	if calls := r.solver.Stats().SATCalls; calls != 0 {
		r.Errorf("%d queries went to SAT", calls)
	}
}

// number parses decimal digits, with or without strtoul's checks for overflow.
func (r *run) number(digits int, width uint8, checked bool) *expr.Expr {
	n := r.Const(0, width)
	for i := range digits {
		digit := r.by(bv.Sub, r.wide(i, width), '0')
		r.take(r.by(bv.Ult, digit, 10))
		next := r.Add(r.by(bv.Mul, n, 10), digit)
		if checked {
			r.take(r.EqConst(r.by(bv.MulHighU, n, 10), 0))
			r.take(r.Ule(digit, next))
		}
		n = next
	}
	return n
}

func (r *run) strcmp(operand func(i int) *expr.Expr, length int) *expr.Expr {
	result := r.Const(0, 32)
	for i := length - 1; i >= 0; i-- {
		c, d := r.Input(uint32(i)), operand(i)
		result = r.Select(r.Or(r.Ne(c, d), r.EqConst(c, 0)), r.Sub(r.ZExt(c, 32), r.ZExt(d, 32)), result)
	}
	return result
}

// explore visits every path through the conditions, and counts the paths.
func (r *run) explore(p *Path, w expr.Witness, at int, next func(at int, taken bool) int, conds []*expr.Expr) int {
	if at >= len(conds) {
		return 1
	}
	cond := conds[at]
	if value, known := r.solver.Decide(p, cond); known {
		return r.explore(p, w, next(at, value), next, conds)
	}
	taken := r.solver.evaluator.Eval(cond, w) == 1
	if !taken {
		cond = r.Not(cond)
	}
	paths := r.explore(r.solver.Assume(p, cond), w, next(at, taken), next, conds)
	if other, verdict := r.solver.Solve(p, w, r.Not(cond)); verdict == Sat {
		paths += r.explore(r.solver.Assume(p, r.Not(cond)), other, next(at, !taken), next, conds)
	}
	return paths
}

func (r *run) records() int {
	var conds []*expr.Expr
	sum := r.Const(0, 32)
	for at := 0; at < 12; at += 4 {
		key, value := r.ZExt(r.word(at, 2), 32), r.ZExt(r.word(at+2, 2), 32)
		sum = r.Add(r.Add(r.by(bv.Mul, sum, 31), key), value)
		conds = append(conds, r.Ult(key, value), r.by(bv.Ult, r.Add(key, value), 70001), r.EqConst(r.by(bv.And, sum, 0xff), 0x5a))
	}
	return r.explore(nil, r.witness, 0, func(at int, _ bool) int { return at + 1 }, conds)
}

func (r *run) tokens(length int) int {
	var conds []*expr.Expr
	for i := range length {
		c := r.wide(i, 8)
		conds = append(conds, r.by(bv.Ult, r.by(bv.Sub, c, '0'), 10), r.by(bv.Ult, r.by(bv.Sub, r.by(bv.Or, c, 0x20), 'a'), 26), r.EqConst(c, ' '))
	}
	return r.explore(nil, r.witness, 0, func(at int, taken bool) int {
		if taken {
			return at/3*3 + 3
		}
		return at + 1
	}, conds)
}

func TestAllPathsAreFound(t *testing.T) {
	r := newRun(t, 12)
	if tokens, records := r.tokens(4), r.records(); tokens != 256 || records != 512 {
		t.Errorf("got %d and %d paths, want 256 and 512", tokens, records)
	}
	r.expectNoSAT()
}

func TestNumbersNeedNoSAT(t *testing.T) {
	const goal = 9223372036854775807
	for _, checked := range []bool{false, true} {
		r := newRun(t, 19)
		n := r.number(19, 64, checked)
		if got := string(r.expect(r.EqConst(n, goal), Sat).Bytes()); got != strconv.Itoa(goal) {
			t.Errorf("got %s", got)
		}
		r.expect(r.EqConst(n, 1e19), Unsat)
		r.expect(r.EqConst(r.by(bv.URem, n, 1000), 777), Sat)
		r.take(r.Ult(r.Const(goal, 64), n))
		r.take(r.by(bv.Ult, n, goal+3))
		r.expect(r.EqConst(r.Input(17), '1'), Unsat)
		r.take(r.EqConst(n, goal+2))
		if value, ok := r.solver.Fixed(r.path, n); !ok || value != goal+2 {
			t.Errorf("Fixed gives %d, %v", value, ok)
		}
		r.expectNoSAT()
	}
}

func TestNumbersThatWrapNeedNoSAT(t *testing.T) {
	r := newRun(t, 14)
	r.expect(r.EqConst(r.number(14, 32, false), 0xdeadbeef), Sat)
	r.expectNoSAT()

	r = newRun(t, 21)
	n := r.number(20, 64, true)
	r.expect(r.EqConst(n, 1<<64-1), Sat)
	r.expect(r.Not(r.EqConst(r.by(bv.MulHighU, n, 10), 0)), Sat)
	r.expect(r.EqConst(r.Input(0), '2'), Unsat)
	r.expectNoSAT()
}

func TestStringComparisons(t *testing.T) {
	const option = "--version\x00"
	r := newRun(t, 64)
	equal := r.EqConst(r.strcmp(func(i int) *expr.Expr { return r.Const(uint64(option[i]), 8) }, len(option)), 0)
	if got := r.expect(equal, Sat).Bytes(); string(got[:len(option)+1]) != option+"a" {
		t.Errorf("got %q", got)
	}
	if value, ok := r.solver.Fixed(r.solver.Assume(nil, equal), r.Input(8)); !ok || value != 'n' {
		t.Errorf("the equality left byte 8 at %d, %v", value, ok)
	}
	r.take(r.Not(equal))
	for i := range len(option) - 1 {
		r.take(r.EqConst(r.Input(uint32(i)), uint64(option[i])))
	}
	r.expect(r.EqConst(r.Input(9), 0), Unsat)

	order := r.strcmp(func(i int) *expr.Expr { return r.Input(uint32(32 + i)) }, 32)
	r.expect(r.by(bv.Slt, order, 0), Sat)
	r.take(r.EqConst(order, 0))
	r.expect(r.EqConst(r.Input(35), 'x'), Unsat)
	r.expectNoSAT()
}

func TestBoundsFollowThePath(t *testing.T) {
	r := newRun(t, 4)
	index := r.Add(r.ZExt(r.word(0, 2), 32), r.wide(2, 32))
	r.take(r.by(bv.Ult, r.by(bv.Sub, index, 5), 10))
	address := r.by(bv.Add, r.by(bv.Shl, r.ZExt(index, 64), 3), 0x1000)
	if lo, hi := r.solver.Bounds(r.path, address); lo != 0x1000+5*8 || hi != 0x1000+14*8 {
		t.Errorf("got %#x to %#x", lo, hi)
	}
}

func TestChoicesArePrintableAndLocal(t *testing.T) {
	r := newRun(t, 0)
	r.witness = expr.NewWitness(make([]byte, 5))
	r.take(r.by(bv.Ult, r.Input(4), 3))
	r.take(r.Ule(r.Input(2), r.Input(3)))
	r.take(r.Not(r.EqConst(r.Input(0), 0)))
	if got := r.witness.Bytes(); string(got) != "a\x00\x00\x00\x00" {
		t.Errorf("Solve gives %q", got)
	}
	if got := r.solver.Prettify(r.path, r.witness).Bytes(); string(got) != "aaaa\x00" {
		t.Errorf("Prettify gives %q", got)
	}
}

func TestLongChains(t *testing.T) {
	for _, inputs := range []int{1, 2} {
		r := newRun(t, inputs)
		sum := r.wide(0, 32)
		for i := range 8000 {
			sum = r.Add(r.Xor(r.by(bv.Mul, sum, 33), r.by(bv.LShr, sum, 7)), r.wide(i%inputs, 32))
			r.path = r.solver.Assume(r.path, r.Not(r.EqConst(sum, r.solver.evaluator.Eval(sum, r.witness)+1)))
		}
		r.expect(r.EqConst(r.Input(0), 'b'), Sat)
	}
}

// hard returns a condition that no layer can settle quickly: it inverts a hash.
func (r *run) hard(rounds int) *expr.Expr {
	x := r.word(0, 8)
	for range rounds {
		x = r.Binary(bv.Mul, r.Xor(x, r.by(bv.LShr, x, 29)), r.by(bv.Or, x, 1))
	}
	return r.EqConst(x, 0x0123456789abcdef)
}

func TestLimitsEndQueries(t *testing.T) {
	before := runtime.NumGoroutine()
	// The small circuit is stopped in the SAT search, the large one while it is built.
	for _, rounds := range []int{3, 5000} {
		r := newRun(t, 8)
		r.solver.layers = []layer{(*slice).blast}
		r.solver.SetLimits(context.Background(), 150*WorkPerMillisecond)
		r.expect(r.hard(rounds), Unknown)

		r = newRun(t, 8)
		ctx, cancel := context.WithTimeout(context.Background(), 150*time.Millisecond)
		r.solver.SetLimits(ctx, 0)
		r.expect(r.hard(rounds), Unknown)
		cancel()
	}
	for tries := 0; runtime.NumGoroutine() > before; tries++ {
		if time.Sleep(10 * time.Millisecond); tries > 500 {
			t.Fatal("a goroutine is still running")
		}
	}
}

func TestASATSearchIsChargedItsWholeLimitAndNoMore(t *testing.T) {
	for _, limit := range []uint64{60 * WorkPerMillisecond, 90 * WorkPerMillisecond} {
		r := newRun(t, 8)
		r.solver.layers = []layer{(*slice).blast}
		r.solver.SetLimits(t.Context(), limit)
		r.expect(r.hard(3), Unknown)
		if work, want := r.solver.Stats().Work, limit+assumeWork; work != want {
			t.Errorf("%d units of work, not %d", work, want)
		}
	}
}

func TestSolversSharePathsAndRepeat(t *testing.T) {
	first := newRun(t, 14)
	n := first.number(14, 32, false)
	first.take(first.by(bv.Ult, first.by(bv.Mul, n, 77), 1<<20))
	var results [2]struct {
		input string
		work  uint64
	}
	var workers sync.WaitGroup
	for i := range results {
		workers.Go(func() {
			r := newRun(t, 0)
			w, _ := r.solver.Solve(first.path, first.witness, r.EqConst(r.by(bv.URem, n, 251), 17))
			results[i].input, results[i].work = string(w.Bytes()), r.solver.Stats().Work
		})
	}
	if workers.Wait(); results[0] != results[1] {
		t.Errorf("one seed gave %v", results)
	}
}

// measure runs a benchmark and reports how long a unit of work took.
func measure(b *testing.B, r *run, body func()) {
	b.ReportAllocs()
	before := r.solver.Stats().Work
	for b.Loop() {
		body()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(r.solver.Stats().Work-before), "ns/work")
}

func BenchmarkTokens(b *testing.B) {
	r := newRun(b, 8)
	measure(b, r, func() { r.tokens(8) })
}

func BenchmarkRecords(b *testing.B) {
	r := newRun(b, 12)
	measure(b, r, func() {
		if slots := r.solver.answers.slots; slots != nil {
			clear(slots[:])
		}
		r.records()
	})
}

func BenchmarkNineteenDigits(b *testing.B) {
	for _, op := range []bv.Op{bv.Eq, bv.Ult} {
		b.Run(op.String(), func(b *testing.B) {
			r := newRun(b, 19)
			n, goal := r.number(19, 64, true), uint64(1<<63)
			measure(b, r, func() {
				goal += 7919
				clear(r.solver.earlier[:])
				r.expect(r.Binary(op, r.Const(goal, 64), n), Sat)
			})
		})
	}
}

func BenchmarkStrcmp(b *testing.B) {
	r := newRun(b, 16)
	measure(b, r, func() {
		r.expect(r.EqConst(r.strcmp(func(i int) *expr.Expr { return r.Const(uint64('A'+i), 8) }, 16), 0), Sat)
	})
}

func BenchmarkFirstMatch(b *testing.B) {
	r := newRun(b, 16)
	measure(b, r, func() {
		mask := r.EqConst(r.Input(0), 0)
		for i := uint32(1); i < 16; i++ {
			mask = r.Concat(r.EqConst(r.Input(i), 0), mask)
		}
		r.expect(r.EqConst(r.Unary(bv.TrailingZeros, r.ZExt(mask, 32)), 11), Sat)
	})
}

func BenchmarkSATSearch(b *testing.B) {
	r := newRun(b, 8)
	r.solver.layers = []layer{(*slice).blast}
	r.solver.SetLimits(b.Context(), 100*WorkPerMillisecond)
	measure(b, r, func() { r.expect(r.hard(2), Unknown) })
}

func BenchmarkLongPath(b *testing.B) {
	r := newRun(b, 4000)
	for i := 0; i < 4000; i += 2 {
		r.take(r.Ule(r.wide(i, 8), r.wide(i+1, 8)))
	}
	measure(b, r, func() { r.expect(r.EqConst(r.Input(1234), 'z'), Sat) })
}
