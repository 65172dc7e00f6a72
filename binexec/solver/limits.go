package solver

import (
	"context"
	"time"
)

// workBetweenChecks keeps the clock off the hot loops.
const workBetweenChecks = 30_000

type limits struct {
	ctx      context.Context
	perQuery time.Duration

	// The running query.
	started   time.Time
	startWork uint64
	nextCheck uint64
	expired   bool

	timedWork uint64 // of all the queries whose time was measured
}

// shortestTimeOut keeps a pause of the host from ending a query that has work left.
const shortestTimeOut = 50 * time.Millisecond

// SetLimits makes a query end with Unknown soon after ctx is cancelled, or after
// perQuery if that is positive. That time is counted in work, so that runs repeat.
// The clock is for a SAT search, which counts none, and allows shortestTimeOut at least.
func (s *Solver) SetLimits(ctx context.Context, perQuery time.Duration) {
	s.limits.ctx, s.limits.perQuery = ctx, perQuery
}

func (s *Solver) startQuery() {
	l := &s.limits
	l.started, l.startWork, l.nextCheck, l.expired = time.Now(), s.stats.Work, s.stats.Work+workBetweenChecks, false
}

func (s *Solver) endQuery() {
	elapsed := time.Since(s.limits.started)
	s.stats.Time += elapsed
	if s.limits.perQuery > 0 && elapsed >= s.limits.timeOut() {
		// A SAT search counts no work as it goes. The run is not repeatable now anyway.
		s.stats.Work = max(s.stats.Work, s.limits.startWork+uint64(elapsed/workUnit))
	}
	s.limits.timedWork += s.stats.Work - s.limits.startWork
}

// expired reports whether the running query must end. It is cheap enough for any loop.
func (s *Solver) expired() bool {
	if s.stats.Work < s.limits.nextCheck {
		return s.limits.expired
	}
	s.limits.nextCheck = s.stats.Work + workBetweenChecks
	return s.expiredNow()
}

// hasTimeFor reports whether a whole query's time would allow for that much work.
func (s *Solver) hasTimeFor(work int) bool {
	return s.limits.perQuery <= 0 || time.Duration(work)*workUnit < s.limits.perQuery
}

func (s *Solver) expiredNow() bool {
	l := &s.limits
	l.expired = l.ctx.Err() != nil || l.perQuery > 0 &&
		(!s.hasTimeFor(int(s.stats.Work-l.startWork)) || time.Since(l.started) >= l.timeOut())
	return l.expired
}

func (l *limits) timeOut() time.Duration { return max(l.perQuery, shortestTimeOut) }
