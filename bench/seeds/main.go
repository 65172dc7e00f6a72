package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// The times of a trial at full scale. Seeding is part of the whole.
const (
	wholeTime   = 120 * time.Second
	seedingTime = 30 * time.Second
)

type options struct {
	rig.Flags
	programs, arms, flags string
	scale                 float64
	repeats               int
	full, again           bool
}

func main() {
	var o options
	o.Register()
	flag.BoolVar(&o.full, "full", false, "take the whole times: 120 s a trial")
	flag.StringVar(&o.programs, "programs", "readelf,libyaml,libpng,libtasn1", "`names` with commas between them")
	flag.StringVar(&o.arms, "arms", "afl,cmplog,seeds", "the ways to fuzz: `names` with commas between them")
	flag.Float64Var(&o.scale, "scale", 0, "multiply all times by this `factor` (default 0.1; 1 with -full)")
	flag.IntVar(&o.repeats, "repeats", 3, "take the median of `N` trials")
	flag.StringVar(&o.flags, "flags", "", "more `options` for binexec seeds")
	flag.BoolVar(&o.again, "again", false, "run again the trials that have a saved result")
	rig.Main("seeds", func(ctx context.Context) error {
		if o.full {
			o.scale = cmp.Or(o.scale, 1)
		}
		o.scale = cmp.Or(o.scale, 0.1)
		return o.run(ctx)
	})
}

func (o options) scaled(d time.Duration) time.Duration {
	return time.Duration(float64(d) * o.scale).Round(time.Millisecond)
}

// run prints what it has even if it is interrupted.
func (o options) run(ctx context.Context) error {
	cores, err := o.Cores()
	switch {
	case err != nil:
		return err
	case o.repeats < 1:
		return errors.New("-repeats must be 1 or more")
	case o.scaled(wholeTime) < time.Second:
		return errors.New("-scale must leave a trial at least a second")
	}
	arms, err := parseArms(o.arms)
	if err != nil {
		return err
	}
	subjects, err := prepareSubjects(ctx, o.programs)
	if err != nil {
		return err
	}
	b, err := newBench(o, arms)
	if err != nil {
		return err
	}
	defer b.close()
	t := newTable(subjects, arms, o.repeats)
	err = rig.RunJobs(ctx, cores, t.jobs(b))
	fmt.Printf("Edges after %v, of which seeds has %v; the median of %d, and the range.\n\n",
		o.scaled(wholeTime), o.scaled(seedingTime), o.repeats)
	t.print(os.Stdout)
	return err
}
