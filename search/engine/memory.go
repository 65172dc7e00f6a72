package engine

import (
	"context"
	"runtime"
	"runtime/metrics"
	"time"
)

// Live data is kept between these parts of the budget. The collector needs the rest to work in.
const fullAt, relievedAt = 0.45, 0.25

// heapUse returns the bytes that the last collection found live, how many there have been, and the bytes that are resident.
func heapUse() (live, collections, resident uint64) {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/cycles/total:gc-cycles"},
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64(), samples[2].Value.Uint64() - samples[3].Value.Uint64()
}

// watchMemory moves states to the spill store whenever live data nears the budget.
func (s *Search) watchMemory(ctx context.Context) {
	budget := float64(s.Options.Memory)
	if budget == 0 {
		return
	}
	var answered uint64 // the collection that has been acted on
	for range ticks(ctx, 20*time.Millisecond) {
		live, collections, _ := heapUse()
		isFull := float64(live) > fullAt*budget
		if s.scheduler.spiller.overMemory.Store(isFull); isFull && collections > answered {
			s.scheduler.mutex.Lock()
			s.Relieve(relievedAt * budget / float64(live))
			s.scheduler.mutex.Unlock()
			runtime.GC()
			_, answered, _ = heapUse()
		}
	}
}

// Relieve keeps a part of the waiting states in memory, and has the parts let go of what they can. It runs under the scheduler's lock.
func (s *Search) Relieve(part float64) {
	for _, p := range s.parts {
		if p.Shed != nil {
			p.Shed()
		}
	}
	s.scheduler.spiller.evict(part)
}
