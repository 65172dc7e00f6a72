package techniques

import (
	"testing"

	"github.com/binexec/binexec/search/engine"
)

func TestTheTimelineRisesToTheSummary(t *testing.T) {
	p := load(t, "/usr/bin/uniq", "--sym-arg", "3", "--sym-stdin", "3")
	for _, jobs := range []int{1, 3} {
		summary := run(t, p, engine.Options{Jobs: jobs, Work: 5_000_000}).Summary
		moments := summary.Timeline
		if len(moments) < 5 {
			t.Fatalf("%d jobs: only %+v", jobs, moments)
		}
		for i, m := range moments[1:] {
			if before := moments[i]; m.Blocks <= before.Blocks || m.Work < before.Work || m.Seconds < before.Seconds || m.Paths < before.Paths {
				t.Errorf("%d jobs: %+v follows %+v", jobs, m, before)
			}
		}
		last := moments[len(moments)-1]
		if last.Blocks != summary.Blocks.Covered || last.Work > summary.Work || last.Queries == 0 || last.Queries > summary.Solver.Queries {
			t.Errorf("%d jobs: it ends at %+v, but the search at %+v", jobs, last, summary.Blocks)
		}
	}
}
