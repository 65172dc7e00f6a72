package main

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
)

// coverMeasurements are of the programs and inputs of bench/coreutils.
func coverMeasurements(*rig.Rig) (all []measurement, err error) {
	results, err := rig.KLEEResults()
	if err != nil {
		return nil, err
	}
	paths, err := rig.DebianCoreutils()
	for _, path := range paths {
		if i := slices.IndexFunc(results, func(r rig.KLEEResult) bool { return r.Program == filepath.Base(path) }); i >= 0 {
			all = append(all, measurement{program: results[i].Program, isHeldOut: results[i].IsHeldOut, take: pathRate(path)})
		}
	}
	return all, err
}

// pathRate charges the whole command, with its start-up and native runs. With no pruning, no paths are merged either.
func pathRate(program string) func(context.Context, build) ([]reading, error) {
	return func(ctx context.Context, b build) ([]reading, error) {
		input := strings.Fields(rig.KLEEInput(filepath.Base(program)))
		summary, used, err := b.search(ctx, "cover", append([]string{"--time=3s", "--prune=off", "--", program}, input...)...)
		return []reading{{measure: "cover, paths a second", value: float64(summary.Paths) / used.CPU.Seconds(), isRate: true}}, err
	}
}
