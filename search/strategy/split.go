package strategy

import (
	"slices"

	"github.com/binexec/binexec/search/internal/share"
)

// Split returns a strategy with two worklists. The entries that isMinor picks out go to minor, which gets
// that part of the work while both have some. minor must go by its tickets, and not by the fork tree.
func Split(major, minor Strategy, isMinor func(*Entry) bool, part float64) Strategy {
	lists := [2]worklist{{Strategy: major}, {Strategy: minor}}
	return &split{lists: lists, isMinor: isMinor, credit: share.Credit{Part: part}, running: map[*Entry]*worklist{}}
}

type worklist struct {
	Strategy
	mayHold bool
}

type split struct {
	lists   [2]worklist
	isMinor func(*Entry) bool
	credit  share.Credit // of the minor list
	running map[*Entry]*worklist
}

func (s *split) listOf(e *Entry) *worklist {
	if s.isMinor(e) {
		return &s.lists[1]
	}
	return &s.lists[0]
}

func (s *split) inOrder() (due, other *worklist) {
	if s.credit.IsDue() {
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
		list.mayHold = false
		s.credit.Lapse()
	}
	return nil
}

func (s *split) Ran(e *Entry, step Step) bool {
	list := s.running[e]
	if list == &s.lists[1] {
		s.credit.Pay(step.Work)
	} else if s.lists[1].mayHold {
		s.credit.Earn(step.Work)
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
