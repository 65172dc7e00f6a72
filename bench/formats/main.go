package main

import (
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
	programs string
	limit    time.Duration
	seed     int
}

func main() {
	var o options
	o.Register()
	flag.StringVar(&o.programs, "programs", "all", "all, tuning, or `names` with commas between them")
	flag.DurationVar(&o.limit, "time", time.Minute, "the processor `time` of a trial")
	flag.IntVar(&o.seed, "seed", 1, "the `number` for binexec's --seed")
	rig.Main("formats", func(ctx context.Context) error { return o.run(ctx) })
}

func pickFormats(names string) ([]format, error) {
	switch names {
	case "all":
		return formats(), nil
	case "tuning":
		return slices.DeleteFunc(formats(), func(f format) bool { return f.isHeldOut }), nil
	}
	return rig.Pick("-programs", names, formats(), func(f format) string { return f.name })
}

// run prints what it has even if it is interrupted.
func (o options) run(ctx context.Context) error {
	cores, coresErr := o.Cores()
	chosen, formatsErr := pickFormats(o.programs)
	if err := errors.Join(coresErr, formatsErr); err != nil {
		return err
	}
	r, err := rig.New(o.Built)
	if err != nil {
		return err
	}
	defer r.Close()
	trials := make([]trial, len(chosen))
	var jobs []rig.Job
	for i, f := range chosen {
		trials[i] = trial{format: f, seed: o.seed, limit: o.limit}
		jobs = append(jobs, func(ctx context.Context, core rig.Core) error {
			if err := trials[i].run(ctx, r, core); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
			return nil
		})
	}
	err = rig.RunJobs(ctx, cores, jobs)
	rows, found := [][]string{{"Program", "Seconds", "Bytes", "Seeds until then", "Accepted"}}, 0
	for _, t := range trials {
		if rows = append(rows, t.row()); t.found != nil {
			found++
		}
	}
	fmt.Printf("%d of %d get an accepted file with content within %v. †: held out.\n\n", found, len(trials), o.limit)
	rig.PrintMarkdown(os.Stdout, rows)
	return err
}
