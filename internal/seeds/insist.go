package seeds

import (
	"time"

	"github.com/binexec/binexec/internal/expr"
	"github.com/binexec/binexec/internal/solver"
	"github.com/binexec/binexec/internal/solver/smtlib"
)

// solve returns a witness of a path and of a goal for a choice, near the input. The usual limit
// is too short for an external solver, so if there is one, a query that fails gets a long second try.
func (x *expansion) solve(c *choice, path *solver.Path, goal *expr.Expr) (expr.Witness, bool) {
	defer x.chargeSolving(c.site, x.follower.Solver().Stats())
	w, ok := x.solveQuickly(c, path, goal)
	if ok || !smtlib.IsExternal(x.options.Solver) || x.hopeless[c.site] || goal.Depth() > deepestGoal {
		return w, ok
	}
	s, limit := x.follower.Solver(), min(x.options.TimePerInput/2, time.Until(x.deadline))
	if limit < solver.ShortestHandOver {
		return w, false
	}
	s.SetLimits(x.ctx, limit)
	defer s.SetLimits(x.ctx, firstQueryTime<<x.round)
	w, verdict := s.Solve(path, x.witness, goal)
	if verdict != solver.Sat {
		x.hopeless[c.site] = verdict == solver.Unknown
		return w, false
	}
	return x.undoNeedless(path, goal, w), true
}
