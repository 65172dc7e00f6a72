package engine

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/internal/distance"
	"github.com/binexec/binexec/search/strategy"
)

// Steering is what strategies know of where the search is going.
type Steering struct {
	// Environment is the one that the search's strategy is built in.
	Environment *strategy.Environment

	search *Search
	graph  *distance.Graph // nil until something needs it

	// For the progress line and for finds, under the scheduler's lock.
	toGoals  *distance.Map
	nearest  uint32
	goalsMet uint64
}

// Graph returns the graph in which distances are measured, and builds it if need be.
func (t *Steering) Graph() *distance.Graph {
	if goals := t.search.Goals; t.graph == nil {
		var modules []*guest.Module
		for _, g := range goals {
			for _, place := range g.Sites {
				modules = append(modules, place.Module)
			}
		}
		t.graph = distance.NewGraph(t.search.Program, modules...)
		for _, g := range goals {
			if len(g.Sites) > 0 { // else a large program need not be analysed yet
				t.graph.Connect(g.route)
			}
		}
	}
	return t.graph
}

// NewEnvironment returns one for a strategy, in which a backward search is a forward one.
func (t *Steering) NewEnvironment(random *rand.Rand) *strategy.Environment {
	s := t.search
	env := &strategy.Environment{
		Random: random, Worker: func() int { return s.scheduler.served },
		IsSubject: s.Program.IsSubject, Graph: t.Graph, Uncovered: coverage.Uncovered{Set: s.Explored},
	}
	if slices.ContainsFunc(s.Goals, func(g *Goal) bool { return len(g.Sites) > 0 }) {
		env.Goals = s.Goals
		env.Chain = func(backward, forward strategy.Builder) strategy.Strategy {
			if forward == nil {
				forward = backward
			}
			return forward(env.Goals)
		}
	}
	return env
}

// Forward is the Maker of the forward search, which alone can prove anything. It gives the search its Strategy.
func Forward(s *Search) (_ *Part, err error) {
	if s.Strategy = s.Options.Custom; s.Strategy != nil {
		return nil, nil
	}
	t := &s.Steering
	s.Strategy, err = strategy.Parse(cmp.Or(s.Options.Strategy, "auto"), t.Environment)
	return &Part{Shed: t.Environment.Shed}, err
}

// aim follows the parts' joining. Distances are measured only if one of them has asked for the graph.
func (t *Steering) aim() {
	if t.graph != nil && t.Environment.Goals != nil {
		t.toGoals, t.nearest = t.graph.To(t.search.Goals), distance.Infinite
	}
}

// Steers reports whether there is a Distance to some goal that is still to be met.
func (t *Steering) Steers() bool { return t.toGoals != nil && len(t.search.Goals.Addresses()) > 0 }

// Distance returns how many blocks lie between an address, under some calls, and such a goal. It takes the scheduler's lock.
func (t *Steering) Distance(addr uint64, calls *machine.Frame) uint32 {
	t.search.scheduler.mutex.Lock()
	defer t.search.scheduler.mutex.Unlock()
	t.refresh()
	return t.toGoals.From(addr, calls)
}

// A discovery is a place where a path took a new edge.
type discovery struct {
	addr         uint64
	calls        *machine.Frame
	instructions uint64
}

// publish tells the parts of a state that has found something, or of a given input. It runs under the lock.
func (t *Steering) publish(state *machine.State, found []discovery, isGiven bool) {
	find := Find{Witness: t.search.inputOf(state.Witness()), Instructions: state.Instructions(), HasEdges: len(found) > 0, IsGiven: isGiven}
	if find.HasEdges {
		find.Instructions = found[len(found)-1].instructions
	}
	if t.toGoals != nil {
		t.refresh()
		t.nearest = min(t.nearest, t.toGoals.Distance(state))
		find.Distance = distance.Infinite
		for _, d := range found {
			find.Distance = min(find.Distance, t.toGoals.From(d.addr, d.calls))
		}
	}
	if a := t.search.remoteWorker; a != nil && (find.HasEdges || !isGiven) {
		a.hint(state)
	}
	t.importAll(find)
}

func (t *Steering) importAll(find Find) {
	for _, p := range t.search.parts {
		if p.Import != nil {
			p.Import(find)
		}
	}
}

// Publish tells the parts of what a backlog has found. It takes the scheduler's lock.
func (t *Steering) Publish(find Find) {
	t.search.scheduler.mutex.Lock()
	defer t.search.scheduler.mutex.Unlock()
	t.importAll(find)
}

// refresh leaves out the goals that have been met.
func (t *Steering) refresh() {
	if met := t.search.Goals.Version(); met != t.goalsMet {
		t.goalsMet, t.nearest = met, distance.Infinite
		t.toGoals.Refresh()
	}
}

// leastDistance returns -1 if there is none. It runs under the lock.
func (t *Steering) leastDistance() int {
	if t.toGoals == nil || t.nearest == distance.Infinite {
		return -1
	}
	return int(t.nearest)
}
