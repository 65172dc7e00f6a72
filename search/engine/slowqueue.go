package engine

import (
	"slices"

	"github.com/binexec/binexec/search/internal/share"
	"github.com/binexec/binexec/search/strategy"
)

// A slowQueue holds the entries that would hold up the others: paths that run on
// and on without forking, and those behind a hard query.
type slowQueue struct {
	scheduler *scheduler
	slots     []*slowSlot // oldest first
	credit    share.Credit
	patience  uint64 // the quiet work that sends an entry here
}

type slowSlot struct {
	entry *strategy.Entry
	busy  bool
}

const (
	slowPart = 1.0 / 11 // of the work
	// Patience starts here, and follows the quiet stretches that have led somewhere.
	basePatience  = 100_000
	quickAttempts = 2 // of the solver, before the slow queue
)

// gain returns how many times an entry's work counts towards the slow queue's credit. While it holds every
// real path, as in a long start-up, it gets most of the work: a backward search has nothing to join yet.
func (q *slowQueue) gain(e *strategy.Entry) uint64 {
	if e.Owner != nil && len(q.slots) == q.scheduler.living {
		return 80
	}
	return 1
}

// isSlow takes in a step, and reports whether its entry now belongs in the slow queue.
func (q *slowQueue) isSlow(e *strategy.Entry, r *Report) bool {
	if r.isUndecided() {
		e.Attempts++
		return e.Attempts >= quickAttempts
	}
	e.Attempts, e.Quiet = 0, e.Quiet+r.Work
	if r.Ended || r.Novel || r.HasMerged || len(r.States) > 0 {
		// Long quiet stretches that do not recur, such as start-up, fade.
		q.patience, e.Quiet = max(q.patience-q.patience/16, 2*e.Quiet, basePatience), 0
	}
	return e.Owner == nil && e.Quiet > q.patience
}

// choose favours the oldest, so that long paths finish one by one, yet gives each some share.
func (q *slowQueue) choose() Job {
	if len(q.slots) == 0 {
		return Job{}
	}
	first := int(min(1/(1-q.scheduler.search.Random.Float64())-1, float64(len(q.slots)-1)))
	for i := range q.slots {
		if slot := q.slots[(first+i)%len(q.slots)]; !slot.busy && (!isStubborn(slot) || q.holdsOnlyStubborn()) {
			slot.busy = true
			return Job{Entry: slot.entry, slow: slot}
		}
	}
	return Job{}
}

// isStubborn reports whether a slot's next query may take all the time that is left.
func isStubborn(slot *slowSlot) bool { return slot.entry.Attempts >= queryAttempts }

// holdsOnlyStubborn reports whether the search has no other state left.
func (q *slowQueue) holdsOnlyStubborn() bool {
	return q.scheduler.waiting() == len(q.slots) && !slices.ContainsFunc(q.slots, func(slot *slowSlot) bool { return !isStubborn(slot) })
}
