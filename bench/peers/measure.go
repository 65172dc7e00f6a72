package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A run shorter than this is made three times, and the median is taken.
const short = time.Second

// A bench keeps each result in a file, so that it can resume.
type bench struct {
	options
	journal rig.Journal
}

// measure returns a tool's result on a subject.
func (b bench) measure(ctx context.Context, core rig.Core, t tool, s subject) (result, error) {
	switch s.Mode {
	case modeRun:
		return b.perRound(ctx, core, t, s.task)
	case modeReach:
		return b.resume(ctx, core, t, s.task, b.limit)
	}
	r, err := b.resume(ctx, core, t, s.task, b.pathsLimit())
	if err == nil && s.paths != 0 && !r.TimedOut && r.Paths != s.paths {
		err = fmt.Errorf("it ended after %d paths, but there are %d", r.Paths, s.paths)
	}
	return r, err
}

// perRound returns the time of one round of compute.c, without that of a run of none.
func (b bench) perRound(ctx context.Context, core rig.Core, t tool, compute task) (result, error) {
	compute.Args = []string{"0"}
	idle, err := b.resume(ctx, core, t, compute, b.computeLimit)
	if err != nil {
		return result{}, err
	}
	compute.Args = []string{strconv.Itoa(t.rounds)}
	r, err := b.resume(ctx, core, t, compute, b.computeLimit)
	if err != nil || r.Failure != "" {
		return r, err
	}
	if r.Elapsed <= idle.Elapsed || idle.TimedOut {
		return r, fmt.Errorf("%d rounds took no longer than none; is -compute-time too short?", t.rounds)
	}
	r.Elapsed, r.StartUp = (r.Elapsed-idle.Elapsed)/time.Duration(t.rounds), 0
	if r.TimedOut {
		return r, nil
	}
	want, err := rig.Output(compute.Program, compute.Args...)
	if err == nil && r.Output != want {
		err = fmt.Errorf("it printed %q, and the native run %q", r.Output, want)
	}
	return r, err
}

// resume names a result by all that it depends on, so those of the peers outlast a change to binexec.
func (b bench) resume(ctx context.Context, core rig.Core, t tool, asked task, limit time.Duration) (r result, err error) {
	code, err := rig.Digest(append([]string{asked.Program}, t.files...)...)
	if err != nil {
		return r, err
	}
	key, err := json.Marshal([]any{t.name, code, asked, limit})
	if err != nil {
		return r, err
	}
	return rig.Resume(b.journal, rig.ShortHash(key), func() (result, error) {
		r, err := steadily(ctx, core, t, asked, limit)
		if err == nil {
			log.Printf("%s %s, %s: %.2f s", asked.Mode, filepath.Base(asked.Program), t.name, r.Elapsed.Seconds())
		}
		return r, err
	})
}

func steadily(ctx context.Context, core rig.Core, t tool, asked task, limit time.Duration) (result, error) {
	var runs []result
	for len(runs) == 0 || len(runs) < 3 && runs[0].Elapsed < short {
		r, err := t.attempt(ctx, core, asked, limit)
		if err != nil {
			return r, err
		}
		runs = append(runs, r)
	}
	slices.SortFunc(runs, func(a, b result) int { return cmp.Compare(a.Elapsed, b.Elapsed) })
	return runs[len(runs)/2], nil
}
