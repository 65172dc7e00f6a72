package strategy

import "math/rand/v2"

// arrivals runs only the states that are at a goal. If the goal is a fault, these
// are the sides on which an address or a divisor takes another value.
type arrivals struct {
	guide   *guide
	waiting ticketList
	random  *rand.Rand
}

func (s *arrivals) Add(e *Entry) {
	if e.State.IsPending() && s.guide.Distance(e.State) == 0 {
		s.waiting.add(e)
	}
}

func (s *arrivals) Next() *Entry {
	s.guide.refreshed(0)
	return s.waiting.pick(s.random.IntN)
}

func (s *arrivals) Ran(_ *Entry, step Step) bool {
	s.guide.work += step.Work
	return false
}
