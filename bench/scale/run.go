package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/search/testcase"
)

type bench struct {
	*rig.Rig
	cores   []rig.Core
	repeats int
	only    string
}

func (b *bench) wants(row string) bool { return strings.Contains(row, b.only) }

// A command is one of binexec's, with a job for each of some cores.
type command struct {
	name  string
	cores int
	args  []string
}

// endless is for a search that is to end by itself. Its verdict shows whether it did.
const endless = "--time=3m"

// An outcome is what a whole command cost, and its summary if it is a search.
type outcome struct {
	testcase.Summary
	elapsed time.Duration
	peak    uint64
}

func (o outcome) seconds() string { return fmt.Sprintf("%.2f", o.elapsed.Seconds()) }

func (o outcome) mebibytes() string { return fmt.Sprint(o.peak >> 20) }

func (b *bench) run(ctx context.Context, c command) (outcome, error) {
	if c.cores > len(b.cores) {
		return outcome{}, fmt.Errorf("it needs %d cores, and has %d", c.cores, len(b.cores))
	}
	return b.runOn(ctx, b.cores[:c.cores], c)
}

func (b *bench) runOn(ctx context.Context, cores []rig.Core, c command) (o outcome, err error) {
	args, isSearch := []string{c.name}, c.name != "cfg"
	if isSearch {
		out := filepath.Join(b.Dir, fmt.Sprint("out", cores[0]))
		defer os.RemoveAll(out)
		args = append(args, "--json", "-j", strconv.Itoa(c.cores), "-o", out)
	}
	used, err := rig.Measure(ctx, cores, b.Binexec, append(args, c.args...)...)
	if err != nil {
		return o, err
	}
	if isSearch && json.Unmarshal(used.Stdout, &o.Summary) != nil || len(used.Stdout) == 0 {
		return o, fmt.Errorf("binexec %s %q gave no result: %s", c.name, c.args, bytes.TrimSpace(used.Stderr))
	}
	o.elapsed, o.peak = used.Elapsed, used.PeakBytes
	return o, nil
}

// compare runs two commands in turns, so that a change in the machine's speed falls on both. It gives each one's medians.
// Every run must pass the check, which is told which of the two it was.
func (b *bench) compare(ctx context.Context, commands [2]command, check func(side int, o outcome) error) (medians [2]outcome, err error) {
	var runs [2][]outcome
	for range b.repeats {
		for side, c := range commands {
			o, err := b.run(ctx, c)
			if err != nil {
				return medians, err
			}
			if err := check(side, o); err != nil {
				return medians, fmt.Errorf("%s -j%d %q: %w", c.name, c.cores, c.args, err)
			}
			runs[side] = append(runs[side], o)
		}
	}
	return [2]outcome{median(runs[0]), median(runs[1])}, nil
}

// median returns the run with the median time, but with the median peak.
func median(runs []outcome) outcome {
	slices.SortFunc(runs, func(a, b outcome) int { return cmp.Compare(a.peak, b.peak) })
	peak := runs[len(runs)/2].peak
	slices.SortFunc(runs, func(a, b outcome) int { return cmp.Compare(a.elapsed, b.elapsed) })
	middle := runs[len(runs)/2]
	middle.peak = peak
	return middle
}

// exhausts checks that a search explored a known number of paths, and that there are no others.
func exhausts(o outcome, paths uint64) error {
	if o.Verdict != "exhausted" || o.Paths != paths {
		return fmt.Errorf("it gave %d paths and the verdict %s, not %d and exhausted; its gaps are %v", o.Paths, o.Verdict, paths, o.Gaps)
	}
	return nil
}

func ratio[N time.Duration | uint64](a, b N) string {
	return fmt.Sprintf("%.2f", float64(a)/float64(b))
}

const tokensSource = "testbins/workloads/tokens.c"
