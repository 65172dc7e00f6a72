package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// startupMeasurements' large programs were fixed before any tuning. Do not add or drop one for its result.
func startupMeasurements(*rig.Rig) ([]measurement, error) {
	uutils, err := rig.Debian("rust-coreutils")
	if err != nil {
		return nil, err
	}
	compiler, err := rig.Output("gcc", "-print-prog-name=cc1")
	return []measurement{
		{program: "gdb", take: startUp("/usr/bin/gdb", "--sym-arg", "4")},
		{program: "node", take: startUp("/usr/bin/node", "--sym-arg", "4")},
		{program: "uutils", isHeldOut: true, take: startUp(filepath.Join(uutils, "usr/bin/coreutils"), "echo", "--sym-arg", "4")},
		{program: "cc1", isHeldOut: true, take: startUp(strings.TrimSpace(compiler), "--sym-arg", "4")},
		{program: "true", take: manyBytes()},
	}, err
}

// startUp covers a program until a little after its first case has been confirmed and written.
func startUp(command ...string) func(context.Context, build) ([]reading, error) {
	const afterwards = 5 * time.Second
	return func(ctx context.Context, b build) ([]reading, error) {
		var firstCase sample
		summary, samples, err := b.watch(ctx, append([]string{"cover", "--time", "5m", "--"}, command...), func(now sample, out string) bool {
			if cases, _ := filepath.Glob(filepath.Join(out, "cases", "[0-9]*")); firstCase == (sample{}) && len(cases) > 0 {
				firstCase = now
			}
			return firstCase != sample{} && now.cpu > firstCase.cpu+afterwards
		})
		if err != nil || len(summary.Timeline) == 0 || firstCase == (sample{}) {
			return nil, cmp.Or(err, errors.New("the search made no case"))
		}
		last := len(samples) - 1
		firstBlock := samples[sort.Search(last, func(i int) bool { return samples[i].elapsed.Seconds() >= summary.Timeline[0].Seconds })]
		return []reading{
			{measure: "first block, seconds", value: firstBlock.cpu.Seconds()},
			{measure: "first block, MiB", value: firstBlock.mebibytes},
			{measure: "first case, seconds", value: firstCase.cpu.Seconds()},
			{measure: "first case and 5 s more, MiB", value: samples[last].mebibytes},
		}, nil
	}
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
