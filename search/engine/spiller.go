package engine

import (
	"errors"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/internal/share"
	"github.com/binexec/binexec/search/strategy"
)

const (
	rebuiltAtOnce = 64
	// A Worker goes back to the scheduler after this much work on them.
	rebuildingWork = 2_000_000
)

// A spiller moves states to the spill store when memory is short, and back when there is room.
type spiller struct {
	scheduler  *scheduler
	overMemory atomic.Bool
	room       int // for living states, as far as memory has shown
	rebuilding int // records in the workers' batches
	credit     share.Credit
	evicted    uint64
}

// evict keeps a part of the waiting states in memory, and moves the others to the spill store.
func (p *spiller) evict(part float64) {
	s := p.scheduler
	s.exact.store()
	waiting := s.ranked(func(e *strategy.Entry) bool { return e.IsWaiting() && s.isSaveable(e) })
	kept := max(int(part*float64(len(waiting))), 2*len(s.batches))
	var records []machine.Record
	split(waiting, kept, func(e *strategy.Entry, isKept bool) {
		if !isKept {
			records = append(records, e.State.Record())
			e.Take()
			e.Retire()
		}
	})
	chunks, err := s.spill.pack(records)
	s.spill.add(chunks, nil)
	s.fail(err)
	s.living -= len(records)
	p.evicted += uint64(len(records))
	p.room = kept / 2
}

// dealRecords gives a worker states of the spill store to rebuild. While there are others to run,
// that gets half of the work, and only if there is room.
func (p *spiller) dealRecords(h *batch, isIdle bool) bool {
	s := p.scheduler
	if !s.spill.hasNext() || !isIdle && (p.credit.Left() < 0 || s.living >= p.room) {
		return false
	}
	var err error
	h.records, err = s.spill.take(min(rebuiltAtOnce, 1+s.spill.count/len(s.batches)))
	s.fail(err)
	p.rebuilding += len(h.records)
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
func (p *spiller) takeRebuilt(h *batch) {
	s := p.scheduler
	p.rebuilding -= len(h.records)
	s.spill.addFirst(h.records[h.done:])
	p.credit.Pay(h.work)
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
