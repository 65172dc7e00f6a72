package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"slices"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/search/testcase"
)

type options struct {
	rig.Flags
	libraries string
	limit     time.Duration
	again     bool
}

func main() {
	var o options
	o.Register()
	flag.StringVar(&o.libraries, "libraries", "all", "all, tuning, held-out, or `names` with commas between them")
	flag.DurationVar(&o.limit, "time", 5*time.Second, "the `time` for a function")
	flag.BoolVar(&o.again, "again", false, "run again what this build of binexec has run before")
	rig.Main("call", o.run)
}

// A trial is one search, of a bare name or for a goal.
type trial struct {
	goal
	summary *testcase.Summary
}

func (o *options) trials() (trials []*trial, err error) {
	all := append(tuning(), heldOut()...)
	libraries, ok := map[string][]string{"all": all, "tuning": tuning(), "held-out": heldOut()}[o.libraries]
	if !ok {
		if libraries, err = rig.Pick("-libraries", o.libraries, all, func(name string) string { return name }); err != nil {
			return nil, err
		}
	}
	for _, library := range libraries {
		names, err := sample(library)
		if errors.Is(err, fs.ErrNotExist) {
			log.Printf("%s is not installed", library)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", library, err)
		}
		for _, name := range names {
			trials = append(trials, &trial{goal: goal{library: library, call: name}})
		}
	}
	for _, g := range goals() {
		trials = append(trials, &trial{goal: g})
	}
	return trials, nil
}

// run prints what it has even if it is interrupted.
func (o *options) run(ctx context.Context) error {
	cores, coresErr := o.Cores()
	trials, trialsErr := o.trials()
	if err := errors.Join(coresErr, trialsErr); err != nil {
		return err
	}
	r, err := rig.New(o.Built)
	if err != nil {
		return err
	}
	defer r.Close()
	journal, err := r.Journal("call", o.again)
	if err != nil {
		return err
	}
	var jobs []rig.Job
	for _, t := range trials {
		jobs = append(jobs, func(ctx context.Context, core rig.Core) error { return t.run(ctx, r, core, journal, o.limit) })
	}
	err = rig.RunJobs(ctx, cores, jobs)
	printTables(os.Stdout, slices.DeleteFunc(trials, func(t *trial) bool { return t.summary == nil }))
	return err
}

func (t *trial) run(ctx context.Context, r *rig.Rig, core rig.Core, journal rig.Journal, limit time.Duration) error {
	command, args := "cover", []string{"--time", limit.String()}
	if t.target != "" {
		command, args = "reach", []string{"--time", time.Minute.String(), "--to", t.target}
	}
	args = append(args, "--native", "on", "--call", t.call, "--", libraryDir+t.library)
	key, err := rig.Key(args, libraryDir+t.library)
	if err != nil {
		return err
	}
	t.summary, err = rig.Resume(journal, key, func() (*testcase.Summary, error) {
		summary, _, err := r.SearchOn(ctx, core, command, args...)
		return &summary, errors.Join(err, ctx.Err())
	})
	return err
}
