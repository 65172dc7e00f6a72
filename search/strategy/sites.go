package strategy

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/internal/distance"
)

// A grouping says how forkSites divides the program.
type grouping uint8

const (
	// byPlace gives each fork in the program's code, or call into libc, an equal share.
	byPlace grouping = iota
	// byContext divides call by call, so that a function that forks much takes only its caller's share.
	byContext
	// byLineage divides among the paths that found something new, and then by place. What a rare
	// option changes often shows much later, where its few states would be lost among the others.
	byLineage
)

// forkSites shares the work among the places where states wait, then among the branch sides there, the
// conditions that lead to a side, and the turnings before those. So neither a loop nor libc swamps the rest, and what has never been tried goes first.
type forkSites struct {
	shareTree
	grouping  grouping
	isSubject func(addr uint64) bool

	guide    *guide // to the goals, or else to uncovered code
	hasGoals bool
	aimless  stacks
}

// An excursion is the run of one chosen entry.
type excursion struct {
	payer   *group // nil if the entry was aimless, or once it has found something new
	allowed uint64 // work before it waits again
	price   uint64 // what each unit of its work is charged
}

// excursionWork is what a path gets to show something new.
const excursionWork = 300_000

func newForkSites(env *Environment, by grouping, goals distance.Targets) *forkSites {
	s := &forkSites{
		shareTree: shareTree{groups: map[groupKey]*group{}, random: env.Random}, grouping: by, isSubject: env.IsSubject,
		guide: env.guideTo(goals), hasGoals: goals != nil, aimless: stacks{served: env.Worker},
	}
	env.shareTrees = append(env.shareTrees, &s.shareTree)
	return s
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

func (s *forkSites) contextOf(f *machine.Frame) *group {
	const deepest = 12
	for f != nil && (f.Depth > deepest || !s.isSubject(f.Return)) {
		f = f.Caller
	}
	if f == nil {
		return &s.root
	}
	return s.child(s.contextOf(f.Caller), f.Return)
}

// isAimless reports whether an entry seems to have left the way to the goals, or without any, can reach no new code.
func (s *forkSites) isAimless(e *Entry) bool {
	blocks := s.guide.Distance(e.State)
	if s.hasGoals {
		return blocks >= s.guide.Far() && s.guide.Far() < distance.Infinite
	}
	return blocks == distance.Infinite
}

func (s *forkSites) Add(e *Entry) {
	if s.isAimless(e) {
		s.aimless.add(e)
		return
	}
	var place *group
	switch s.grouping {
	case byPlace:
		place = s.child(&s.root, s.placeOf(e.State))
	case byContext:
		place = s.contextOf(e.State.CallStack())
	case byLineage:
		place = s.child(s.child(&s.root, uint64(e.Lineage)), s.placeOf(e.State))
	}
	var condition uint64
	if cond := e.State.Pending(); cond != nil {
		condition = cond.Hash().Lo
	}
	s.child(s.child(s.child(place, e.State.PC()), condition), e.turning).add(e)
}

// Next gives some picks to the aimless, which may still crash or take an edge that the graph lacks.
func (s *forkSites) Next() (e *Entry) {
	s.guide.refreshed(0)
	var leaf *group
	if s.random.IntN(8) == 0 {
		e = s.nextAimless()
	}
	if e == nil {
		leaf, e = s.pick(&s.root)
	}
	if e == nil {
		e = s.nextAimless()
	}
	if e != nil {
		e.excursion = excursion{leaf, excursionWork, s.price(e)}
	}
	return e
}

// price makes work cheaper near code that has not run. Without this and the turnings, bench/coreutils covers a tenth less of tr.
func (s *forkSites) price(e *Entry) uint64 {
	const farthest = 30
	if s.hasGoals {
		return 1
	}
	blocks := 2 + uint64(min(s.guide.Distance(e.State), farthest))
	return blocks * blocks
}

func (s *forkSites) nextAimless() *Entry {
	return s.aimless.pick(func(count int) int {
		if s.random.IntN(8) == 0 {
			return s.random.IntN(count)
		}
		return newest(count) // which keeps few states waiting
	})
}

func (s *forkSites) Ran(e *Entry, step Step) bool {
	run := &e.excursion
	s.guide.Ran(e, step)
	run.payer.charge(step.Work * run.price)
	run.allowed -= min(run.allowed, step.Work)
	if step.Fresh {
		*run = excursion{allowed: excursionWork}
	}
	return run.allowed > 0
}
