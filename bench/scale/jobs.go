package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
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
	rows = [][]string{{"program", "strategy", "paths, one job", "paths, two", "seconds, one job", "seconds, two", "speed-up"}}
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
		var paths uint64 // of the first run
		got, err := b.compare(ctx, [2]command{{"cover", 1, args}, {"cover", 2, args}}, func(_ int, o outcome) error {
			paths = cmp.Or(paths, o.Paths)
			return exhausts(o, paths)
		})
		if failures = errors.Join(failures, err); err == nil {
			one, two := got[0], got[1]
			rows = append(rows, []string{
				name, w.strategy, fmt.Sprint(one.Paths), fmt.Sprint(two.Paths), one.seconds(), two.seconds(), ratio(one.elapsed, two.elapsed),
			})
		}
	}
	return rows, failures
}
