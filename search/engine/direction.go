package engine

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/internal/directed"
	"github.com/binexec/binexec/search/internal/distance"
	"github.com/binexec/binexec/search/internal/fuzzing"
	"github.com/binexec/binexec/search/strategy"
)

// direction is what steers a search. Each part is nil unless the strategy needs it.
type direction struct {
	environment *strategy.Environment
	graph       *distance.Graph
	backward    *directed.Search

	// For the progress line, under the scheduler's lock.
	toGoals  *distance.Map
	nearest  uint32
	goalsMet uint64
}

// beacons is the code that the goals still to be met point to, as distance.Targets.
type beacons []*goal

func (goals beacons) Addresses() (addrs []uint64) {
	for _, g := range goals {
		for _, place := range g.beacons {
			if !g.met.Load() {
				addrs = append(addrs, place.Module.Bias+place.Addr)
			}
		}
	}
	return addrs
}

func (goals beacons) Routes() (routes []distance.Route, others []uint64) {
	for _, g := range goals {
		if len(g.route) == 0 {
			others = append(others, beacons{g}.Addresses()...)
		} else if !g.met.Load() {
			routes = append(routes, g.route)
		}
	}
	return routes, others
}

func (goals beacons) Version() (met uint64) {
	for _, g := range goals {
		if g.met.Load() {
			met++
		}
	}
	return met
}

func (s *Search) graph() *distance.Graph {
	if s.direction.graph == nil {
		var modules []*guest.Module
		for _, g := range s.goals {
			for _, place := range g.beacons {
				modules = append(modules, place.Module)
			}
		}
		s.direction.graph = distance.NewGraph(s.program, modules...)
		for _, g := range s.goals {
			s.direction.graph.Connect(g.route)
		}
	}
	return s.direction.graph
}

func (s *Search) environment(random *rand.Rand) *strategy.Environment {
	env := &strategy.Environment{
		Random: random, Worker: s.servedWorker, IsSubject: s.program.IsSubject, Graph: s.graph, Uncovered: coverage.Uncovered{Set: s.explored},
	}
	if goals := beacons(s.goals); slices.ContainsFunc(goals, func(g *goal) bool { return len(g.beacons) > 0 }) {
		env.Goals, env.Chain = goals, s.chain
		env.Faults = slices.ContainsFunc(goals, (*goal).mustFault)
	}
	return env
}

func (s *Search) servedWorker() int {
	if s.scheduler == nil {
		return 0 // a backward search adds its first states while it is being built
	}
	return s.scheduler.served
}

func (s *Search) chooseStrategy(random *rand.Rand) (strategy.Strategy, error) {
	if s.options.Custom != nil {
		return s.options.Custom, nil
	}
	env := s.environment(random)
	s.direction.environment = env
	chosen, err := strategy.Parse(cmp.Or(s.options.Strategy, "auto"), env)
	if d := &s.direction; d.graph != nil && env.Goals != nil {
		d.toGoals, d.nearest = d.graph.To(env.Goals), distance.Infinite
	}
	if env.WantsTrials && s.program.Shape().Size() <= largestMutant {
		s.corpus = fuzzing.NewCorpus(s.program)
	}
	return chosen, err
}

func (s *Search) chain(backward, forward strategy.Builder) strategy.Strategy {
	goals := beacons(s.goals)
	if s.direction.backward = directed.New(s.program, s.code, s.graph(), goals); s.direction.backward != nil {
		return s.direction.backward.Strategy(backward, forward)
	}
	if forward == nil {
		return backward(goals)
	}
	return forward(goals)
}

// A discovery is a place where a path took a new edge.
type discovery struct {
	addr         uint64
	calls        *machine.Frame
	instructions uint64
}

// discovered takes note of a state that has found new code.
func (s *Search) discovered(state *machine.State, found []discovery) {
	s.scheduler.closer.noteFind(s.scheduler.work)
	if s.assistant != nil {
		s.assistant.hint(state)
	}
	var nearest uint32
	if s.direction.toGoals != nil {
		s.measure(state)
		nearest = distance.Infinite
		for _, d := range found {
			nearest = min(nearest, s.direction.toGoals.From(d.addr, d.calls))
		}
	}
	if s.corpus != nil && len(found) > 0 {
		s.corpus.Add(state.Witness(), found[len(found)-1].instructions, nearest)
	}
}

// measure keeps the least distance that a state has had from the goals that are left.
func (s *Search) measure(state *machine.State) {
	d := &s.direction
	if met := beacons(s.goals).Version(); met != d.goalsMet {
		d.goalsMet, d.nearest = met, distance.Infinite
		d.toGoals.Refresh()
	}
	d.nearest = min(d.nearest, d.toGoals.Distance(state))
}

func (s *Search) nearest() int {
	s.scheduler.mutex.Lock()
	defer s.scheduler.mutex.Unlock()
	if s.direction.toGoals == nil || s.direction.nearest == distance.Infinite {
		return -1
	}
	return int(s.direction.nearest)
}
