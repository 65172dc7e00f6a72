package engine

import (
	"context"
	"iter"
	"time"
)

// watchClock stops the search in time for the command to end within a second of its limit.
func (s *Search) watchClock(ctx context.Context, stop func()) {
	// Saving a state takes about this long, as does the kernel to free this much memory.
	const perState, perGigabyte, grace = 1500 * time.Nanosecond, 150 * time.Millisecond, 300 * time.Millisecond
	if s.Options.Time <= 0 {
		return
	}
	deadline := s.Options.Began.Add(s.Options.Time)
	defer time.AfterFunc(time.Until(deadline), stop).Stop()
	for now := range ticks(ctx, 100*time.Millisecond) {
		_, _, resident := heapUse()
		s.scheduler.mutex.Lock()
		ending := time.Duration(s.scheduler.living)*perState + time.Duration(resident>>20)*perGigabyte>>10
		s.scheduler.mutex.Unlock()
		if now.Add(ending - grace).After(deadline) {
			stop()
		}
	}
}

// ticks yields the time at intervals, until ctx ends.
func ticks(ctx context.Context, interval time.Duration) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-ticker.C:
				if !yield(time.Now()) {
					return
				}
			}
		}
	}
}
