package solver

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/lift/bv"
)

// A Checksum is an equality between a few bytes of the input, and a long computation on others.
// It is best not solved for those others: the stored bytes are made to match.
type Checksum struct{ Stored, Computed *expr.Expr }

// shallowestSum is the least depth of a computation that counts as long.
const shallowestSum = 10

// ChecksumsIn returns the checksums that must all match for a condition to hold, if that is all it asks.
func ChecksumsIn(cond *expr.Expr) []Checksum {
	if cond.Depth() < shallowestSum {
		return nil
	}
	args := cond.Args()
	switch cond.Op() {
	case bv.And:
		if left := ChecksumsIn(args[0]); left != nil {
			if right := ChecksumsIn(args[1]); right != nil {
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
				return []Checksum{{stored, computed}}
			}
		}
	}
	return nil
}

// Match returns a witness in which the stored sums are the computed ones, as far as they can be
// with the values that p allows each byte.
func (s *Solver) Match(p *Path, w expr.Witness, sums []Checksum) expr.Witness {
	s.startQuery()
	defer s.endQuery()
	return s.match(p, w, sums)
}

func (s *Solver) match(p *Path, w expr.Witness, sums []Checksum) expr.Witness {
	for range 2 { // one sum may cover another
		before := w
		for _, sum := range sums {
			if value := s.evaluator.Eval(sum.Computed, w); value != s.evaluator.Eval(sum.Stored, w) {
				w = s.matchOne(p, w, s.exprs.EqConst(sum.Stored, value))
			}
			s.stats.Work += uint64(sum.Computed.Depth()) * stepWork
		}
		if w == before {
			break
		}
	}
	return w
}

func (s *Solver) matchOne(p *Path, w expr.Witness, equal *expr.Expr) expr.Witness {
	var goal Path
	if !s.assume(&goal, equal, true) {
		return w
	}
	ids := slices.Clone(s.inputsOf(equal))
	for _, id := range ids {
		if !goal.restrict(id, p.allowed(id)) {
			return w
		}
	}
	// The query that this is part of still needs its scratch space.
	defer func(leaders []uint32, conds []*expr.Expr) { s.leaders, s.conds = leaders, conds }(s.leaders, s.conds)
	s.leaders, s.conds = nil, nil
	if matched, verdict := s.repair(&goal, w, ids); verdict == Sat {
		return matched
	}
	return w
}

// solveGroup solves the conditions of one group. With checksums among them, it first solves the others alone.
func (s *Solver) solveGroup(p *Path, g *group, w expr.Witness) (expr.Witness, Verdict) {
	s.conds = g.appendConditions(s.conds[:0])
	var sums []Checksum
	for _, cond := range slices.Backward(s.conds) {
		sums = append(sums, ChecksumsIn(cond)...)
	}
	if sums != nil {
		others := slices.DeleteFunc(slices.Clone(s.conds), func(cond *expr.Expr) bool { return ChecksumsIn(cond) != nil })
		loose, verdict := s.solveTogether(p, others, w)
		if verdict == Unsat {
			return w, Unsat
		}
		matched := s.match(p, loose, sums)
		if !slices.ContainsFunc(s.conds, func(cond *expr.Expr) bool { return s.evaluator.Eval(cond, matched) == 0 }) {
			return matched, Sat
		}
	}
	return s.solveTogether(p, s.conds, w)
}
