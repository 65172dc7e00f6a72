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
	return !s.Options.KeepAll && !slices.ContainsFunc(slices.Concat(s.Targets(), s.Avoid), needsPrinting)
}

func (s *Search) addQuietHooks(hooks map[machine.Site][]machine.Hook) {
	if s.printsQuietly() {
		for site, hook := range printing.Hooks(s.Program) {
			Prepend(hooks, []machine.Site{site}, hook)
		}
	}
}

// holdsBack takes in a state that forked from e's if it is e's exact state.
func (s *scheduler) holdsBack(e *strategy.Entry, fork *machine.State) bool {
	if !fork.RefusesShortcuts() || !e.State.IsApproximate() {
		return false
	}
	if e.Owner == nil {
		s.exact = append(s.exact, fork)
		s.living++
	}
	// Once stored, they need not be encoded for each checkpoint.
	if len(s.exact) > chunkSize && s.spill.dir != nil {
		s.storeExact()
	}
	return true
}

// releaseExact lets the exact states run once no other path is left outside the slow queue.
func (s *scheduler) releaseExact() {
	if s.living != len(s.exact)+len(s.slow.slots) || s.rebuilding > 0 || s.spill.hasNext() {
		return
	}
	s.living -= len(s.exact)
	for _, state := range s.exact {
		s.plant(strategy.NewEntry(state))
	}
	s.exact = nil
	s.spill.releaseExact()
}
