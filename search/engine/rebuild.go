package engine

import (
	"errors"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/strategy"
)

const (
	rebuiltAtOnce = 64
	// A worker goes back to the scheduler after this much work on them.
	rebuildingWork = 2_000_000
)

// lendRecords gives a worker states of the depot to rebuild. While there are others to run,
// that gets half of the work, and only if there is room.
func (s *scheduler) lendRecords(h *hand, isIdle bool) bool {
	if !s.depot.hasNext() || !isIdle && (s.rebuildCredit < 0 || s.living >= s.room) {
		return false
	}
	var err error
	h.records, err = s.depot.take(min(rebuiltAtOnce, 1+s.depot.count/len(s.hands)))
	s.fail(err)
	s.rebuilding += len(h.records)
	return len(h.records) > 0
}

// rebuild turns some of the records in hand into states.
func (w *worker) rebuild() {
	h, m := &w.hand, w.forward
	w.machine = m
	if w.rebuilder == nil {
		w.rebuilder = m.NewRebuilder(w.search.skippingNamed(w.initialState()))
	}
	for before := m.Work(); h.done < len(h.records) && h.work < rebuildingWork; h.done++ {
		state, err := w.rebuilder.Rebuild(h.records[h.done])
		if h.work = m.Work() - before; errors.Is(err, machine.ErrInterrupted) {
			break
		} else if err != nil {
			w.tally.addGap("a saved state could not be rebuilt", w.search.program.Main().Site(w.search.program.Main().File.Entry))
		} else {
			h.rebuilt = append(h.rebuilt, state)
		}
	}
	// All that these paths came across was dealt with when they first ran.
	w.outcomes.chances, w.audits = w.outcomes.chances[:0], audits{}
}

// takeRebuilt takes in the states that a worker has rebuilt, as a tree of their own, and the records that it has not got to.
func (s *scheduler) takeRebuilt(h *hand) {
	s.rebuilding -= len(h.records)
	s.depot.addFirst(h.records[h.done:])
	s.work += h.work
	s.rebuildCredit -= int64(h.work)
	entries := make([]*strategy.Entry, len(h.rebuilt))
	for i, state := range h.rebuilt {
		if i == 0 {
			entries[i] = strategy.NewEntry(state)
			s.plant(entries[i])
			s.grafts = append(s.grafts, entries[i].Tree())
		} else {
			entries[i] = entries[(i-1)/2].Fork(state)
			s.living++
			s.offer(entries[i])
		}
	}
	h.records, h.rebuilt = nil, nil
}
