package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A bench measures one build of binexec, and keeps each result in a file so that it can resume.
type bench struct {
	options
	*rig.Rig
	cache   string // holds the subjects
	results string
}

func newBench(o options) (*bench, error) {
	cache, err := rig.Cache()
	if err != nil {
		return nil, err
	}
	b := &bench{options: o, cache: filepath.Join(cache, "chop")}
	if o.binexec != "" {
		b.Rig, err = rig.From(o.binexec)
	} else {
		b.Rig, err = rig.New()
	}
	if err != nil {
		return nil, err
	}
	build, err := os.ReadFile(b.Binexec)
	if err == nil {
		b.results = filepath.Join(b.cache, "results", shortHash(build))
		err = os.MkdirAll(b.results, 0o755)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func shortHash(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:8])
}

// resume returns the result that was saved for a program and some settings, or else measures and saves it.
func resume[T any](b *bench, program string, settings any, measure func() (*T, error)) (*T, error) {
	code, err := os.ReadFile(program)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(b.results, shortHash(fmt.Appendf(code, "%q", settings))+".json")
	result := new(T)
	if data, err := os.ReadFile(path); !b.again && err == nil && json.Unmarshal(data, result) == nil {
		return result, nil
	}
	if result, err = measure(); err != nil {
		return nil, err
	}
	data, err := json.Marshal(result)
	if err != nil {
		return nil, err
	}
	return result, os.WriteFile(path, data, 0o644)
}

// A job fills in one result of an experiment.
type job func(context.Context, rig.Core) error

// runJobs goes on after a failure, since the other results still make a table.
func runJobs(ctx context.Context, cores []rig.Core, jobs []job) error {
	waiting := make(chan job, len(jobs))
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
