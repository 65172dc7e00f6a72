package concolic

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/lift/bv"
)

// A checksum is an equality between a few bytes of the input, and a long computation on others.
// It is never solved for those others: the stored bytes are made to match.
type checksum struct{ stored, computed *expr.Expr }

// shallowestSum is the least depth of a computation that counts as long.
const shallowestSum = 10

// checksumsIn returns the checksums that must all match for a condition to hold, if that is all it asks.
func checksumsIn(cond *expr.Expr) []checksum {
	if cond.Depth() < shallowestSum {
		return nil
	}
	args := cond.Args()
	switch cond.Op() {
	case bv.And:
		if left := checksumsIn(args[0]); left != nil {
			if right := checksumsIn(args[1]); right != nil {
				return append(left, right...)
			}
		}
	case bv.Eq:
		if zero, ok := args[1].Const(); ok && zero == 0 && (args[0].Op() == bv.Xor || args[0].Op() == bv.Sub) {
			args = args[0].Args()
		}
		for i, stored := range args {
			computed := args[1-i]
			if s, c := stored.Footprint(), computed.Footprint(); s.First <= s.Last && s.Last-s.First < 8 &&
				computed.Depth() >= shallowestSum && c.First < c.Last && (s.First > c.Last || s.Last < c.First || stored.Depth() < computed.Depth()/2) {
				return []checksum{{stored, computed}}
			}
		}
	}
	return nil
}

func (c *choice) failsChecksum() bool {
	return c.Cond.Op() == bv.Not && checksumsIn(c.Cond.Args()[0]) != nil
}

// match returns a witness in which the stored sums are the computed ones, as far as they can be.
func (f *follower) match(sums []checksum, w expr.Witness) expr.Witness {
	for _, sum := range sums {
		if value := f.Evaluator().Eval(sum.computed, w); value != f.Evaluator().Eval(sum.stored, w) {
			if matched, verdict := f.Solver().Solve(nil, w, f.Exprs().EqConst(sum.stored, value)); verdict == solver.Sat {
				w = matched
			}
		}
	}
	return w
}

// repair matches the checksums that held before a change. One sum may cover another, so it takes two passes.
func (f *follower) repair(sums []checksum, w expr.Witness) expr.Witness {
	if once := f.match(sums, w); once != w {
		return f.match(sums, once)
	}
	return w
}
