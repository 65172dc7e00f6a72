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
	"github.com/binexec/binexec/search/internal/chopped"
	"github.com/binexec/binexec/search/internal/distance"
	"github.com/binexec/binexec/search/target"
)

// A goal is a target that the search is after.
type goal struct {
	*target.Target
	met atomic.Bool
	// beacons is the code to head for: the target's own, or what refers to its text.
	beacons []target.Place
	route   distance.Route // of a stack
	leads   *leads         // of a heap abort
	// otherStacks counts the faults of the kind that a stack asks for, which had another.
	otherStacks atomic.Uint64

	arrival arrival

	mutex    sync.Mutex // held while a sighting is confirmed
	finding  *Finding
	diverged int
	chances  int // inputs that tryChance has had
}

// A sighting is an input that seems to meet a goal.
type sighting struct {
	goal    *goal
	path    *solver.Path
	witness expr.Witness
	site    machine.Site
	debt    *chopped.Debt // nil unless calls were still skipped
	// departure is set if the witness needs other ambient values than the model's.
	departure machine.Source
	isLead    bool // it only makes a memory error, which may end in the goal's abort
}

func newGoal(t *target.Target, program *guest.Program) *goal {
	g := &goal{Target: t, beacons: t.Beacons(program)}
	if t.Kind == target.Stack {
		g.route, g.leads = t.Stack.Route(), newLeads()
	}
	return g
}

// Targets returns what the search is after.
func (s *Search) Targets() []*target.Target {
	var targets []*target.Target
	for _, g := range s.goals {
		targets = append(targets, g.Target)
	}
	return targets
}

func (s *Search) parseTarget(text string) (*target.Target, error) {
	if s.assistant != nil {
		return target.ParseSent(text, s.assistant.Terms.Reports[text], s.program, s.options.Base)
	}
	return target.Parse(text, s.program, s.options.Base)
}

// isReached reports whether there are goals, and all are met.
func (s *Search) isReached() bool {
	return len(s.goals) > 0 && !slices.ContainsFunc(s.goals, func(g *goal) bool { return !g.met.Load() })
}

func (s *Search) resolveTargets() error {
	for _, text := range s.options.Targets {
		t, err := s.parseTarget(text)
		if err != nil {
			return err
		}
		s.goals = append(s.goals, newGoal(t, s.program))
	}
	if s.options.Crash != nil {
		s.goals = append(s.goals, newGoal(s.options.Crash, s.program))
	}
	for _, text := range s.options.Avoid {
		t, err := s.parseTarget(text)
		if err != nil {
			return fmt.Errorf("--avoid: %w", err)
		}
		s.avoid = append(s.avoid, t)
	}
	var splits []machine.Site
	for _, g := range s.goals {
		splits = append(splits, target.Sites(g.beacons)...)
		for _, t := range g.watched() {
			splits = append(splits, target.Sites(t.Places)...)
		}
	}
	for _, t := range s.avoid {
		splits = append(splits, target.Sites(t.Places)...)
	}
	s.code = s.program.Code(splits)

	s.stubs = map[machine.Site][]machine.Hook{}
	for _, text := range s.options.Stubs {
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
	sites, err := target.Entries(text[:i], s.program, s.options.Base)
	for _, site := range sites {
		s.stubs[site] = []machine.Hook{func(m *machine.Machine) { m.Return(memory.Concrete(value)) }}
	}
	return err
}

// prepend puts a hook before the others at each of the sites.
func prepend(hooks map[machine.Site][]machine.Hook, sites []machine.Site, hook machine.Hook) {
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

func (w *worker) hooks() map[machine.Site][]machine.Hook {
	hooks := maps.Clone(w.search.program.Summaries())
	w.search.addQuietHooks(hooks)
	for _, g := range w.search.goals {
		for _, site := range g.EntriesAbove() {
			delete(hooks, site) // a summary would pass over the target
		}
	}
	program := w.search.program
	for _, more := range []map[machine.Site]machine.Hook{program.AmbientHooks(), program.VariableHooks(w.search.lacks.addVariable)} {
		for site, hook := range more {
			prepend(hooks, []machine.Site{site}, hook)
		}
	}
	maps.Copy(hooks, w.search.stubs)
	w.watchForTrials(hooks)
	w.watchArrivals(hooks)
	if w.search.corpus != nil {
		w.watchNearMisses(hooks)
	}
	for _, g := range w.search.goals {
		prepend(hooks, target.Sites(g.Places), func(m *machine.Machine) {
			switch {
			case !isAtPlace(g.Target, m) || g.met.Load(): // in this order, so that a rebuilt state forks alike
			case guest.Kernel(m.State()).InFirstProcess():
				w.sightIf(g, m.State(), nil)
			default:
				m.Gap("a child process reached the target, which cannot be confirmed")
			}
		})
	}
	for _, t := range w.search.avoid {
		prepend(hooks, target.Sites(t.Places), inFirstProcess(func(m *machine.Machine) {
			if isAtPlace(t, m) {
				avoid(m)
			}
		}))
	}
	if backward := w.search.direction.backward; backward != nil {
		for addr, hook := range backward.Hooks() {
			module := w.search.program.ModuleAt(addr)
			prepend(hooks, []machine.Site{module.Site(addr - module.Bias)}, unlessChopped(hook))
		}
	}
	return hooks
}

// Avoided is the ending of the paths that met something to avoid.
const Avoided = "avoided"

func avoid(m *machine.Machine) { m.Finish(machine.End{Kind: machine.Dropped, Reason: Avoided}) }
