package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

type options struct {
	rig.Flags
	part, programs, strategies string
	prune                      string
	reachTime, coverTime       time.Duration
	seeds                      int
	full, again                bool
}

func main() {
	var o options
	o.Register()
	flag.BoolVar(&o.full, "full", false, "take 45 seeds for the parser, and longer augmentations")
	flag.StringVar(&o.part, "part", "", "run only this `part`: parser or augmentation")
	flag.StringVar(&o.programs, "programs", "bc,libyaml,libosip2", "for the augmentation: `names` with commas between them")
	flag.StringVar(&o.strategies, "strategies", "", "`names` with commas between them (default dfs,random-state,klee,auto for the parser; klee,auto for the augmentation)")
	flag.StringVar(&o.prune, "prune", "auto", "the `mode` of pruning in every search of the parser")
	flag.DurationVar(&o.reachTime, "reach-time", 5*time.Second, "the limit of a search of the parser")
	flag.DurationVar(&o.coverTime, "cover-time", 0, "the limit of each half of an augmentation (default 10s; 20s with -full)")
	flag.IntVar(&o.seeds, "seeds", 0, "search the parser with seeds 1 to `N` (default 1; 45 with -full)")
	flag.BoolVar(&o.again, "again", false, "run again what this build of binexec has run before")
	rig.Main("chop", func(ctx context.Context) error { return o.withDefaults().run(ctx) })
}

func (o options) withDefaults() options {
	seeds, coverTime := 1, 10*time.Second
	if o.full {
		seeds, coverTime = 45, 20*time.Second
	}
	o.seeds, o.coverTime = cmp.Or(max(o.seeds, 0), seeds), cmp.Or(o.coverTime, coverTime)
	return o
}

func (o options) strategiesOr(usual string) []string {
	return strings.Split(cmp.Or(o.strategies, usual), ",")
}

// An experiment is some jobs, and a table of those that have ended.
type experiment interface {
	jobs() []rig.Job
	print(w io.Writer)
}

// run prints what it has even if it is interrupted.
func (o options) run(ctx context.Context) error {
	cores, err := o.Cores()
	switch {
	case err != nil:
		return err
	case o.reachTime <= 0 || o.coverTime < 0:
		return errors.New("a time must be more than zero")
	case o.part != "" && o.part != "parser" && o.part != "augmentation":
		return fmt.Errorf("-part is parser or augmentation, not %q", o.part)
	}
	b, err := newBench(o)
	if err != nil {
		return err
	}
	defer b.Close()
	experiments, err := b.experiments()
	if err != nil {
		return err
	}
	var jobs []rig.Job
	for _, e := range experiments {
		jobs = append(e.jobs(), jobs...) // the long ones first, so that the cores end together
	}
	err = rig.RunJobs(ctx, cores, jobs)
	for _, e := range experiments {
		e.print(os.Stdout)
	}
	return err
}

func (b *bench) experiments() (all []experiment, err error) {
	if b.part != "augmentation" {
		e, err := newReproduction(b)
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	if b.part != "parser" {
		e, err := newAugmentation(b)
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}
