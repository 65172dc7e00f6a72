package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A workload is a program with an input that is small enough to exhaust.
type workload struct {
	program, input, strategy string
}

func workloads() []workload {
	return []workload{
		{tokensSource, "--sym-stdin 9", "auto"},
		{tokensSource, "--sym-stdin 9", "dfs"},
		{tokensSource, "--sym-stdin 9", "bfs"},
		{tokensSource, "--sym-stdin 9", "klee"},
		{"bench/scale/subjects/sums.c", "--sym-stdin 16", "auto"},
		{"/usr/bin/wc", "--sym-stdin 6", "auto"},
		{"/usr/bin/expand", "--sym-stdin 6", "auto"},
	}
}

// binary compiles a program that is given as source.
func (b *bench) binary(program string) (string, error) {
	if filepath.Ext(program) == ".c" {
		return b.Compile(program, "-O0")
	}
	return program, nil
}

func (b *bench) jobs(ctx context.Context) (rows [][]string, failures error) {
	rows = [][]string{{"program", "strategy", "paths", "seconds, one job", "seconds, two", "speed-up", "control"}}
	var speedUps, controls []float64
	for _, w := range workloads() {
		name := filepath.Base(w.program) + " " + w.input
		if !b.wants(name + " " + w.strategy) {
			continue
		}
		binary, err := b.binary(w.program)
		if err != nil {
			return rows, err
		}
		args := slices.Concat([]string{endless, "--prune=off", "--strategy", w.strategy, "--", binary}, strings.Fields(w.input))
		one, two, pair, err := b.race(ctx, args)
		if failures = errors.Join(failures, err); err != nil {
			continue
		}
		speedUp, control := one.elapsed.Seconds()/two.elapsed.Seconds(), 2*one.elapsed.Seconds()/pair.elapsed.Seconds()
		speedUps, controls = append(speedUps, speedUp), append(controls, control)
		rows = append(rows, []string{
			name, w.strategy, fmt.Sprint(one.Paths), one.seconds(), two.seconds(), fmt.Sprintf("%.2f", speedUp), fmt.Sprintf("%.2f", control),
		})
	}
	if len(speedUps) > 1 {
		rows = append(rows, []string{"geometric mean", "", "", "", "", geometricMean(speedUps), geometricMean(controls)})
	}
	return rows, failures
}

func geometricMean(ratios []float64) string {
	product := 1.0
	for _, r := range ratios {
		product *= r
	}
	return fmt.Sprintf("%.2f", math.Pow(product, 1/float64(len(ratios))))
}

// race returns the medians of one job, of two, and of one job while a copy of it has the other core.
// The last shows what the machine gives to two cores that share nothing.
func (b *bench) race(ctx context.Context, args []string) (one, two, pair outcome, err error) {
	alone := command{"cover", 1, args}
	ways := [3]func() (outcome, error){
		func() (outcome, error) { return b.run(ctx, alone) },
		func() (outcome, error) { return b.run(ctx, command{"cover", 2, args}) },
		func() (outcome, error) {
			var copying sync.WaitGroup
			defer copying.Wait()
			copying.Go(func() { _, _ = b.runOn(ctx, b.cores[1:2], alone) }) // it fails as the other does
			return b.run(ctx, alone)
		},
	}
	var runs [3][]outcome
	var paths uint64 // of the first run
	for range b.repeats {
		for i, way := range ways {
			o, err := way()
			paths = cmp.Or(paths, o.Paths)
			if err := cmp.Or(err, exhausts(o, paths)); err != nil {
				return one, two, pair, fmt.Errorf("cover %q: %w", args, err)
			}
			runs[i] = append(runs[i], o)
		}
	}
	return median(runs[0]), median(runs[1]), median(runs[2]), nil
}
