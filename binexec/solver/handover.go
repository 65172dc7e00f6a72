package solver

import (
	"context"
	"time"

	"github.com/binexec/binexec/binexec/solver/smtlib"
)

const (
	// ShortestHandOver is the least limit at which a query may go to an external solver.
	// With less, starting one and stating the query would take most of the time.
	ShortestHandOver = 100 * time.Millisecond
	// gini gets one part in this many of such a query's limit.
	giniShare = 4
)

// SetExternal names the solver that takes over from gini; nil is none.
func (s *Solver) SetExternal(external *smtlib.Solver) { s.external = external }

// blastOrHandOver is the last layer.
func (c *slice) blastOrHandOver() Verdict {
	s, l := c.solver, &c.solver.limits
	if s.external == nil || l.perQuery < ShortestHandOver {
		return c.blast()
	}
	whole := l.perQuery
	l.perQuery /= giniShare
	verdict := c.blast()
	l.perQuery = whole
	if expired := s.expiredNow(); expired || verdict != Unknown {
		return verdict
	}
	return c.handOver()
}

func (c *slice) handOver() Verdict {
	l := &c.solver.limits
	ctx, cancel := context.WithDeadline(l.ctx, l.started.Add(l.perQuery))
	defer cancel()
	query := smtlib.Query{Conditions: c.conds}
	for variable, id := range c.inputs {
		query.Inputs = append(query.Inputs, smtlib.Input{ID: id, Allows: c.domains[variable].Has})
	}
	started := time.Now()
	model, settled := c.solver.external.Solve(ctx, &query)
	c.spend(int(time.Since(started) / workUnit)) // gini has timed out, so the run is not repeatable anyway
	switch {
	case !settled:
		return Unknown
	case model == nil:
		return Unsat
	}
	copy(c.bytes, model)
	return Sat
}
