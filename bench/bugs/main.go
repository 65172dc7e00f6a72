package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

type options struct {
	rig.Flags
	bugs, tools, flags   string
	limit                time.Duration
	repeats              int
	full, again, byClock bool
}

func main() {
	var o options
	o.Register()
	flag.BoolVar(&o.full, "full", false, "make three trials of 20 s")
	flag.StringVar(&o.bugs, "bugs", "all", "all, tuning, or `names` with commas between them")
	flag.StringVar(&o.tools, "tools", "afl,libfuzzer,binexec,stripped", "`names` with commas between them")
	flag.DurationVar(&o.limit, "time", 0, "the processor `time` of a trial (default 8s; 20s with -full)")
	flag.IntVar(&o.repeats, "repeats", 0, "take the median of `N` trials (default 1; 3 with -full)")
	flag.BoolVar(&o.byClock, "clock", false, "show times by the clock")
	flag.StringVar(&o.flags, "flags", "", "more `options` for binexec seeds")
	flag.BoolVar(&o.again, "again", false, "run again the trials that have a saved result")
	rig.Main("bugs", func(ctx context.Context) error {
		if o.full {
			o.limit, o.repeats = cmp.Or(o.limit, 20*time.Second), cmp.Or(o.repeats, 3)
		}
		o.limit, o.repeats = cmp.Or(o.limit, 8*time.Second), cmp.Or(o.repeats, 1)
		if o.limit < 0 || o.repeats < 0 {
			return errors.New("-time and -repeats must be positive")
		}
		return o.run(ctx)
	})
}

func pickBugs(names string) ([]bug, error) {
	switch names {
	case "all":
		return bugs(), nil
	case "tuning":
		return slices.DeleteFunc(bugs(), func(b bug) bool { return b.isHeldOut }), nil
	}
	return rig.Pick("-bugs", names, bugs(), func(b bug) string { return b.name })
}

// run prints what it has even if it is interrupted.
func (o options) run(ctx context.Context) error {
	cores, coresErr := o.Cores()
	chosen, bugsErr := pickBugs(o.bugs)
	rivals, toolsErr := rig.Pick("-tools", o.tools, tools(), func(t tool) string { return t.name })
	if err := errors.Join(coresErr, bugsErr, toolsErr); err != nil {
		return err
	}
	targets, err := prepareAll(ctx, cores[0], chosen)
	if err != nil {
		return err
	}
	r, err := rig.New(o.Built)
	if err != nil {
		return err
	}
	defer r.Close()
	t := table{tools: rivals, limit: o.limit, byClock: o.byClock}
	jobs, err := o.plan(r, targets, &t)
	if err != nil {
		return err
	}
	err = rig.RunJobs(ctx, cores, jobs)
	fmt.Printf("Seconds to the first find, within %v; the median of %d. †: held out. *: something else was reported first.\n\n", o.limit, o.repeats)
	t.print(os.Stdout)
	return err
}

// plan gives the table its rows, and returns the jobs that fill them.
func (o options) plan(r *rig.Rig, targets []target, t *table) (jobs []rig.Job, err error) {
	ours, oursErr := r.Journal("bugs", o.again)
	peers, peersErr := rig.Cache("bugs", "peers")
	for _, target := range targets {
		line := row{bug: target.bug}
		for _, tool := range t.tools {
			journal, results := ours, make([]*result, o.repeats)
			if tool.isPeer() {
				journal.Dir = peers
			}
			for i := range results {
				one := trial{target: target, tool: tool, seed: i + 1, limit: o.limit, binexec: r.Binexec, flags: o.flags}
				jobs = append(jobs, func(ctx context.Context, core rig.Core) (err error) {
					if results[i], err = one.resume(ctx, core, journal); err != nil {
						return fmt.Errorf("%s, %s: %w", target.name, tool.title, err)
					}
					return nil
				})
			}
			line.results = append(line.results, results)
		}
		t.rows = append(t.rows, line)
	}
	return jobs, errors.Join(oursErr, peersErr)
}
