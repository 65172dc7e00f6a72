package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/strategy"
)

// A tour is an entry that follows a scout's witness, ahead of the strategy's order, to fork along its path.
type tour struct {
	entry *strategy.Entry
	until uint64 // a count of instructions
	work  uint64 // that it may yet take
	isLed bool   // by a given input
}

const tourWork = 3_000_000

// adopt hands the witness of a scout that found something to the waiting state that it would pass through.
// No path is then explored twice.
func (s *scheduler) adopt(scout *machine.State, found []discovery, admits func(*machine.State) bool, holds func(*expr.Expr) bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.onNovelty(scout, found)
	if e := s.holder(admits, holds); e != nil && s.isFree(e) {
		s.startTour(&tour{entry: e, until: scout.Instructions(), work: tourWork}, scout.Witness())
	}
}

// holder returns the entry that an input leads to, or nil. One that is not free is only a guess.
func (s *scheduler) holder(admits func(*machine.State) bool, holds func(*expr.Expr) bool) *strategy.Entry {
	if e := s.tree.Descend(holds); e != nil && e.Keeper == nil && (!s.isFree(e) || admits(e.State)) {
		return e
	}
	// The trees of rebuilt states do not say which way an input goes.
	tries := 2 * mostLeading
	s.grafts = slices.DeleteFunc(s.grafts, strategy.Tree.IsEmpty)
	for _, tree := range s.grafts {
		for e := range tree.Entries() {
			if e.IsWaiting() && admits(e.State) {
				return e
			} else if tries--; tries == 0 {
				return nil
			}
		}
	}
	return nil
}

// isFree reports whether an entry is in no worker's hands.
func (s *scheduler) isFree(e *strategy.Entry) bool {
	return e.IsWaiting() || slices.ContainsFunc(s.lane, func(slot *laneSlot) bool { return slot.entry == e && !slot.busy })
}

func (s *scheduler) startTour(t *tour, witness expr.Witness) {
	e := t.entry
	s.lane = slices.DeleteFunc(s.lane, func(slot *laneSlot) bool { return slot.entry == e })
	e.Take()
	e.State.SetWitness(witness)
	s.lineages++
	e.Lineage, e.Attempts = s.lineages, 0
	s.tours = append(s.tours, t)
	s.changed.Signal()
}

// goesOn takes in a step of the tour.
func (t *tour) goesOn(work uint64) bool {
	t.work -= min(t.work, work)
	return t.work > 0 && t.entry.State.Instructions() < t.until
}

// charge counts work that belongs to no entry.
func (s *scheduler) charge(work uint64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.work += work
}
