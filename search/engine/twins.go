package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/printing"
	"github.com/binexec/binexec/search/strategy"
	"github.com/binexec/binexec/search/target"
)

// printsQuietly reports whether nothing that the user asked for lies in the printing of symbolic data.
func (s *Search) printsQuietly() bool {
	needsPrinting := func(t *target.Target) bool {
		return t.Kind == target.Output || slices.ContainsFunc(t.Places, func(p target.Place) bool { return p.Module.IsRuntime })
	}
	return !s.options.KeepAll && !slices.ContainsFunc(slices.Concat(s.Targets(), s.avoid), needsPrinting)
}

func (s *Search) addQuietHooks(hooks map[machine.Site][]machine.Hook) {
	if s.printsQuietly() {
		for site, hook := range printing.Hooks(s.program) {
			prepend(hooks, []machine.Site{site}, hook)
		}
	}
}

// holdsBack takes in a state that forked from e's if it is e's exact twin.
func (s *scheduler) holdsBack(e *strategy.Entry, fork *machine.State) bool {
	if !fork.RefusesShortcuts() || !e.State.IsApproximate() {
		return false
	}
	if e.Keeper == nil {
		s.twins = append(s.twins, fork)
		s.living++
	}
	return true
}

// releaseTwins lets the twins run once no other path is left outside the slow lane.
func (s *scheduler) releaseTwins() {
	if s.living != len(s.twins)+len(s.lane) || s.rebuilding > 0 || s.depot.hasNext() {
		return
	}
	s.living -= len(s.twins)
	for _, twin := range s.twins {
		s.plant(strategy.NewEntry(twin))
	}
	s.twins = nil
	s.depot.releaseTwins()
}

// meetTwins has edges reported again when twins start to run. An input of a path that took
// a shortcut may go another way when it is run from the start, and leave an edge with no case.
func (w *worker) meetTwins(state *machine.State) {
	if state.RefusesShortcuts() && !w.amongTwins {
		w.amongTwins = true
		w.forward.Relink()
	}
}
