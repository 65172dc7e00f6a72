package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/strategy"
)

// An adopter has the symbolic search go on from what concrete runs have found.
type adopter struct {
	scheduler *scheduler
	jobs      []Job
}

// followingWork is what a state gets to follow an input that has found something, and to fork along its path.
const followingWork = 3_000_000

// adopt hands the witness of a concrete run that found something to the waiting state that it would pass through.
// No path is then explored twice.
func (a *adopter) adopt(w *Worker, run *machine.State, found []discovery) {
	s := a.scheduler
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.search.Steering.publish(run, found, false)
	if e := a.holder(w.Machine, run.Witness()); e != nil && a.isFree(e) {
		e.Take()
		a.jobs = append(a.jobs, a.follow(e, run.Witness(), run.Instructions(), followingWork))
		s.changed.Signal()
	}
}

// holder returns the entry that an input leads to, or nil. One that is not free is only a guess.
func (a *adopter) holder(m *machine.Machine, input expr.Witness) *strategy.Entry {
	s := a.scheduler
	holds := func(cond *expr.Expr) bool { return m.Evaluator().Eval(cond, input) != 0 }
	if e := s.tree.Descend(holds); e != nil && e.Owner == nil && (!a.isFree(e) || m.Admits(e.State, input)) {
		return e
	}
	// The trees of rebuilt states do not say which way an input goes.
	tries := 2 * mostLeading
	s.grafts = slices.DeleteFunc(s.grafts, strategy.Tree.IsEmpty)
	for _, tree := range s.grafts {
		for e := range tree.Entries() {
			if e.IsWaiting() && m.Admits(e.State, input) {
				return e
			} else if tries--; tries == 0 {
				return nil
			}
		}
	}
	return nil
}

// isFree reports whether no worker has an entry.
func (a *adopter) isFree(e *strategy.Entry) bool {
	return e.IsWaiting() || slices.ContainsFunc(a.scheduler.slow.slots, func(slot *slowSlot) bool { return slot.entry == e && !slot.busy })
}

// follow returns the job in which a free entry follows an input.
func (a *adopter) follow(e *strategy.Entry, input expr.Witness, until, work uint64) Job {
	s := a.scheduler
	s.slow.slots = slices.DeleteFunc(s.slow.slots, func(slot *slowSlot) bool { return slot.entry == e })
	e.State.SetWitness(input)
	s.lineages++
	e.Lineage, e.Attempts = s.lineages, 0
	return Job{Entry: e, Until: until, Work: work, isExplorers: true}
}
