package strategy

import (
	"slices"

	"github.com/binexec/binexec/search/internal/share"
)

// turns shares the work equally among strategies that all see the same entries.
type turns struct {
	members []Strategy
	work    share.Turns
	running []assignment
}

// An assignment remembers which member chose an entry that is running.
type assignment struct {
	entry  *Entry
	member int
}

// turnLead is how much more work than the others a member may do to stay with one entry.
const turnLead = 2_000_000

// InTurns returns a strategy that gives each member an equal share of the work.
func InTurns(members ...Strategy) Strategy {
	if len(members) == 1 {
		return members[0]
	}
	return &turns{members: members, work: make(share.Turns, len(members))}
}

func (s *turns) Add(e *Entry) {
	for _, member := range s.members {
		member.Add(e)
	}
}

func (s *turns) Next() (e *Entry) {
	member := s.work.Pick(func(member int) bool {
		e = s.members[member].Next()
		return e != nil
	})
	if e != nil {
		s.running = append(s.running, assignment{e, member})
	}
	return e
}

func (s *turns) Ran(e *Entry, step Step) bool {
	i := slices.IndexFunc(s.running, func(a assignment) bool { return a.entry == e })
	member := s.running[i].member
	s.work.Charge(member, step.Work+1, 1)
	step.Ended = step.Ended || s.work.Lead(member) >= turnLead
	if s.members[member].Ran(e, step) && !step.Ended {
		return true
	}
	s.running = slices.Delete(s.running, i, i+1)
	return false
}
