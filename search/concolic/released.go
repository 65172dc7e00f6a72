package concolic

import (
	"slices"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
)

// A tally is the counts of a snapshot.
type tally struct {
	Read, Solved, Written, Accepted int
	Runs                            uint64

	// Only release 3afef9a wrote these.
	Followed uint64
	Effort   effort
	Gaps     map[gap]uint64
	Sites    map[machine.Site]effort
}

type effort struct {
	Instructions, Work, Queries, SATCalls uint64
	SolverTime                            time.Duration
}

type gap struct {
	Reason string
	Site   machine.Site
}

// releasedStatistics returns those that a snapshot of release 3afef9a holds, with the timeline of the summary beside it.
func (s *snapshot) releasedStatistics(search *engine.Search) (earlier engine.Statistics) {
	t, sum := &s.Tally, &earlier.Summary
	sum.Seconds, sum.Paths, sum.Instructions, sum.Work = s.Seconds, t.Followed, t.Effort.Instructions, t.Effort.Work
	sum.Solver.Queries, sum.Solver.SATCalls, sum.Solver.Seconds = t.Effort.Queries, t.Effort.SATCalls, t.Effort.SolverTime.Seconds()
	for g, count := range t.Gaps {
		sum.Gaps = append(sum.Gaps, testcase.Gap{Reason: g.Reason, Place: search.PlaceOf(g.Site), Count: count})
	}
	for site, spent := range t.Sites {
		sum.Sites = append(sum.Sites, testcase.Site{Place: search.PlaceOf(site), Queries: spent.Queries, Seconds: spent.SolverTime.Seconds()})
	}
	if last, err := testcase.ReadSummary(search.Options.Out); err == nil && s.Seconds > 0 {
		sum.Timeline = slices.DeleteFunc(last.Timeline, func(m testcase.Moment) bool { return m.Seconds > s.Seconds })
	}
	return earlier
}
