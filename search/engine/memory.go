package engine

import (
	"context"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/strategy"
)

// Live data is kept between these parts of the budget. The collector needs the rest to work in.
const fullAt, relievedAt = 0.45, 0.25

// summariesShare is the part of the budget beyond which pruning's summaries go when memory is full.
const summariesShare = 10

// heapUse returns the bytes that the last collection found live, how many there have been, and the bytes that are resident.
func heapUse() (live, collections, resident uint64) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/cycles/total:gc-cycles"},
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64(), samples[2].Value.Uint64() - samples[3].Value.Uint64()
}

// watchMemory moves states to the depot whenever live data nears the budget.
func (s *Search) watchMemory(ctx context.Context) {
	budget := float64(s.options.Memory)
	if budget == 0 {
		return
	}
	var answered uint64 // the collection that has been acted on
	for range ticks(ctx, 20*time.Millisecond) {
		live, collections, _ := heapUse()
		isFull := float64(live) > fullAt*budget
		if s.scheduler.overMemory.Store(isFull); isFull && collections > answered {
			s.scheduler.mutex.Lock()
			s.relieve(relievedAt * budget / float64(live))
			s.scheduler.mutex.Unlock()
			runtime.GC()
			_, answered, _ = heapUse()
		}
	}
}

// relieve is called under the scheduler's lock.
func (s *Search) relieve(part float64) {
	s.scheduler.evict(part)
	s.scheduler.closer.shed(s.options.Memory / summariesShare)
	if env := s.direction.environment; env != nil {
		env.Shed()
	}
}

// evict keeps a part of the waiting states in memory, and moves the others to the depot.
func (s *scheduler) evict(part float64) {
	s.stopGuessing(false)
	s.storeTwins()
	waiting := s.ranked(func(e *strategy.Entry) bool { return e.IsWaiting() && isSaveable(e) })
	kept := max(int(part*float64(len(waiting))), 2*len(s.hands))
	var records []machine.Record
	split(waiting, kept, func(e *strategy.Entry, isKept bool) {
		if !isKept {
			records = append(records, e.State.Record())
			e.Take()
			e.Retire()
		}
	})
	batches, err := s.depot.pack(records)
	s.depot.add(batches, nil)
	s.fail(err)
	s.living -= len(records)
	s.evicted += uint64(len(records))
	s.room = kept / 2
}

// storeTwins moves the twins to the depot.
func (s *scheduler) storeTwins() {
	batches, err := s.depot.pack(recordsOf(s.twins))
	s.depot.add(nil, batches)
	s.fail(err)
	s.living, s.twins = s.living-len(s.twins), nil
}
