package circuit

import (
	"context"
	"reflect"

	"github.com/go-air/gini"
)

// The cost of gini's steps, in the solver's units of work. BenchmarkSATSearch checks it.
const (
	propagationWork   = 23
	conflictWork      = 1300
	learntLiteralWork = 20
)

// Solve looks for values of the variables that meet all requirements, with at most so much work.
// Unless ctx ends, the results depend on nothing but the circuit and the limit. It leaves nothing running.
//
// gini has no limit but time, and starts afresh if it is stopped. So it runs undisturbed, and its counters are read
// where it can be paused. On a busy host it may pass some of those points unseen, and find an answer beyond the
// limit. Such an answer is dropped, as it would not be found each time.
func (c *Circuit) Solve(ctx context.Context, limit uint64) (satisfiable, finished bool, work uint64) {
	if c.abandoned || c.contradicted {
		return false, !c.abandoned, 0
	}
	before, search := workOf(c.sat), c.sat.GoSolve()
	for {
		result, paused := search.Pause()
		work = workOf(c.sat) - before
		if !paused {
			finished = work <= limit
			return finished && result > 0, finished, min(work, limit)
		}
		search.Unpause()
		if work > limit || ctx.Err() != nil {
			search.Stop()
			return false, false, min(work, limit)
		}
	}
}

// workOf reads the counters of a gini that is not running. It offers them only in a type that cannot be imported.
func workOf(sat *gini.Gini) uint64 {
	solver := reflect.ValueOf(sat).Elem().FieldByName("xo").Elem()
	count := func(part, counter string) uint64 {
		return uint64(solver.FieldByName(part).Elem().FieldByName(counter).Int())
	}
	return propagationWork*count("Trail", "Props") +
		conflictWork*count("Driver", "Learnt") + learntLiteralWork*count("Driver", "LearntLits")
}
