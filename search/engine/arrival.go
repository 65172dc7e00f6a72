package engine

import (
	"slices"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/search/testcase"
)

// An arrival is an input that gets to the stack of a Report, but has no fault there. It becomes a case only if none that has is found.
type arrival struct {
	isKnown atomic.Bool
	pending *testcase.Case // under the goal's mutex
	finding *Finding
}

// arrivalText is what such a case has reached.
func (g *Goal) arrivalText() string { return g.Text + ", with no fault there" }

// watched returns the goal's target, and that of its arrival.
func (g *Goal) watched() []*target.Target {
	if g.Arrival == nil {
		return []*target.Target{g.Target}
	}
	return []*target.Target{g.Target, g.Arrival}
}

// answer returns the target that the goal's case meets, and that case. It is nil if the goal is missed.
func (g *Goal) answer() (*target.Target, *Finding) {
	switch {
	case g.met.Load():
		return g.Target, g.finding
	case g.Unchecked == "":
		return g.Arrival, g.arrival.finding
	}
	return nil, nil
}

func (d *detector) watchArrivals(hooks map[machine.Site][]machine.Hook) {
	w := d.worker
	for _, g := range w.search.Goals {
		if g.Arrival == nil {
			continue
		}
		Prepend(hooks, target.Sites(g.Arrival.Places), func(m *machine.Machine) {
			if !g.arrival.isKnown.Load() && !w.search.Is(m.State(), Hypothetical) && !m.IsRebuilding() && isAtPlace(g.Arrival, m) {
				// The state goes on, so a run that is killed and resumed will not come by again.
				w.Counters.AddGap("an input got to the report's stack, and no fault was seen", m.SiteOf(m.PC()))
				d.proposePartial(g, m, m.SiteOf(m.PC()), nil)
			}
		})
	}
}

// settleArrival keeps a run that only gets to a goal's stack. The search ends if nothing more can be learnt.
func (u *judge) settleArrival(seen Candidate, run *replay) {
	s, g := u.worker.search, seen.Goal
	switch {
	case !run.meets(g.Arrival) || slices.ContainsFunc(s.Avoid, run.meets):
		u.missed(seen)
	case s.remoteWorker != nil:
		g.arrival.isKnown.Store(true)
		s.remoteWorker.collectCandidate(seen, run)
	default:
		s.settler.keepArrival(g, run)
		if !s.makesSeeds() && !slices.ContainsFunc(s.Goals, func(g *Goal) bool { return !g.met.Load() && (g.Unchecked == "" || !g.arrival.isKnown.Load()) }) {
			s.scheduler.onStop()
		}
	}
}

// keepArrival is called under the goal's mutex.
func (t *settler) keepArrival(g *Goal, run *replay) {
	if g.arrival.isKnown.Load() {
		return
	}
	if c, native := t.search.cases.confirm(run); native == nil || g.Arrival.MetBy(native) {
		c.Reached, g.arrival.pending = []string{g.arrivalText()}, c
		g.arrival.isKnown.Store(true)
	}
}

// storeArrivals follows the search.
func (t *settler) storeArrivals() {
	for _, g := range t.search.Goals {
		if g.arrival.pending != nil && !g.met.Load() {
			g.noteArrival(t.search.cases.store(g.arrival.pending))
		}
	}
}

// noteArrival takes in a stored case, if it is the goal's arrival.
func (g *Goal) noteArrival(stored *Finding) {
	if stored != nil && g.Arrival != nil && slices.Contains(stored.Case.Reached, g.arrivalText()) {
		f := *stored
		f.Target, g.arrival.finding = g.arrivalText(), &f
		g.arrival.isKnown.Store(true)
	}
}
