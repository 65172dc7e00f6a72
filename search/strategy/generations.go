package strategy

import (
	"math"

	"github.com/binexec/binexec/search/internal/pqueue"
)

// generations is SAGE's search. It runs a state to its end, and keeps the forks on
// the way as its children. The first state's children go first; then those whose
// parents found the most that was new.
type generations struct {
	families pqueue.Queue[*family]
	running  map[*Entry]*family
	others   ticketList // every entry, for those that no family holds
	started  bool
}

type family struct {
	children ticketList
	score    uint64
}

func (s *generations) Add(e *Entry) { s.others.add(e) }

func (s *generations) Next() *Entry {
	var e *Entry
	for e == nil && s.families.Len() > 0 {
		_, first := s.families.Peek()
		if e = first.children.oldest(); e == nil {
			s.families.Pop()
		}
	}
	if e == nil {
		e = s.others.oldest()
	}
	return e
}

func (s *generations) Ran(e *Entry, step Step) bool {
	f := s.running[e]
	if f == nil {
		f = new(family)
		if !s.started {
			f.score, s.started = math.MaxUint32, true
		}
		s.running[e] = f
	}
	for _, child := range step.Forks {
		f.children.add(child)
	}
	if step.Novel {
		f.score++
	}
	if step.Ended {
		delete(s.running, e)
		s.families.Push(math.MaxUint64-f.score, f)
	}
	return true
}
