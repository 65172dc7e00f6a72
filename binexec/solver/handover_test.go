package solver

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/solver/smtlib"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestHandingOverAgainstBruteForce(t *testing.T) {
	for _, name := range []string{"z3", "cvc5"} {
		t.Run(name, func(t *testing.T) {
			testbuild.Need(t, name)
			o := newOracle(t, 5, 0, 100, 200)
			o.solver.SetExternal(smtlib.New(smtlib.WithListener(t.Context(), func(err error) { t.Error(err) }), name, 0))
			o.solver.SetLimits(t.Context(), WorkIn(time.Minute))
			o.solver.layers = []layer{func(c *slice) Verdict {
				o.settled++
				return c.handOver()
			}}
			if o.walk(10); o.settled < 10 {
				t.Errorf("only %d slices were handed over", o.settled)
			}
		})
	}
}

// distributes is beyond any SAT solver, and plain to one that rewrites words.
func (r *run) distributes() *expr.Expr {
	x, y, z := r.word(0, 4), r.word(4, 4), r.word(8, 4)
	return r.Eq(r.Binary(bv.Mul, x, r.Add(y, z)), r.Add(r.Binary(bv.Mul, x, y), r.Binary(bv.Mul, x, z)))
}

func TestOnlyHardQueriesWithTimeToSpareAreHandedOver(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "z3"), []byte("#!/bin/sh\nexit 1\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	r, failures := newRun(t, 16), 0
	r.solver.layers = []layer{(*slice).blastOrHandOver}
	r.solver.SetExternal(smtlib.New(smtlib.WithListener(t.Context(), func(error) { failures++ }), "z3", 0))

	r.solver.SetLimits(t.Context(), ShortestHandOver-1)
	r.expect(r.Not(r.distributes()), Unknown)
	r.solver.SetLimits(t.Context(), WorkIn(time.Minute))
	r.expect(r.Ult(r.word(0, 8), r.word(8, 8)), Sat)
	if failures != 0 {
		t.Fatal("the solver was started")
	}
	r.solver.SetLimits(t.Context(), WorkIn(2*time.Second))
	if r.expect(r.Not(r.distributes()), Unknown); failures != 1 {
		t.Errorf("the solver failed %d times", failures)
	}
}
