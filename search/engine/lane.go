package engine

import "github.com/binexec/binexec/search/strategy"

// A laneSlot holds an entry that would hold up the others: a path that runs on
// and on without forking, or one behind a hard query.
type laneSlot struct {
	entry *strategy.Entry
	busy  bool
}

const (
	laneShare = 10 // the slow lane gets one part of the work to this many of the rest
	// Patience starts here, and follows the quiet stretches that have led somewhere.
	basePatience  = 100_000
	quickAttempts = 2 // of the solver, before the lane
)

// laneGain returns the credit that the lane gets for each unit of an entry's work. While it holds every
// real path, as in a long start-up, it gets most of the work: a backward search has nothing to join yet.
func (s *scheduler) laneGain(e *strategy.Entry) int64 {
	if e.Keeper != nil && len(s.lane) == s.living {
		return 8 * laneShare
	}
	return 1
}

// isSlow takes in a step, and reports whether its entry now belongs in the slow lane.
func (s *scheduler) isSlow(e *strategy.Entry, r *report) bool {
	if r.undecided {
		e.Attempts++
		return e.Attempts >= quickAttempts
	}
	e.Attempts, e.Quiet = 0, e.Quiet+r.Work
	if r.Ended || r.Novel || len(r.forks) > 0 {
		// Long quiet stretches that do not recur, such as start-up, fade.
		s.patience, e.Quiet = max(s.patience-s.patience/16, 2*e.Quiet, basePatience), 0
	}
	return e.Keeper == nil && e.Quiet > s.patience
}

// chooseSlow favours the oldest, so that long paths finish one by one, yet gives each some share.
func (s *scheduler) chooseSlow() job {
	if len(s.lane) == 0 {
		return job{}
	}
	first := int(min(1/(1-s.random.Float64())-1, float64(len(s.lane)-1)))
	for i := range s.lane {
		if slot := s.lane[(first+i)%len(s.lane)]; !slot.busy {
			slot.busy = true
			return job{entry: slot.entry, lane: slot}
		}
	}
	return job{}
}
