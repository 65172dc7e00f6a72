package engine

import (
	"errors"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/strategy"
)

const (
	rebuiltAtOnce = 64
	// A Worker goes back to the scheduler after this much work on them.
	rebuildingWork = 2_000_000
)

// dealRecords gives a worker states of the spill store to rebuild. While there are others to run,
// that gets half of the work, and only if there is room.
func (s *scheduler) dealRecords(h *batch, isIdle bool) bool {
	if !s.spill.hasNext() || !isIdle && (s.rebuildCredit.Left() < 0 || s.living >= s.room) {
		return false
	}
	var err error
	h.records, err = s.spill.take(min(rebuiltAtOnce, 1+s.spill.count/len(s.batches)))
	s.fail(err)
	s.rebuilding += len(h.records)
	return len(h.records) > 0
}

// rebuild turns some of the records of the batch into states.
func (w *Worker) rebuild() {
	h, m := &w.batch, w.Machine
	w.active = m
	if w.rebuilder == nil {
		w.rebuilder = m.NewRebuilder(w.firstState())
	}
	for before := m.Work(); h.done < len(h.records) && h.work < rebuildingWork; h.done++ {
		state, err := w.rebuilder.Rebuild(h.records[h.done])
		if h.work = m.Work() - before; errors.Is(err, machine.ErrInterrupted) {
			break
		} else if err != nil {
			w.Counters.AddGap("a saved state could not be rebuilt", w.search.Program.Main().Site(w.search.Program.Main().File.Entry))
		} else {
			h.rebuilt = append(h.rebuilt, state)
		}
	}
	// All that these paths came across was dealt with when they first ran.
	w.outcomes.chances = w.outcomes.chances[:0]
}

// takeRebuilt takes in the states that a worker has rebuilt, as a tree of their own, and the records that it has not got to.
func (s *scheduler) takeRebuilt(h *batch) {
	s.rebuilding -= len(h.records)
	s.spill.addFirst(h.records[h.done:])
	s.rebuildCredit.Pay(h.work)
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
