package sandbox

import (
	"context"
	"time"

	"github.com/binexec/binexec/posixmodel/world"
)

// RunUntil runs an input whose result is a matter of chance until that is accepted, for about a second at most.
// It returns the last run.
func (s *Sandbox) RunUntil(ctx context.Context, in world.Input, opts Options, accept func(*world.Result) bool) (world.Result, error) {
	const leastRuns, mostRuns, patience = 16, 64, time.Second
	for runs, began := 1, time.Now(); ; runs++ {
		result, err := s.Run(ctx, in, opts)
		// A busy host gets its least number of runs, but a slow program does not.
		isLate := time.Since(began) > patience && (runs >= leastRuns || time.Since(began) > time.Duration(runs)*patience/4)
		if err != nil || accept(&result) || runs == mostRuns || isLate {
			return result, err
		}
	}
}

// RunLike is Run for an input that is expected to do as another run did. If that drew on chance, this one gets more tries.
func (s *Sandbox) RunLike(ctx context.Context, in world.Input, opts Options, expected *world.Result) (world.Result, error) {
	return s.RunUntil(ctx, in, opts, func(got *world.Result) bool {
		return expected.Chance == "" && expected.Consulted&world.Randomness == 0 || len(world.Differences(*expected, *got)) == 0
	})
}
