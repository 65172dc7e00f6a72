package directed

import (
	"slices"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
)

// An edge is a choice that the program's own code made. Choices inside libc depend
// on its state, and so are searched afresh when a path is followed.
type edge struct{ sourceEnd, target uint64 }

// A path leads from a function's entry to a goal.
type path struct {
	edges []edge
	work  uint64 // that it took, at the least
}

func (p *path) equal(other *path) bool { return slices.Equal(p.edges, other.edges) }

// A trace is the note on a state of this search: its latest edge, and those before.
type trace struct {
	*attempt
	previous *trace
	edge     edge
	length   int
}

// An attempt is what a state shares with the states that fork from it.
type attempt struct {
	origin *function // nil if the state began at the program's start
	began  uint64    // the state's count of instructions at the origin's entry
	fresh  bool      // its arguments have yet to be made symbolic

	guide  *path // that it follows, if any
	joined int   // the length of the trace at which the guide starts
	work   atomic.Uint64
}

// Limits on what one state of this search may do.
const (
	maxEdges     = 5000
	maxQuietWork = 300_000
	// A follower and its forks may do this much work, and this many times that of their path.
	followerWork, followerFactor = 300_000, 20
)

func traceOf(s *machine.State) *trace {
	t, _ := s.Note().(*trace)
	return t
}

// IsReal reports whether a state began at the program's start, so that its witness is an input.
func IsReal(s *machine.State) bool { return traceOf(s) == nil || traceOf(s).origin == nil }

// Hooks returns the hooks, by address, that must come first on every machine of the search.
func (s *Search) Hooks() map[uint64]machine.Hook {
	hooks := map[uint64]machine.Hook{}
	for entry, f := range s.functions {
		hooks[entry] = func(m *machine.Machine) { s.join(m, f) }
	}
	for _, addr := range s.places {
		hooks[addr] = s.arrive
		if f := s.functions[addr]; f != nil {
			hooks[addr] = func(m *machine.Machine) { s.arrive(m); s.join(m, f) }
		}
	}
	return hooks
}

// arrive records the path of a state that is at a goal.
func (s *Search) arrive(m *machine.Machine) {
	t := traceOf(m.State())
	if t == nil || t.origin == nil || !slices.Contains(s.goals.Addresses(), m.PC()) {
		return
	}
	p := &path{edges: make([]edge, t.length), work: m.State().Instructions() - t.began}
	for step := t; step.length > 0; step = step.previous {
		p.edges[step.length-1] = step.edge
	}
	if s.addPath(t.origin, p); len(s.places) == 1 {
		drop(m) // else another goal may lie further on
	}
}

func drop(m *machine.Machine) { m.Finish(machine.End{Kind: machine.Dropped}) }

// Edge implements machine.Observer, for the machines that run this search's states.
func (s *Search) Edge(m *machine.Machine, from, _ *machine.Unit) bool {
	if from == nil || !from.IsChoice() || !s.program.IsSubject(from.IR.Addr()) {
		return false
	}
	t, e := traceOf(m.State()), edge{from.IR.End, m.PC()}
	if t.guide != nil {
		// A real follower runs on past its guide: the goal may only have been the code that prints a text.
		if rest := t.guide.edges[min(t.length-t.joined, len(t.guide.edges)):]; len(rest) > 0 && rest[0] != e {
			drop(m)
		}
	}
	if t.length >= maxEdges {
		drop(m)
	}
	m.State().SetNote(&trace{attempt: t.attempt, previous: t, edge: e, length: t.length + 1})
	return true
}

// Step runs a state of this search on a machine that Configure set up, and reports whether it has ended.
// quiet is the work since it last forked.
func (s *Search) Step(m *machine.Machine, state *machine.State, quiet uint64) (ended bool) {
	const slice = 20_000
	t := traceOf(state)
	if t.fresh {
		m.Enter(state, func() { s.lazy.enter(m, t.origin.entry) })
		state.SetNote(&trace{attempt: &attempt{origin: t.origin, began: state.Instructions()}})
	}
	before := m.Work()
	stop := m.Run(state, slice)
	t.work.Add(m.Work() - before)
	return stop != machine.Forked && stop != machine.OutOfBudget || quiet > maxQuietWork || isSpent(state)
}

// isSpent reports whether a follower's family has done all the work that it may.
func isSpent(state *machine.State) bool {
	t := traceOf(state)
	return t.guide != nil && t.work.Load() > followerWork+followerFactor*t.guide.work
}

// Configure completes the configuration of a machine for this search's states.
func (s *Search) Configure(config machine.Config) machine.Config {
	config.Observer, config.Watcher, config.OnAddress, config.OnGap = s, &s.lazy, s.lazy.makePointer, nil
	return config
}
