package strategy

import (
	"slices"

	"github.com/binexec/binexec/search/internal/distance"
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
	s.work.Charge(member, step.Work+1, weightOf(s.members[member], step.Work))
	step.Ended = step.Ended || s.work.Lead(member) >= turnLead
	if s.members[member].Ran(e, step) && !step.Ended {
		return true
	}
	s.running = slices.Delete(s.running, i, i+1)
	return false
}

// A fader is a member that tends to succeed early or not at all. Its share shrinks as it works.
type fader struct {
	Strategy
	work uint64
}

func fading(build Builder) Builder {
	return func(goals distance.Targets) Strategy { return &fader{Strategy: build(goals)} }
}

// weightOf returns a member's weight once it has done some further work.
func weightOf(member Strategy, work uint64) float64 {
	const workPerRise, highest = 5_000_000, 16
	f, ok := member.(*fader)
	if !ok {
		return 1
	}
	f.work += work
	return 1 / float64(min(1+f.work/workPerRise, highest))
}
