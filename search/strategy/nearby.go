package strategy

import (
	"math/bits"
	"math/rand/v2"
)

// nearby picks a state at random, with a weight of one over the square of its
// distance. Distances are grouped by their power of two, so a pick takes constant time.
type nearby struct {
	*guide
	buckets [maxBucket + 1]ticketList
	random  *rand.Rand
}

const maxBucket = 14

func (s *nearby) Add(e *Entry) {
	s.buckets[min(bits.Len32(s.Distance(e.State)), maxBucket)].add(e)
}

func (s *nearby) weight(bucket int) uint64 {
	return uint64(len(s.buckets[bucket])) << (2 * (maxBucket - bucket))
}

func (s *nearby) Next() *Entry {
	s.regroup()
	for {
		var total uint64
		for i := range s.buckets {
			total += s.weight(i)
		}
		if total == 0 {
			return nil
		}
		bucket := 0
		for roll := s.random.Uint64N(total); roll >= s.weight(bucket); bucket++ {
			roll -= s.weight(bucket)
		}
		if e := s.buckets[bucket].pick(s.random.IntN); e != nil {
			return e
		}
	}
}

func (s *nearby) regroup() {
	waiting := 0
	for _, bucket := range s.buckets {
		waiting += len(bucket)
	}
	if !s.refreshed(waiting) {
		return
	}
	old := s.buckets
	s.buckets = [len(old)]ticketList{}
	for _, bucket := range old {
		for _, t := range bucket {
			if !t.Lapsed() {
				s.Add(t.Entry)
			}
		}
	}
}
