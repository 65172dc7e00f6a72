package engine

import (
	"time"

	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/testcase"
)

// A timeline notes how far the search has got whenever its coverage grows.
// Blocks are counted at the end, since that needs the whole graph.
type timeline struct {
	covered  *coverage.Set
	began    time.Time
	moments  []testcase.Moment
	versions []uint64 // of covered, at each moment
	latest   uint64
}

// note asks for the totals only if coverage has grown.
func (t *timeline) note(totals func() counts) {
	version := t.covered.Version()
	if version == t.latest {
		return
	}
	sum := totals()
	t.latest, t.versions = version, append(t.versions, version)
	t.moments = append(t.moments, testcase.Moment{
		Seconds: time.Since(t.began).Seconds(), Work: sum.work, Paths: sum.paths, Queries: sum.solver.Queries,
	})
}

// growth returns the moments at which the program itself, not just a library, gained a block.
func (t *timeline) growth() (moments []testcase.Moment) {
	before := 0
	for i, blocks := range t.covered.BlocksAt(t.versions) {
		if m := t.moments[i]; blocks > before {
			m.Blocks, before = blocks, blocks
			moments = append(moments, m)
		}
	}
	return moments
}
