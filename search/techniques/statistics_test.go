package techniques

import (
	"testing"

	"github.com/binexec/binexec/search/engine"
)

func TestSitesAddUpAcrossRunsAndTasks(t *testing.T) {
	p := loadTokens(t, "3")
	options := engine.Options{Strategy: "dfs", Jobs: 1, Prune: PruneOff, Native: engine.NativeOff, Work: 200_000}
	part := run(t, p, options)
	options.Out, options.Resume, options.Work = part.Dir, true, 0
	resumed := finish(t.Context(), t, prepare(t, p, options))
	remote := assistants(t, p, 100_000)
	shared := run(t, p, engine.Options{Strategy: "dfs", Prune: PruneOff, Native: engine.NativeOff, Cluster: remote})
	if part.Waiting == 0 || part.Summary.Forks == 0 || remote.Submitted() < 2 {
		t.Fatalf("the searches were not cut up: %d forks, %d waiting, %d tasks", part.Summary.Forks, part.Waiting, remote.Submitted())
	}
	for how, r := range map[string]*engine.Result{"resumed": resumed, "shared": shared} {
		var forks, queries, ended uint64
		seconds, sum := 0.0, r.Summary
		for _, site := range sum.Sites {
			forks, queries, seconds = forks+site.Forks, queries+site.Queries, seconds+site.Seconds
		}
		for _, count := range sum.Endings {
			ended += count
		}
		// A binary tree has one fork fewer than it has leaves, and each fork costs a query.
		if sum.Paths != 64 || ended != 64 || sum.Forks != 63 || forks != 63 || queries < 63 || queries > sum.Solver.Queries || seconds <= 0 || seconds > sum.Solver.Seconds {
			t.Errorf("%s: %+v", how, sum)
		}
	}
}
