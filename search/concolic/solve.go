package concolic

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/binexec/solver/smtlib"
	"github.com/binexec/binexec/lift/bv"
)

// Limits on the solver. The first two are in its units of work.
const (
	dearQuery        = 200_000
	allowancePerSite = 2_000_000 // for dear queries
	runsPerAllowance = 256       // it grows by this fraction of the work of running inputs
	deepestGoal      = 1000      // beyond which even laying out a query takes too long
	shallowGoal      = 8         // a depth at which a goal alone is always worth a query
)

// solve returns a witness of a path and of a goal for a choice, near the input. The usual limit
// is too short for an external solver, so if there is one, a query that fails gets a long second try.
func (x *expansion) solve(c *choice, path *solver.Path, goal *expr.Expr) (expr.Witness, bool) {
	defer func(before solver.Stats) {
		x.host.Counters.AddSolving(x.start, c.site, before, x.follower.Solver().Stats())
	}(x.follower.Solver().Stats())
	w, ok := x.solveQuickly(c, path, goal)
	if ok || !smtlib.IsExternal(x.search.Options.Solver) || x.hopeless[c.site] || goal.Depth() > deepestGoal {
		return w, ok
	}
	s, limit := x.follower.Solver(), min(x.domain.budget(x.worker)/2, x.deadline-min(x.deadline, x.work()))
	if limit < solver.ShortestHandOver {
		return w, false
	}
	s.SetLimits(x.host.Context(), limit)
	defer s.SetLimits(x.host.Context(), firstQueryWork<<x.round)
	w, verdict := s.Solve(path, x.witness, goal)
	if verdict != solver.Sat {
		x.hopeless[c.site] = verdict == solver.Unknown
		return w, false
	}
	return x.undoNeedless(path, goal, w), true
}

// solveQuickly is the first try of solve.
func (x *expansion) solveQuickly(c *choice, path *solver.Path, goal *expr.Expr) (expr.Witness, bool) {
	s := x.follower.Solver()
	if goal.Depth() > deepestGoal {
		return x.giveUp(c)
	}
	// A site whose queries are dear gets few of them.
	allowance := allowancePerSite<<x.round + x.runner.Work()/runsPerAllowance
	isSpent := x.squandered[c.site] > allowance
	if isSpent && goal.Depth() > shallowGoal {
		return x.giveUp(c)
	}
	defer func(before uint64) {
		if work := s.Stats().Work - before; work > dearQuery {
			x.squandered[c.site] += work
		}
	}(s.Stats().Work)
	// Most goals need no help from the path, and without it they are cheap.
	for _, aim := range [...]*expr.Expr{x.justMet(goal), goal} {
		if aim == nil {
			continue
		}
		w, verdict := s.Solve(nil, x.witness, aim)
		if verdict == solver.Sat {
			if w = x.undoNeedless(nil, goal, w); s.Admits(path, x.witness, w) && x.follower.Evaluator().Eval(goal, w) != 0 {
				return w, true
			}
		} else if aim == goal && verdict == solver.Unsat {
			return w, false
		} else if aim == goal && path == nil {
			return x.giveUp(c)
		}
	}
	if isSpent {
		return x.giveUp(c)
	}
	w, verdict := s.Solve(path, x.witness, goal)
	switch verdict {
	case solver.Sat:
		return x.undoNeedless(path, goal, w), true
	case solver.Unsat:
		return w, false
	default:
		return x.giveUp(c)
	}
}

func (x *expansion) giveUp(c *choice) (expr.Witness, bool) {
	x.addGap(gapSolver, x.start.SiteOf(c.site))
	return x.witness, false
}

// justMet returns a condition that puts a comparison of a wide number right at its limit, or nil.
// Which of its bytes is the low one is not known, and a change to another makes an absurd length or offset.
func (x *expansion) justMet(goal *expr.Expr) *expr.Expr {
	b, holds := x.follower.Exprs(), goal.Op() != bv.Not
	if !holds {
		goal = goal.Args()[0]
	}
	op := goal.Op()
	if _, sole := goal.SoleInput(); sole || op != bv.Ult && op != bv.Slt && (op != bv.Eq || holds) {
		return nil
	}
	left, right := goal.Args()[0], goal.Args()[1]
	if left.Op() == bv.Select {
		return nil
	}
	one := b.Const(1, left.Width())
	// A range is compared as an offset from its start, which is negative below it.
	isBelow := op == bv.Ult && bv.Signed(x.follower.Evaluator().Eval(left, x.witness), left.Width()) < 0
	switch {
	case op == bv.Eq:
		return b.Eq(left, b.Add(right, one))
	case !holds:
		return b.Eq(left, right)
	case isBelow:
		return b.EqConst(left, 0)
	}
	return b.Eq(b.Add(left, one), right)
}

// mirror moves a change of one byte to the other end of the number that a goal is about.
// A test for zero does not tell which end is the low one.
func (x *expansion) mirror(path *solver.Path, goal *expr.Expr, w expr.Witness) (expr.Witness, bool) {
	span, changed := goal.Footprint(), slices.Collect(w.Differences(x.witness))
	if size := span.Last - span.First + 1; size != 2 && size != 4 && size != 8 || len(changed) != 1 || changed[0] != span.First && changed[0] != span.Last {
		return w, false
	}
	other := span.First + span.Last - changed[0]
	w = x.witness.With(other, w.Byte(changed[0]))
	return w, x.witness.Byte(other) == 0 && x.follower.Evaluator().Eval(goal, w) != 0 && x.follower.Solver().Admits(path, x.witness, w)
}

// undoNeedless gives bytes their old values where it can, and else small ones. The solver itself likes letters.
func (x *expansion) undoNeedless(path *solver.Path, goal *expr.Expr, w expr.Witness) expr.Witness {
	const mostUndone = 32
	changed := slices.Collect(w.Differences(x.witness))
	for _, id := range slices.Backward(changed[:min(len(changed), mostUndone)]) {
		values := []byte{x.witness.Byte(id)}
		if values[0] == 0 {
			values = append(values, 1)
		}
		for _, value := range values {
			if nearer := w.With(id, value); x.follower.Evaluator().Eval(goal, nearer) != 0 && x.follower.Solver().Admits(path, w, nearer) {
				w = nearer
				break
			}
		}
	}
	return w
}
