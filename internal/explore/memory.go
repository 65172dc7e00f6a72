package explore

import (
	"context"
	"runtime/metrics"
	"time"
)

// watchMemory has the scheduler drop new forks while live data nears the budget.
func (s *Search) watchMemory(ctx context.Context) {
	if s.options.Memory == 0 {
		return
	}
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		metrics.Read(live)
		s.scheduler.mutex.Lock()
		// The collector needs the rest to work in.
		s.scheduler.overMemory = live[0].Value.Uint64() > s.options.Memory/10*6
		s.scheduler.mutex.Unlock()
	}
}
