package engine

import (
	"context"
	"time"
)

// recoverGraphs readies what the report of blocks needs, which must not wait until the time is up.
func recoverGraphs(ctx context.Context, s *Search) {
	if recoverSmallGraphs(s); s.Program.IsLarge() {
		recoverWorkingLibraries(ctx, s)
	}
}

// recoverSmallGraphs recovers that of the program itself, and those of its libraries unless they are large.
func recoverSmallGraphs(s *Search) {
	s.Program.Main().Graph()
	if !s.Program.IsLarge() {
		for _, m := range s.Program.Counted() {
			m.Graph()
		}
	}
}

// recoverWorkingLibraries looks ever more seldom for those that do the work, and spends no more than about a second on them.
func recoverWorkingLibraries(ctx context.Context, s *Search) {
	const firstPause, longestPause, mostCode = 250 * time.Millisecond, 4 * time.Second, 4 << 20
	room := mostCode
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		for _, working := range s.reportedCoverage().Modules().Working("") {
			for _, m := range s.Program.Counted() {
				if m.Name == working.Name && working.Instructions > 0 && !m.HasGraph() && m.CodeSize() <= room {
					room -= m.CodeSize()
					m.Graph()
				}
			}
		}
	}
}
