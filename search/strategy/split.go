package strategy

import "slices"

// Split returns a strategy with two worklists. The entries that isMinor picks out go to minor, which gets
// that share of the work while both have some. minor must go by its tickets, and not by the fork tree.
func Split(major, minor Strategy, isMinor func(*Entry) bool, share float64) Strategy {
	return &split{lists: [2]worklist{{Strategy: major}, {Strategy: minor}}, isMinor: isMinor, share: share, running: map[*Entry]*worklist{}}
}

type worklist struct {
	Strategy
	mayHold bool
}

type split struct {
	lists   [2]worklist
	isMinor func(*Entry) bool
	share   float64
	credit  float64 // of the minor list
	running map[*Entry]*worklist
}

func (s *split) listOf(e *Entry) *worklist {
	if s.isMinor(e) {
		return &s.lists[1]
	}
	return &s.lists[0]
}

func (s *split) inOrder() (due, other *worklist) {
	if s.credit > 0 || s.share == 1 {
		return &s.lists[1], &s.lists[0]
	}
	return &s.lists[0], &s.lists[1]
}

func (s *split) Add(e *Entry) {
	if s.isMinor(e) {
		e.waiting, e.aside = false, true
	}
	list := s.listOf(e)
	list.mayHold = true
	list.Add(e)
}

func (s *split) Next() *Entry {
	due, other := s.inOrder()
	for _, list := range [...]*worklist{due, other} {
		if e := list.Next(); e != nil {
			s.running[e] = list
			return e
		}
		// Neither saves up its share while it has nothing to run.
		list.mayHold, s.credit = false, 0
	}
	return nil
}

func (s *split) Ran(e *Entry, step Step) bool {
	list := s.running[e]
	if list == &s.lists[1] {
		s.credit -= (1 - s.share) * float64(step.Work)
	} else if s.lists[1].mayHold {
		s.credit += s.share * float64(step.Work)
	}
	due, _ := s.inOrder()
	step.Ended = step.Ended || s.listOf(e) != list || due != list && due.mayHold
	if isElsewhere := func(fork *Entry) bool { return s.listOf(fork) != list }; slices.ContainsFunc(step.Forks, isElsewhere) {
		step.Forks = slices.DeleteFunc(slices.Clone(step.Forks), isElsewhere)
	}
	keep := list.Ran(e, step) && !step.Ended
	if !keep {
		delete(s.running, e)
	}
	return keep
}
