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

// forkSites shares the work among the places where states wait, then among the branch sides
// there, the conditions that lead to a side, and the turnings before those. So neither a
// loop nor libc swamps the rest, and what has never been tried goes first.
type forkSites struct {
	shareTree
	grouping  grouping
	isSubject func(addr uint64) bool
	breeder   *breeder

	toGoals     *guide // nil without goals
	toUncovered *guide
	hopeless    ticketList       // far from every goal
	routine     stacks           // without goals, those that can reach no new code
	spelt       []spellingTicket // to run before all others, the last first
}

// An excursion is the run of one chosen entry.
type excursion struct {
	leaf     *group // nil if the entry was hopeless or routine
	price    uint64 // what each unit of its work is charged
	allowed  uint64 // work before it waits again
	nearest  uint32
	spelling spelling
}

// How much work a path gets to show something new. The long allowance is for one that
// has done so before, or that is not just one more side of a branch.
const shortExcursion, longExcursion = 10_000, 300_000

func newForkSites(env *Environment, by grouping, goals distance.Targets) *forkSites {
	if env.breeder == nil {
		env.breeder, env.toUncovered = &breeder{random: env.Random}, newGuide(env.Graph().To(env.Uncovered))
	}
	s := &forkSites{
		shareTree: shareTree{groups: map[groupKey]*group{}, random: env.Random},
		grouping:  by, isSubject: env.IsSubject, breeder: env.breeder,
		toUncovered: env.toUncovered, routine: stacks{served: env.Worker},
	}
	env.shareTrees = append(env.shareTrees, &s.shareTree)
	if goals != nil {
		s.toGoals = newGuide(env.Graph().To(goals))
	}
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

// distance returns how far an entry is from the goals, and whether it seems to have left the way there.
func (s *forkSites) distance(e *Entry) (blocks uint32, hopeless bool) {
	const farthest = 500 // beyond which distance says nothing more
	if s.toGoals == nil {
		return 0, false
	}
	blocks = s.toGoals.Distance(e.State)
	return min(blocks, farthest), blocks >= s.toGoals.Far() && s.toGoals.Far() < distance.Infinite
}

func (s *forkSites) Add(e *Entry) {
	if _, hopeless := s.distance(e); hopeless {
		s.hopeless.add(e)
		return
	}
	if s.toGoals == nil && s.toUncovered.Distance(e.State) == distance.Infinite {
		s.routine.add(e)
		return
	}
	// Of the untried, the path that has left its witness least often has the plainest input.
	const perGeneration = 100_000
	handicap := uint64(e.generation) * uint64(e.generation) * perGeneration
	var place *group
	switch s.grouping {
	case byPlace:
		place = s.child(&s.root, s.placeOf(e.State))
	case byContext:
		place = s.contextOf(e.State.CallStack())
	case byLineage:
		place, handicap = s.child(s.child(&s.root, uint64(e.Lineage)), s.placeOf(e.State)), handicap/perGeneration<<10
	}
	handicap += uint64(e.State.Depth()) // and of those, the earlier fork
	side := s.child(place, e.State.PC())
	if cond := e.State.Pending(); cond != nil {
		s.add(s.child(s.child(s.child(side, 1), cond.Hash().Lo), e.turning), e, handicap)
	} else {
		s.add(s.child(s.child(side, 0), 0), e, handicap)
	}
}

func (s *forkSites) Next() *Entry {
	s.toUncovered.refreshed(0)
	if s.toGoals != nil && s.toGoals.refreshed(len(s.hopeless)) {
		doubtful := s.hopeless
		s.hopeless = nil
		for e := doubtful.oldest(); e != nil; e = doubtful.oldest() {
			s.Add(e)
		}
	}
	if e := s.nextSpelt(); e != nil {
		return e
	}
	// These may still crash, so they get some picks, but at the least cost.
	if s.routine.mayHold() && (s.root.children.Len() == 0 || s.random.IntN(8) == 0) {
		if e := s.nextRoutine(); e != nil {
			return e
		}
	}
	leaf, e := s.pick(&s.root)
	if e == nil {
		if e = s.nextRoutine(); e != nil {
			return e
		}
		if e = s.hopeless.pick(s.random.IntN); e == nil {
			return nil
		}
	}
	run := &excursion{leaf: leaf, allowed: longExcursion}
	run.nearest, _ = s.distance(e)
	if leaf != nil {
		leaf.picks++
		leaf.parent.picks++
		run.price = s.price(e, run.nearest) * leaf.picks * min(leaf.parent.picks, 4)
		if e.State.IsPending() && (s.grouping != byLineage || leaf.parent.picks > 1) {
			run.allowed = shortExcursion
		}
	}
	if leaf != nil && leaf.parent.picks == 1 && s.grouping == byContext {
		run.spelling = startSpelling(e)
	}
	e.excursion = run
	// A condition's first try, and its plainest paths, mostly keep their witness.
	isPlain := leaf != nil && e.State.IsPending() && (leaf.parent.picks == 1 || e.generation <= leaf.parent.plainest+1)
	if !isPlain || s.random.IntN(8) == 0 {
		s.breeder.change(e)
	}
	s.breeder.considerWitnesses(e)
	return e
}

func (s *forkSites) nextSpelt() *Entry {
	for len(s.spelt) > 0 {
		next := s.spelt[len(s.spelt)-1]
		if s.spelt = s.spelt[:len(s.spelt)-1]; !next.Lapsed() {
			run := *next.payer
			run.allowed, run.spelling = shortExcursion, next.spelling
			next.excursion = &run
			return next.Entry
		}
	}
	return nil
}

func (s *forkSites) nextRoutine() *Entry {
	e := s.routine.pick(func(count int) int {
		if s.random.IntN(8) == 0 {
			return s.random.IntN(count)
		}
		return newest(count) // which keeps few states waiting
	})
	if e != nil {
		e.excursion = &excursion{allowed: longExcursion}
	}
	return e
}

// price makes work cheaper near a goal and near code that has not run.
func (s *forkSites) price(e *Entry, toGoal uint32) uint64 {
	if s.grouping == byLineage && s.toGoals != nil {
		near := 8 + uint64(toGoal)
		return near * near / 16
	}
	toNew := 2 + uint64(min(s.toUncovered.Distance(e.State), 30))
	return toNew * toNew * (32 + uint64(toGoal)) / 32
}

func (s *forkSites) Ran(e *Entry, step Step) bool {
	run := e.excursion
	toGoal, hopeless := s.distance(e)
	if s.toUncovered.work += step.Work; s.toGoals != nil {
		s.toGoals.work += step.Work
	}
	run.leaf.charge(step.Work * run.price)
	run.allowed -= min(run.allowed, step.Work)
	for _, fork := range step.Forks {
		if longer, ok := run.spelling.extend(fork); ok && fork.Owner == nil {
			s.spelt = append(s.spelt, spellingTicket{fork.Ticket(), longer, run})
		}
	}
	if step.Fresh {
		if run.price > 0 {
			run.leaf.reward()
		}
		run.price, run.allowed = 0, longExcursion
		s.breeder.remember(e.State.Witness(), min(run.nearest, toGoal))
	}
	if step.Ended || run.allowed == 0 || hopeless {
		e.excursion = nil
		return false
	}
	return true
}
