package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

type options struct {
	rig.Flags
	programs      string
	limit         time.Duration
	again, missed bool
}

func main() {
	var o options
	o.Register()
	flag.StringVar(&o.programs, "programs", "seq,tr,od", "`names` with commas between them")
	flag.DurationVar(&o.limit, "time", 20*time.Second, "the limit of a search")
	flag.BoolVar(&o.again, "again", false, "run again what these builds of binexec have run before")
	flag.BoolVar(&o.missed, "missed", false, "list the changes that this build's suites miss")
	rig.Main("suites", func(ctx context.Context) error { return o.run(ctx) })
}

// A row has the scores of the release and of this build.
type row struct {
	subject
	scores [2]score
}

func (o options) run(ctx context.Context) error {
	if o.limit <= 0 {
		return errors.New("-time must be more than zero")
	}
	cores, err := o.Cores()
	if err != nil {
		return err
	}
	chosen, err := rig.Pick("-programs", o.programs, subjects(), func(s subject) string { return s.name })
	if err != nil {
		return err
	}
	released, err := rig.BuildRelease()
	if err != nil {
		return err
	}
	var rigs [2]*rig.Rig
	for i, built := range []string{released, o.Built} {
		if rigs[i], err = rig.New(built); err != nil {
			return err
		}
		defer rigs[i].Close()
	}
	rows, err := o.compare(ctx, cores, chosen, rigs)
	if err == nil {
		o.print(rows)
	}
	return err
}

func (o options) compare(ctx context.Context, cores []rig.Core, chosen []subject, rigs [2]*rig.Rig) ([]row, error) {
	rows := make([]row, len(chosen))
	var jobs []rig.Job
	for i, s := range chosen {
		rows[i].subject = s
		b, err := s.build(ctx)
		if err != nil {
			return nil, err
		}
		for j, r := range rigs {
			journal, err := r.Journal("suites", o.again)
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, func(ctx context.Context, core rig.Core) (err error) {
				rows[i].scores[j], err = rig.Resume(journal, fmt.Sprint(s.name, "-", o.limit), func() (score, error) {
					log.Printf("%s: making and trying suite %d of %d", s.name, j+1, len(rigs))
					return measure(ctx, r, core, b, o.limit)
				})
				return err
			})
		}
	}
	return rows, rig.RunJobs(ctx, cores, jobs)
}

func (r row) cells() []string {
	before, after := r.scores[0], r.scores[1]
	gain := fmt.Sprintf("%+.0f%%", 100*float64(after.Caught-before.Caught)/float64(before.Caught))
	return []string{r.label(), fmt.Sprint(r.changes), fmt.Sprint(before.Cases), fmt.Sprint(before.Caught), fmt.Sprint(after.Cases), fmt.Sprint(after.Caught), gain}
}

func (o options) print(rows []row) {
	table := [][]string{{"program", "changes", "cases of " + rig.Release, "caught", "cases of this build", "caught", "gain"}}
	all := row{subject: subject{name: "all"}}
	for _, r := range rows {
		table, all.changes = append(table, r.cells()), all.changes+r.changes
		for i, s := range r.scores {
			all.scores[i].Cases += s.Cases
			all.scores[i].Caught += s.Caught
		}
		for _, change := range r.scores[1].Missed {
			if o.missed {
				fmt.Printf("%s.c:%s\n", r.name, change)
			}
		}
	}
	rig.PrintMarkdown(os.Stdout, append(table, all.cells()))
}
