package solver

import (
	"context"
	"time"

	"github.com/binexec/binexec/binexec/solver/smtlib"
)

const (
	// ShortestHandOver is the least limit at which a query may go to an external solver.
	// With less, starting one and stating the query would take most of the time.
	ShortestHandOver = 100 * WorkPerMillisecond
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
	l.allowed = l.perQuery / giniShare
	verdict := c.blast()
	l.allowed = l.perQuery
	if expired := s.expiredNow(); expired || verdict != Unknown {
		return verdict
	}
	return c.handOver()
}

// handOver gives the external solver the time that the query's remaining work stands for. What it is charged
// does not depend on how long it took, so that a search repeats unless an answer comes near the end of that time.
func (c *slice) handOver() Verdict {
	s := c.solver
	left := s.workLeft()
	ctx, cancel := context.WithTimeout(s.limits.ctx, time.Duration(left)*workUnit)
	defer cancel()
	query := smtlib.Query{Conditions: c.conds}
	for variable, id := range c.inputs {
		query.Inputs = append(query.Inputs, smtlib.Input{ID: id, Allows: c.domains[variable].Has})
	}
	model, settled := s.external.Solve(ctx, &query)
	if !settled {
		s.stats.Work += left
		return Unknown
	}
	s.stats.Work += left / giniShare
	if model == nil {
		return Unsat
	}
	copy(c.bytes, model)
	return Sat
}
