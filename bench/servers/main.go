package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

type options struct {
	rig.Flags
	programs string
	limit    time.Duration
	seed     int
	again    bool
}

func main() {
	var o options
	o.Register()
	flag.StringVar(&o.programs, "programs", "httpd,redis,memcached", "`names` with commas between them")
	flag.DurationVar(&o.limit, "time", time.Minute, "the `time` of a search")
	flag.IntVar(&o.seed, "seed", 1, "the `number` for binexec's --seed")
	flag.BoolVar(&o.again, "again", false, "measure afresh what has been saved")
	rig.Main("servers", func(ctx context.Context) error { return o.run(ctx) })
}

// run prints what it has even if it is interrupted.
func (o options) run(ctx context.Context) error {
	cores, coresErr := o.Cores()
	chosen, serversErr := rig.Pick("-programs", o.programs, servers(), func(s server) string { return s.name })
	if err := errors.Join(coresErr, serversErr); err != nil {
		return err
	}
	r, err := rig.New(o.Built)
	if err != nil {
		return err
	}
	defer r.Close()
	journal, err := r.Journal("servers", o.again)
	if err != nil {
		return err
	}
	results := make([]*result, len(chosen))
	var jobs []rig.Job
	for i, s := range chosen {
		jobs = append(jobs, func(ctx context.Context, core rig.Core) (err error) {
			name := fmt.Sprint(s.name, "-", o.limit, "-", o.seed)
			if results[i], err = rig.Resume(journal, name, func() (*result, error) { return o.try(ctx, r, core, s) }); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			return nil
		})
	}
	err = rig.RunJobs(ctx, cores, jobs)
	rows := [][]string{{"Server", "Cases", "Confirmed", "Valid requests", "Which"}}
	for i, found := range results {
		name := chosen[i].name
		if chosen[i].isHeldOut {
			name += " †"
		}
		if found != nil {
			rows = append(rows, []string{name, fmt.Sprint(found.Cases), fmt.Sprint(found.Confirmed), fmt.Sprint(len(found.Requests)), strings.Join(found.Requests, ", ")})
		}
	}
	fmt.Printf("The different valid requests that are answered within %v. †: held out.\n\n", o.limit)
	rig.PrintMarkdown(os.Stdout, rows)
	return err
}
