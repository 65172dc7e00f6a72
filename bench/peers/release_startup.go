package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/binexec/binexec/bench/internal/rig"
)

func startupMeasurements(*rig.Rig) ([]measurement, error) {
	return []measurement{
		{program: "true", take: manyBytes()},
	}, nil
}

// manyBytes measures what a large input costs before any of it is read.
func manyBytes(options ...string) func(context.Context, build) ([]reading, error) {
	return func(ctx context.Context, b build) ([]reading, error) {
		summary, used, err := b.search(ctx, "cover", slices.Concat(options, []string{"--", "/usr/bin/true", "--sym-stdin", "100000"})...)
		if err == nil && summary.Paths != 1 {
			err = fmt.Errorf("the search ended %d paths, but there is one", summary.Paths)
		}
		return []reading{
			{measure: "100,000 symbolic bytes, seconds", value: used.CPU.Seconds()},
			{measure: "100,000 symbolic bytes, MiB", value: float64(used.PeakBytes) / (1 << 20)},
		}, err
	}
}
