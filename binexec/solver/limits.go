package solver

import (
	"cmp"
	"context"
	"math"
	"time"
)

const (
	// WorkPerMillisecond is about what an idle core does.
	WorkPerMillisecond = uint64(time.Millisecond / workUnit)

	// workBetweenChecks keeps the context off the hot loops.
	workBetweenChecks = 30_000
	// leastWithSearch is the limit of a query whose circuit has been built, unless it has a higher one.
	// Giving up on the search sooner would mostly mean building the circuit again.
	leastWithSearch = 50 * WorkPerMillisecond
)

type limits struct {
	ctx      context.Context
	perQuery uint64

	// The running query.
	started   time.Time // for the statistics only
	startWork uint64
	allowed   uint64
	nextCheck uint64
	expired   bool

	timedWork uint64 // of all the queries whose time was measured
}

// WorkIn returns the work that takes about so long on an idle core.
func WorkIn(d time.Duration) uint64 { return uint64(max(d, 0) / workUnit) }

// SetLimits makes a query end with Unknown soon after ctx is cancelled, or after perQuery
// units of work unless that is zero. No clock ends it, so verdicts repeat however busy the host is.
func (s *Solver) SetLimits(ctx context.Context, perQuery uint64) {
	s.limits.ctx, s.limits.perQuery = ctx, perQuery
}

func (s *Solver) startQuery() {
	l := &s.limits
	l.started, l.startWork, l.nextCheck, l.expired = time.Now(), s.stats.Work, s.stats.Work+workBetweenChecks, false
	l.allowed = cmp.Or(l.perQuery, math.MaxUint64)
}

func (s *Solver) endQuery() {
	s.stats.Time += time.Since(s.limits.started)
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

func (s *Solver) expiredNow() bool {
	s.limits.expired = s.limits.ctx.Err() != nil || s.workLeft() == 0
	return s.limits.expired
}

// allows reports whether the running query's whole limit is above that much work.
func (s *Solver) allows(work int) bool { return uint64(work) < s.limits.allowed }

func (s *Solver) workLeft() uint64 {
	return s.limits.allowed - min(s.limits.allowed, s.stats.Work-s.limits.startWork)
}
