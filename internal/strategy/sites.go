package strategy

import (
	"math/rand/v2"

	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/pqueue"
)

// forkSites chooses a place in the program first, then a branch side that waits
// there, then a state, which it follows to its end. Each place and side gets an
// equal share of the work, so that neither a loop nor libc swamps the rest, and a
// side that has never run goes first.
type forkSites struct {
	isSubject func(addr uint64) bool
	random    *rand.Rand
	root      share
	shares    map[shareKey]*share
	running   map[*Entry]*excursion
}

// A shareKey is a place in the program and, below that, the address that a fork there leads to.
type shareKey struct{ place, side uint64 }

type share struct {
	parent   *share
	work     uint64
	queued   bool
	children pqueue.Queue[*share]
	pool     ticketList
}

// An excursion is the run of one chosen entry.
type excursion struct {
	side *share
	work uint64
}

// maxExcursion is the work after which a path that has not ended waits again.
const maxExcursion = 3_000_000

func newForkSites(isSubject func(uint64) bool, random *rand.Rand) *forkSites {
	return &forkSites{isSubject: isSubject, random: random, shares: map[shareKey]*share{}, running: map[*Entry]*excursion{}}
}

// placeOf returns a state's address, or that of the program's call into the library where it is.
func (s *forkSites) placeOf(state *machine.State) uint64 {
	if s.isSubject(state.ForkSite()) {
		return state.PC()
	}
	for f := state.CallStack(); f != nil; f = f.Caller {
		if s.isSubject(f.Return) {
			return f.Return
		}
	}
	return 0
}

func (s *forkSites) shareFor(key shareKey, parent *share) *share {
	sh := s.shares[key]
	if sh == nil {
		sh = &share{parent: parent}
		s.shares[key] = sh
	}
	return sh
}

func (s *forkSites) Add(e *Entry) {
	place := s.placeOf(e.State)
	side := s.shareFor(shareKey{place, e.State.PC() + 1}, s.shareFor(shareKey{place: place}, &s.root))
	side.pool.add(e)
	for sh := side; sh.parent != nil && !sh.queued; sh = sh.parent {
		sh.queued = true
		sh.parent.children.Push(sh.work, sh)
	}
}

func (s *forkSites) Next() *Entry {
	side, e := s.pickBelow(&s.root)
	if e != nil {
		s.running[e] = &excursion{side: side}
	}
	return e
}

// pickFrom takes the oldest half of the time: early forks leave most of the input free.
func (s *forkSites) pickFrom(pool *ticketList) *Entry {
	if len(*pool) > 1 && s.random.IntN(2) == 0 {
		return pool.oldest()
	}
	return pool.pick(s.random.IntN)
}

// pickBelow finds the least served side that has a waiting entry.
func (s *forkSites) pickBelow(sh *share) (*share, *Entry) {
	if e := s.pickFrom(&sh.pool); e != nil {
		return sh, e
	}
	for sh.children.Len() > 0 {
		if rank, child := sh.children.Peek(); rank != child.work {
			sh.children.Pop()
			sh.children.Push(child.work, child)
		} else if side, e := s.pickBelow(child); e != nil {
			return side, e
		} else {
			sh.children.Pop()
			child.queued = false
		}
	}
	return nil, nil
}

func (s *forkSites) Ran(e *Entry, step Step) bool {
	run := s.running[e]
	run.work += step.Work
	run.side.work += step.Work
	run.side.parent.work += step.Work
	if step.Novel {
		run.work = 0
	}
	if step.Ended || run.work > maxExcursion {
		delete(s.running, e)
		return false
	}
	return true
}
