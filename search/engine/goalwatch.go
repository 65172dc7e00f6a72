package engine

import (
	"bytes"
	"maps"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/target"
)

// A GoalWatch tells which of one machine's concrete runs may meet a goal, though they take no new edge or never end.
type GoalWatch struct {
	worker *Worker
	// Of the present run.
	reached    []*Goal
	hasAvoided bool
}

// WatchGoals returns a watch, and the stubs with its hooks.
func (r *Runner) WatchGoals() (*GoalWatch, map[machine.Site][]machine.Hook) {
	s := r.worker.search
	watch, hooks := &GoalWatch{worker: r.worker}, maps.Clone(s.Stubs)
	for _, g := range s.Goals {
		if g.Kind == target.Code {
			Prepend(hooks, target.Sites(g.Places), func(*machine.Machine) {
				if !watch.hasAvoided && !slices.Contains(watch.reached, g) {
					watch.reached = append(watch.reached, g)
				}
			})
		}
	}
	for _, t := range s.Avoid {
		Prepend(hooks, target.Sites(t.Places), func(m *machine.Machine) { watch.hasAvoided = watch.hasAvoided || isAtPlace(t, m) })
	}
	return watch, hooks
}

// Met follows each run, and returns the goals that it seems to be the first to meet.
func (w *GoalWatch) Met(run *machine.State) (met []*Goal) {
	for _, g := range w.worker.search.Goals {
		if !g.IsMet() && (slices.Contains(w.reached, g) || !w.hasAvoided && hasOutcome(run, g)) {
			met = append(met, g)
		}
	}
	w.reached, w.hasAvoided = w.reached[:0], false
	return met
}

// IsWorthExamining judges a run that has met some goals. It says so only a few times for each.
func (w *GoalWatch) IsWorthExamining(met []*Goal) bool {
	return slices.ContainsFunc(met, func(g *Goal) bool { return w.worker.Runner.IsWanted(world.Finding{ID: g.Text}) })
}

func hasOutcome(run *machine.State, g *Goal) bool {
	return g.Kind == target.Exit && run.End().Kind == machine.Exited && int(uint8(run.End().Status.Bits)) == g.Number ||
		g.Kind == target.Output && bytes.Contains(guest.Kernel(run).Stream(g.Number).Data, g.Needle)
}
