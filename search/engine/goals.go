package engine

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/internal/distance"
	"github.com/binexec/binexec/search/target"
)

// A Goal is a target that the search is after.
type Goal struct {
	*target.Target
	met atomic.Bool
	// Sites is the code to head for: the target's own, or what refers to its text.
	Sites          []target.Place
	route          distance.Route  // of a stack
	partialMatches *partialMatches // of a heap abort
	// otherStacks counts the faults of the kind that a stack asks for, which had another.
	otherStacks atomic.Uint64

	arrival arrival

	mutex    sync.Mutex // held while a candidate is confirmed
	finding  *Finding
	diverged int
	chances  int // inputs that tryChance has had
}

// IsMet reports whether a case meets the goal.
func (g *Goal) IsMet() bool { return g.met.Load() }

// MustFault reports whether a goal wants a fault at its place, so that being there is not enough.
func (g *Goal) MustFault() bool {
	return g.Kind == target.Stack && !g.HeapAbort && !g.Stack.IsArrival()
}

// Goals are a search's. As distance.Targets they are the code of those that are still to be met.
type Goals []*Goal

// Addresses implements distance.Targets.
func (goals Goals) Addresses() (addrs []uint64) {
	for _, g := range goals {
		for _, place := range g.Sites {
			if !g.IsMet() {
				addrs = append(addrs, place.Module.Bias+place.Addr)
			}
		}
	}
	return addrs
}

// Routes returns the call stacks that are sought, and the addresses of the other goals.
func (goals Goals) Routes() (routes []distance.Route, others []uint64) {
	for _, g := range goals {
		if len(g.route) == 0 {
			others = append(others, Goals{g}.Addresses()...)
		} else if !g.IsMet() {
			routes = append(routes, g.route)
		}
	}
	return routes, others
}

// WantError reports whether a memory error may meet one of them.
func (goals Goals) WantError() bool {
	return slices.ContainsFunc(goals, func(g *Goal) bool { return g.Kind == target.Crash || g.Kind == target.Stack && g.Stack.MemoryError })
}

// Version implements distance.Targets.
func (goals Goals) Version() (met uint64) {
	for _, g := range goals {
		if g.IsMet() {
			met++
		}
	}
	return met
}

// A Candidate is an input that seems to meet a goal.
type Candidate struct {
	Goal    *Goal
	Path    *solver.Path
	Witness expr.Witness
	// Pending is what its state had left out, by the Verifier.
	Pending any

	site machine.Site
	// departure is set if the witness needs other ambient values than the model's.
	departure machine.Source
	isPartial bool // it only makes a memory error, which may end in the goal's abort
}

func newGoal(t *target.Target, program *guest.Program) *Goal {
	g := &Goal{Target: t, Sites: t.Destinations(program)}
	if t.Kind == target.Stack {
		g.route, g.partialMatches = t.Stack.Route(), newPartialMatches()
	}
	return g
}
