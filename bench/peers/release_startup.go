package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sort"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// startupMeasurements' large programs were fixed before any tuning. Do not add or drop one for its result.
func startupMeasurements(r *rig.Rig) ([]measurement, error) {
	uutils, err := rig.Debian("rust-coreutils")
	if err != nil {
		return nil, err
	}
	reader, err := r.Compile("bench/peers/testdata/long_input.c", "-O1")
	if err != nil {
		return nil, err
	}
	compiler, err := rig.Output("gcc", "-print-prog-name=cc1")
	return []measurement{
		{program: "gdb", take: startUp("/usr/bin/gdb", "--sym-arg", "4")},
		{program: "node", take: startUp("/usr/bin/node", "--sym-arg", "4")},
		{program: "uutils", isHeldOut: true, take: startUp(filepath.Join(uutils, "usr/bin/coreutils"), "echo", "--sym-arg", "4")},
		{program: "cc1", isHeldOut: true, take: startUp(strings.TrimSpace(compiler), "--sym-arg", "4")},
		{program: "tests the ends", take: manyBytes("--", reader, "ends", "--sym-stdin", "100000")},
		{program: "the same, on 65,536 with --charset", take: manyBytes("--charset", "printable", "--", reader, "ends", "--sym-stdin", "65536")},
		{program: "sums them", take: manyBytes("--", reader, "sum", "--sym-stdin", "100000")},
		{program: "forks on each", take: manyBytes("--", reader, "line", "--sym-stdin", "100000")},
	}, err
}

// startUp covers a program until a little after its first case has been confirmed and written.
// It then reaches main, for which all static analysis comes first.
func startUp(command ...string) func(context.Context, build) ([]reading, error) {
	const afterwards = 10 * time.Second
	return func(ctx context.Context, b build) ([]reading, error) {
		var firstCase sample
		summary, samples, err := b.watch(ctx, append([]string{"cover", "--time", "5m", "--"}, command...), func(now sample, out string) bool {
			if cases, _ := filepath.Glob(filepath.Join(out, "cases", "[0-9]*")); firstCase == (sample{}) && len(cases) > 0 {
				firstCase = now
			}
			return firstCase != sample{} && now.cpu > firstCase.cpu+afterwards
		})
		if err != nil || len(summary.Timeline) == 0 || firstCase == (sample{}) {
			return nil, cmp.Or(err, errors.New("the search made no case, or counted no block"))
		}
		reached, used, err := b.search(ctx, "reach", append([]string{"--time", "5m", "--to", "main", "--"}, command...)...)
		if err != nil || reached.Verdict != "reached" {
			return nil, cmp.Or(err, errors.New("main was not reached"))
		}
		last := len(samples) - 1
		firstBlock := samples[sort.Search(last, func(i int) bool { return samples[i].elapsed.Seconds() >= summary.Timeline[0].Seconds })]
		return []reading{
			{measure: "first block, seconds", value: firstBlock.cpu.Seconds()},
			{measure: "first block, MiB", value: firstBlock.mebibytes},
			{measure: "first case, seconds", value: firstCase.cpu.Seconds()},
			{measure: "first case and 10 s more, MiB", value: samples[last].mebibytes},
			{measure: "reach main, seconds", value: used.CPU.Seconds()},
			{measure: "reach main, MiB", value: float64(used.PeakBytes) / (1 << 20)},
		}, nil
	}
}

// manyBytes measures a search with a large input, which ends by itself. The release allows a charset no more than 65,536 bytes.
func manyBytes(args ...string) func(context.Context, build) ([]reading, error) {
	return func(ctx context.Context, b build) ([]reading, error) {
		summary, used, err := b.search(ctx, "cover", args...)
		if err == nil && summary.Waiting > 0 {
			err = fmt.Errorf("the search left %d states", summary.Waiting)
		}
		return []reading{
			{measure: "100,000 symbolic bytes, seconds", value: used.CPU.Seconds()},
			{measure: "100,000 symbolic bytes, MiB", value: float64(used.PeakBytes) / (1 << 20)},
		}, err
	}
}
