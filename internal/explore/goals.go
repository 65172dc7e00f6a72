package explore

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/binexec/binexec/internal/ccbse"
	"github.com/binexec/binexec/internal/expr"
	"github.com/binexec/binexec/internal/guest"
	"github.com/binexec/binexec/internal/linux"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/memory"
	"github.com/binexec/binexec/internal/solver"
	"github.com/binexec/binexec/internal/target"
)

// A goal is a target that the search is after.
type goal struct {
	*target.Target
	met atomic.Bool
	// beacons is the code to head for: the target's own, or what refers to its text.
	beacons []target.Place

	mutex    sync.Mutex // held while a sighting is confirmed
	finding  *Finding
	diverged int
}

// A sighting is an input that seems to meet a goal.
type sighting struct {
	goal    *goal
	path    *solver.Path
	witness expr.Witness
	site    machine.Site
}

// Targets returns what the search is after.
func (s *Search) Targets() []*target.Target {
	var targets []*target.Target
	for _, g := range s.goals {
		targets = append(targets, g.Target)
	}
	return targets
}

func (s *Search) resolveTargets() error {
	for _, text := range s.options.Targets {
		t, err := target.Parse(text, s.program, s.options.Base)
		if err != nil {
			return err
		}
		s.goals = append(s.goals, &goal{Target: t, beacons: t.Beacons(s.program)})
	}
	for _, text := range s.options.Avoid {
		t, err := target.Parse(text, s.program, s.options.Base)
		if err != nil {
			return fmt.Errorf("--avoid: %w", err)
		}
		s.avoid = append(s.avoid, t)
	}
	var splits []machine.Site
	for _, g := range s.goals {
		splits = append(splits, target.Sites(g.beacons)...)
	}
	for _, t := range s.avoid {
		splits = append(splits, target.Sites(t.Places)...)
	}
	s.code = machine.NewCode(splits)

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
	for _, g := range w.search.goals {
		for _, site := range g.EntriesAbove() {
			delete(hooks, site) // a summary would pass over the target
		}
	}
	maps.Copy(hooks, w.search.stubs)
	if corpus := w.search.corpus; corpus != nil {
		for site, hook := range corpus.Hooks(w.search.program) {
			prepend(hooks, []machine.Site{site}, hook)
		}
	}
	for _, g := range w.search.goals {
		prepend(hooks, target.Sites(g.Places), func(m *machine.Machine) {
			if guest.Kernel(m.State()).InFirstProcess() {
				w.sightIf(g, m.State(), nil)
			} else if !g.met.Load() {
				m.Gap("a child process reached the target, which cannot be confirmed")
			}
		})
	}
	for _, t := range w.search.avoid {
		prepend(hooks, target.Sites(t.Places), inFirstProcess(avoid))
	}
	if backward := w.search.direction.backward; backward != nil {
		for addr, hook := range backward.Hooks() {
			module := w.search.program.ModuleAt(addr)
			prepend(hooks, []machine.Site{module.Site(addr - module.Bias)}, hook)
		}
	}
	return hooks
}

func avoid(m *machine.Machine) { m.Finish(machine.End{Kind: machine.Dropped, Reason: "avoided"}) }

// goalQueryTime is for the last query before a goal, which is worth waiting for.
const goalQueryTime = 5 * time.Second

// sightIf notes that a state meets a goal, if cond (unless nil) can hold on its path.
func (w *worker) sightIf(g *goal, state *machine.State, cond *expr.Expr) bool {
	if g.met.Load() || !ccbse.IsReal(state) {
		return true
	}
	m := w.machine
	seen := sighting{goal: g, path: state.Path(), witness: state.Witness(), site: m.SiteOf(m.PC())}
	if cond != nil && state.IsScout() {
		if m.Evaluator().Eval(cond, seen.witness) == 0 {
			return false
		}
	} else if cond != nil {
		if value, known := m.Solver().Decide(seen.path, cond); known && !value {
			return false
		}
		var verdict solver.Verdict
		w.limitQueries(goalQueryTime)
		if seen.witness, verdict = m.Solver().Solve(seen.path, seen.witness, cond); verdict != solver.Sat {
			if verdict == solver.Unknown && m == w.forward {
				w.tally.addGap(solverGaveUp, seen.site)
			}
			return false
		}
		seen.path = m.Solver().Assume(seen.path, cond)
	}
	if !slices.ContainsFunc(w.sightings, func(other sighting) bool { return other.goal == g }) {
		w.sightings = append(w.sightings, seen)
	}
	return true
}

// sightError notes a memory error at once: the path may never come to an end.
func (w *worker) sightError(m *machine.Machine, site machine.Site, cond *expr.Expr) {
	for _, g := range w.search.goals {
		if g.Kind == target.Crash && guest.Kernel(m.State()).InFirstProcess() {
			w.sightIf(g, m.State(), cond)
		}
	}
	if len(w.search.goals) > 0 || !w.search.cases.isNewCrash([]crashKey{{site: site}}) {
		return
	}
	if w.errorGoals[site] == nil {
		w.errorGoals[site] = &goal{}
	}
	w.sightIf(w.errorGoals[site], m.State(), cond)
}

// checkOutput looks for texts in what a stream has gained beyond its first before bytes.
func (w *worker) checkOutput(fd, before int) {
	m := w.machine
	recent := func(t *target.Target) memory.Bytes {
		return guest.Kernel(m.State()).StreamFrom(fd, max(0, before-len(t.Needle)+1))
	}
	for _, t := range w.search.avoid {
		if t.Kind == target.Output && t.Number == fd {
			if text := recent(t); text.IsConcrete() && bytes.Contains(text.Data, t.Needle) {
				avoid(m)
				return
			}
		}
	}
	for _, g := range w.search.goals {
		if g.Kind == target.Output && g.Number == fd && !g.met.Load() {
			w.findText(g, recent(g.Target))
		}
	}
}

func (w *worker) findText(g *goal, text memory.Bytes) {
	state := w.machine.State()
	if text.IsConcrete() {
		if bytes.Contains(text.Data, g.Needle) {
			w.sightIf(g, state, nil)
		}
		return
	}
	for i := 0; i+len(g.Needle) <= text.Len(); i++ {
		if w.sightIf(g, state, text.Slice(i, i+len(g.Needle)).Equals(w.machine.Exprs(), memory.Bytes{Data: g.Needle})) {
			return
		}
	}
}

// checkEnd holds a path that has ended against the goals.
func (w *worker) checkEnd(state *machine.State) {
	end := state.End()
	if end.Kind == machine.Exhausted && end.Reason != linux.Deadlock {
		w.tally.addGap(end.Reason, state.SiteOf(state.PC()))
	}
	for _, g := range w.search.goals {
		switch {
		case g.Kind == target.Exit && end.Kind == machine.Exited:
			b := w.machine.Exprs()
			w.sightIf(g, state, b.EqConst(end.Status.Expr(b, 8), uint64(g.Number)))
		case end.Kind == machine.Killed && (g.Kind == target.Crash || g.Kind == target.Signal && g.Number == end.Signal):
			w.sightIf(g, state, nil)
		}
	}
}
