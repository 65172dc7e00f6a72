package strategy

import (
	"math/rand/v2"
	"slices"
)

// A ticketList drops lapsed tickets as it grows, so that a strategy that is seldom asked stays small.
type ticketList []Ticket

func (l *ticketList) add(e *Entry) {
	if len(*l) == cap(*l) {
		*l = slices.DeleteFunc(*l, Ticket.Lapsed)
		*l = slices.Grow(*l, len(*l))
	}
	*l = append(*l, e.Ticket())
}

// pick removes tickets at the positions that choose names until one is valid. It keeps
// the order only if those are the last.
func (l *ticketList) pick(choose func(count int) int) *Entry {
	for len(*l) > 0 {
		i, last := choose(len(*l)), len(*l)-1
		t := (*l)[i]
		(*l)[i], (*l)[last] = (*l)[last], Ticket{}
		*l = (*l)[:last]
		if !t.Lapsed() {
			return t.Entry
		}
	}
	return nil
}

func newest(count int) int { return count - 1 }

func (l *ticketList) oldest() *Entry {
	for len(*l) > 0 {
		t := (*l)[0]
		(*l)[0], *l = Ticket{}, (*l)[1:]
		if !t.Lapsed() {
			return t.Entry
		}
	}
	return nil
}

// depthFirst follows a path to its end, then takes the latest fork.
type depthFirst struct{ stacks stacks }

func (s *depthFirst) Add(e *Entry)          { s.stacks.add(e) }
func (s *depthFirst) Next() *Entry          { return s.stacks.pick(newest) }
func (s *depthFirst) Ran(*Entry, Step) bool { return true }

// breadthFirst takes the state that has waited longest.
type breadthFirst struct{ queue ticketList }

func (s *breadthFirst) Add(e *Entry)          { s.queue.add(e) }
func (s *breadthFirst) Next() *Entry          { return s.queue.oldest() }
func (s *breadthFirst) Ran(*Entry, Step) bool { return false }

// randomState gives every waiting state the same chance.
type randomState struct {
	pool   ticketList
	random *rand.Rand
}

func (s *randomState) Add(e *Entry)          { s.pool.add(e) }
func (s *randomState) Next() *Entry          { return s.pool.pick(s.random.IntN) }
func (s *randomState) Ran(*Entry, Step) bool { return false }

// randomPath walks down the fork tree by the toss of a coin, so that a part of
// the program that forks much gets no more time than one that forks little.
type randomPath struct {
	roots  []*node
	isRoot map[*node]bool
	random *rand.Rand
}

// Add takes in the whole tree of an entry. It may not have been given the first, which a Split can keep from it.
func (s *randomPath) Add(e *Entry) {
	if s.isRoot[e.root] {
		return
	}
	if s.isRoot == nil {
		s.isRoot = map[*node]bool{}
	}
	s.roots, s.isRoot[e.root] = append(s.roots, e.root), true
}

func (s *randomPath) Next() *Entry {
	if len(s.roots) == 0 {
		return nil
	}
	first := s.random.IntN(len(s.roots))
	for tried := 0; tried < len(s.roots); {
		i := (first + tried) % len(s.roots)
		if e := s.descend(s.roots[i]); e != nil {
			return e
		}
		if tried++; (Tree{s.roots[i]}).IsEmpty() {
			delete(s.isRoot, s.roots[i])
			last := len(s.roots) - 1
			s.roots[i], s.roots, tried = s.roots[last], s.roots[:last], 0
		}
	}
	return nil
}

// descend marks the forks that it backs up from, and so does that once for each.
func (s *randomPath) descend(n *node) *Entry {
	if n.children[0] == nil {
		if n.entry != nil && n.entry.waiting {
			return n.entry
		}
		return nil
	}
	if n.idle {
		return nil
	}
	side := s.random.Uint32() & 1
	if e := s.descend(n.children[side]); e != nil {
		return e
	}
	e := s.descend(n.children[1-side])
	n.idle = e == nil
	return e
}

func (s *randomPath) Ran(*Entry, Step) bool { return false }
