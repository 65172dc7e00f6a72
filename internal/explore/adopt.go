package explore

import (
	"slices"

	"github.com/binexec/binexec/internal/expr"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/strategy"
)

// A tour is an entry that follows a scout's witness, ahead of the strategy's order, to fork along its path.
type tour struct {
	entry *strategy.Entry
	until uint64 // a count of instructions
	work  uint64 // that it may yet take
}

const tourWork = 3_000_000

// adopt hands the witness of a scout that found something to the waiting state that it would pass through.
// No path is then explored twice.
func (s *scheduler) adopt(scout *machine.State, found []discovery, admits func(*machine.State) bool, holds func(*expr.Expr) bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.onNovelty(scout, found)
	e := s.tree.Descend(holds)
	if e == nil || e.Keeper != nil {
		return
	}
	slot := slices.IndexFunc(s.lane, func(slot *laneSlot) bool { return slot.entry == e && !slot.busy })
	if !e.IsWaiting() && slot < 0 || !admits(e.State) {
		return
	}
	if slot >= 0 {
		s.lane = slices.Delete(s.lane, slot, slot+1)
	}
	e.Take()
	e.State.SetWitness(scout.Witness())
	s.lineages++
	e.Lineage, e.Attempts = s.lineages, 0
	s.tours = append(s.tours, &tour{entry: e, until: scout.Instructions(), work: tourWork})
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
