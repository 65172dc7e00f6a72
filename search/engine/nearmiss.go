package engine

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/internal/directed"
	"github.com/binexec/binexec/search/internal/fuzzing"
	"github.com/binexec/binexec/search/target"
)

// mustFault reports whether a goal wants a fault at its place, so that being there is not enough.
func (g *goal) mustFault() bool {
	return g.Kind == target.Stack && !g.HeapAbort && !g.Stack.IsArrival()
}

// watchNearMisses adds hooks that keep the inputs which get to the place of a fault with its stack.
func (w *worker) watchNearMisses(hooks map[machine.Site][]machine.Hook) {
	const mostLooks = 16 // in one step, since the place may be in a loop
	for _, g := range w.search.goals {
		if !g.mustFault() {
			continue
		}
		prepend(hooks, target.Sites(g.beacons), func(m *machine.Machine) {
			if w.nearLooks++; w.nearLooks > mostLooks || g.met.Load() || !directed.IsReal(m.State()) || !g.Stack.IsAt(m) {
				return
			}
			w.nearLooks = mostLooks
			w.search.nearMisses.Add(w.random, m.State().Witness(), m.State().Instructions())
		})
	}
}

// nextMutant takes most mutants from the near misses, once there are any.
func (w *worker) nextMutant() (fuzzing.Mutant, bool) {
	if near := &w.search.nearMisses; !near.IsEmpty() && w.random.IntN(4) > 0 {
		return w.search.corpus.MutantOf(near, w.random), true
	}
	return w.search.corpus.Mutant(w.random)
}
