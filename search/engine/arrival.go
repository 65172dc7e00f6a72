package engine

import (
	"slices"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/internal/directed"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/search/testcase"
)

// An arrival is an input that gets to the stack of a report, but has no fault there. It becomes a case only if none that has is found.
type arrival struct {
	isKnown atomic.Bool
	pending *testcase.Case // under the goal's mutex
	finding *Finding
}

// arrivalText is what such a case has reached.
func (g *goal) arrivalText() string { return g.Text + ", with no fault there" }

// watched returns the goal's target, and that of its arrival.
func (g *goal) watched() []*target.Target {
	if g.Arrival == nil {
		return []*target.Target{g.Target}
	}
	return []*target.Target{g.Target, g.Arrival}
}

// answer returns the target that the goal's case meets, and that case. It is nil if the goal is missed.
func (g *goal) answer() (*target.Target, *Finding) {
	switch {
	case g.met.Load():
		return g.Target, g.finding
	case g.Unchecked == "":
		return g.Arrival, g.arrival.finding
	}
	return nil, nil
}

func (w *worker) watchArrivals(hooks map[machine.Site][]machine.Hook) {
	for _, g := range w.search.goals {
		if g.Arrival == nil {
			continue
		}
		prepend(hooks, target.Sites(g.Arrival.Places), func(m *machine.Machine) {
			if !g.arrival.isKnown.Load() && directed.IsReal(m.State()) && !m.IsRebuilding() && isAtPlace(g.Arrival, m) {
				// The state goes on, so a run that is killed and resumed will not come by again.
				w.tally.addGap("an input got to the report's stack, and no fault was seen", m.SiteOf(m.PC()))
				w.sightLead(g, m, m.SiteOf(m.PC()), nil)
			}
		})
	}
}

// settleArrival keeps a run that only gets to a goal's stack. The search ends if nothing more can be learnt.
func (w *worker) settleArrival(seen sighting, run *rerun) {
	s, g := w.search, seen.goal
	switch {
	case !run.meets(g.Arrival) || slices.ContainsFunc(s.avoid, run.meets):
		w.missed(seen)
	case s.assistant != nil:
		g.arrival.isKnown.Store(true)
		s.collectSighting(seen, run)
	default:
		s.keepArrival(g, run)
		if !slices.ContainsFunc(s.goals, func(g *goal) bool { return !g.met.Load() && (g.Unchecked == "" || !g.arrival.isKnown.Load()) }) {
			s.scheduler.onStop()
		}
	}
}

// keepArrival is called under the goal's mutex.
func (s *Search) keepArrival(g *goal, run *rerun) {
	if g.arrival.isKnown.Load() {
		return
	}
	if c, native := s.cases.confirm(run); native == nil || g.Arrival.MetBy(native) {
		c.Reached, g.arrival.pending = []string{g.arrivalText()}, c
		g.arrival.isKnown.Store(true)
	}
}

// storeArrivals follows the search.
func (s *Search) storeArrivals() {
	for _, g := range s.goals {
		if g.arrival.pending != nil && !g.met.Load() {
			g.noteArrival(s.cases.store(g.arrival.pending))
		}
	}
}

// noteArrival takes in a stored case, if it is the goal's arrival.
func (g *goal) noteArrival(stored *Finding) {
	if stored != nil && g.Arrival != nil && slices.Contains(stored.Case.Reached, g.arrivalText()) {
		f := *stored
		f.Target, g.arrival.finding = g.arrivalText(), &f
		g.arrival.isKnown.Store(true)
	}
}
