package main

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

type options struct {
	part, programs string
	full           bool
	limit          time.Duration
	jobs           int
}

func main() {
	var o options
	flag.StringVar(&o.part, "part", "", "measure only `run` or only cover, or else cover others than coreutils")
	flag.StringVar(&o.programs, "programs", "", "measure only these `NAMES`, parted by commas")
	flag.BoolVar(&o.full, "full", false, "cover every program of coreutils, not every third")
	flag.DurationVar(&o.limit, "time", 10*time.Second, "how long to cover each program")
	flag.IntVar(&o.jobs, "jobs", 1, "cover `N` programs side by side, each on its own core")
	rig.Main("fidelity", func(ctx context.Context) error { return measure(ctx, o) })
}

func measure(ctx context.Context, o options) error {
	if !slices.Contains([]string{"", "run", "cover", "others"}, o.part) {
		return fmt.Errorf("-part is run, cover or others, not %q", o.part)
	}
	if o.part == "" || o.part == "run" {
		if err := measureRuns(ctx, o); err != nil || o.part == "run" {
			return err
		}
	}
	return measureCover(ctx, o)
}

func (o options) wants(program string) bool {
	return o.programs == "" || slices.Contains(strings.Split(o.programs, ","), program)
}
