package strategy

import (
	"math/rand/v2"

	"github.com/binexec/binexec/search/internal/pqueue"
)

// shortest is shortest-distance symbolic execution: it runs the state nearest to a target.
type shortest struct {
	*guide
	waiting pqueue.Queue[Ticket]
	sweepAt int
	random  *rand.Rand
}

// rank breaks ties by chance. All the states inside one library call are equally
// far, and any fixed order would lose itself among them.
func (s *shortest) rank(e *Entry) uint64 {
	return uint64(s.Distance(e.State))<<32 | uint64(s.random.Uint32())
}

func (s *shortest) Add(e *Entry) {
	// Lapsed tickets of distant entries would never come to the front.
	if s.waiting.Len() >= s.sweepAt {
		s.waiting.Rerank(func(rank uint64, t Ticket) (uint64, bool) { return rank, !t.Lapsed() })
		s.sweepAt = 2*s.waiting.Len() + 1024
	}
	s.waiting.Push(s.rank(e), e.Ticket())
}

func (s *shortest) Next() *Entry {
	if s.refreshed(s.waiting.Len()) {
		s.waiting.Rerank(func(_ uint64, t Ticket) (uint64, bool) {
			if t.Lapsed() {
				return 0, false
			}
			return s.rank(t.Entry), true
		})
	}
	for s.waiting.Len() > 0 {
		if _, t := s.waiting.Pop(); !t.Lapsed() {
			return t.Entry
		}
	}
	return nil
}
