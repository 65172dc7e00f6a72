package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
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

// Targets returns what the search is after.
func (s *Search) Targets() []*target.Target {
	var targets []*target.Target
	for _, g := range s.Goals {
		targets = append(targets, g.Target)
	}
	return targets
}

func (s *Search) parseTarget(text string) (*target.Target, error) {
	if s.remoteWorker != nil {
		return target.ParseSent(text, s.remoteWorker.Terms.Reports[text], s.Program, s.Options.Base)
	}
	return target.Parse(text, s.Program, s.Options.Base)
}

// isReached reports whether the search is over because all its goals are met.
func (s *Search) isReached() bool {
	return len(s.Goals) > 0 && s.hasStates() && !slices.ContainsFunc(s.Goals, func(g *Goal) bool { return !g.met.Load() })
}

func (s *Search) resolveTargets() error {
	for _, text := range s.Options.Targets {
		t, err := s.parseTarget(text)
		if err != nil {
			return err
		}
		s.Goals = append(s.Goals, newGoal(t, s.Program))
	}
	if s.Options.Crash != nil {
		s.Goals = append(s.Goals, newGoal(s.Options.Crash, s.Program))
	}
	for _, text := range s.Options.Avoid {
		t, err := s.parseTarget(text)
		if err != nil {
			return fmt.Errorf("--avoid: %w", err)
		}
		s.Avoid = append(s.Avoid, t)
	}
	var splits []machine.Site
	for _, g := range s.Goals {
		splits = append(splits, target.Sites(g.Sites)...)
		for _, t := range g.watched() {
			splits = append(splits, target.Sites(t.Places)...)
		}
	}
	for _, t := range s.Avoid {
		splits = append(splits, target.Sites(t.Places)...)
	}
	s.Code = s.Program.Code(splits)

	s.Stubs = map[machine.Site][]machine.Hook{}
	for _, text := range s.Options.Stubs {
		if err := s.addStub(text); err != nil {
			return fmt.Errorf("--stub %q: %w", text, err)
		}
	}
	return nil
}

func (s *Search) addStub(text string) error {
	i := strings.LastIndexByte(text, '=')
	if i < 0 {
		return errors.New("write FUNCTION=VALUE")
	}
	number := strings.TrimSpace(text[i+1:])
	value, err := strconv.ParseUint(number, 0, 64)
	if signed, signedErr := strconv.ParseInt(number, 0, 64); signedErr == nil {
		value, err = uint64(signed), nil
	}
	if err != nil {
		return fmt.Errorf("%q is not an integer", number)
	}
	entries, err := target.EntryPlaces(text[:i], s.Program, s.Options.Base)
	for _, site := range target.Sites(entries) {
		s.Stubs[site] = []machine.Hook{func(m *machine.Machine) { m.Return(memory.Concrete(value)) }}
	}
	return err
}

// Prepend puts a hook before the others at each of the sites.
func Prepend(hooks map[machine.Site][]machine.Hook, sites []machine.Site, hook machine.Hook) {
	for _, site := range sites {
		hooks[site] = append([]machine.Hook{hook}, hooks[site]...)
	}
}

// inFirstProcess keeps a hook to the process that the sandbox watches.
func inFirstProcess(hook machine.Hook) machine.Hook {
	return func(m *machine.Machine) {
		if guest.Kernel(m.State()).InFirstProcess() {
			hook(m)
		}
	}
}

func (d *detector) hooks() map[machine.Site][]machine.Hook {
	w := d.worker
	hooks := maps.Clone(w.search.Program.Summaries())
	w.search.addQuietHooks(hooks)
	for _, g := range w.search.Goals {
		for _, site := range g.EntriesAbove() {
			delete(hooks, site) // a summary would pass over the target
		}
	}
	program := w.search.Program
	for _, more := range []map[machine.Site]machine.Hook{program.AmbientHooks(), program.VariableHooks(w.search.lacks.addVariable)} {
		for site, hook := range more {
			Prepend(hooks, []machine.Site{site}, hook)
		}
	}
	maps.Copy(hooks, w.search.Stubs)
	d.watchArrivals(hooks)
	for _, g := range w.search.Goals {
		Prepend(hooks, target.Sites(g.Places), func(m *machine.Machine) {
			switch {
			case !isAtPlace(g.Target, m) || g.met.Load(): // in this order, so that a rebuilt state forks alike
			case guest.Kernel(m.State()).InFirstProcess():
				d.proposeIf(g, m.State(), nil)
			default:
				m.Gap("a child process reached the target, which cannot be confirmed")
			}
		})
	}
	for _, t := range w.search.Avoid {
		Prepend(hooks, target.Sites(t.Places), inFirstProcess(func(m *machine.Machine) {
			if isAtPlace(t, m) {
				avoid(m)
			}
		}))
	}
	return hooks
}

// Avoided is the ending of the paths that met something to avoid.
const Avoided = "avoided"

func avoid(m *machine.Machine) { m.Finish(machine.End{Kind: machine.Dropped, Reason: Avoided}) }
