package rig

import (
	"context"
	"errors"
	"sync"
)

// A Job fills in one result of an experiment.
type Job func(context.Context, Core) error

// RunJobs goes on after a failure, since the other results still make a table.
func RunJobs(ctx context.Context, cores []Core, jobs []Job) error {
	waiting := make(chan Job, len(jobs))
	for _, j := range jobs {
		waiting <- j
	}
	close(waiting)
	failures := make([]error, len(cores))
	var group sync.WaitGroup
	for i, core := range cores {
		group.Go(func() {
			for j := range waiting {
				err := j(ctx, core)
				if ctx.Err() != nil {
					return
				}
				failures[i] = errors.Join(failures[i], err)
			}
		})
	}
	group.Wait()
	return errors.Join(append(failures, ctx.Err())...)
}
