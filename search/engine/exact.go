package engine

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/strategy"
)

// An exactQueue holds the exact states of paths that took a shortcut, and surplus states. They count as living.
type exactQueue struct {
	scheduler *scheduler
	states    []*machine.State
}

func (q *exactQueue) add(state *machine.State) {
	q.states = append(q.states, state)
	q.scheduler.living++
	// Once stored, they need not be encoded for each checkpoint.
	if len(q.states) > chunkSize && q.scheduler.spill.dir != nil {
		q.store()
	}
}

// holdsBack takes in a state that forked from e's if it is e's exact state, or a surplus one.
func (q *exactQueue) holdsBack(e *strategy.Entry, fork *machine.State) bool {
	isExact := fork.RefusesShortcuts() && e.State.IsApproximate()
	if !isExact && !fork.IsSurplus() {
		return false
	}
	if e.Owner == nil {
		q.add(fork)
	}
	return true
}

// release lets the states run once no other path is left outside the slow queue.
func (q *exactQueue) release() {
	s := q.scheduler
	if !s.isLeftWith(0) {
		return
	}
	s.living -= len(q.states)
	for _, state := range q.states {
		s.plant(strategy.NewEntry(state))
	}
	q.states = nil
	s.spill.releaseExact()
}

// store moves the states to the spill store.
func (q *exactQueue) store() {
	s := q.scheduler
	chunks, err := s.spill.pack(recordsOf(q.states))
	s.spill.add(nil, chunks)
	s.fail(err)
	s.living, q.states = s.living-len(q.states), nil
}
