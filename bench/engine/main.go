package main

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

const (
	repeats = 5
	rounds  = 2000

	// KLEE 3.2 was timed on a machine that runs compute.c natively at this many rounds a second.
	referenceRoundsPerSecond = 4850
)

func main() { rig.Main("engine", measure) }

func measure(ctx context.Context) error {
	cores, err := rig.Cores()
	if err != nil {
		return err
	}
	r, err := rig.New("")
	if err != nil {
		return err
	}
	defer r.Close()
	scale, err := compute(ctx, r, cores[0])
	if err != nil {
		return err
	}
	for _, w := range []workload{
		{name: "tokens.c", bytes: 8, paths: 65536, goal: 1.5, klee: 5.2},
		{name: "records.c", bytes: 12, paths: 512, goal: 2, klee: 9.2},
	} {
		if err := w.explore(ctx, r, cores[0], scale); err != nil {
			return err
		}
	}
	return nil
}

// compute returns the factor that turns the reference machine's times into this one's.
func compute(ctx context.Context, r *rig.Rig, core rig.Core) (scale float64, err error) {
	binary, err := r.Compile("testbins/workloads/compute.c", "-O2")
	if err != nil {
		return 0, err
	}
	var natives, emulations []time.Duration
	for range repeats {
		native, err := rig.Measure(ctx, []rig.Core{core}, binary, strconv.Itoa(rounds))
		if err != nil {
			return 0, err
		}
		emulated, err := rig.Measure(ctx, []rig.Core{core}, r.Binexec, "run", "--", binary, strconv.Itoa(rounds))
		if err != nil {
			return 0, err
		}
		if !bytes.Equal(emulated.Stdout, native.Stdout) {
			return 0, fmt.Errorf("compute.c printed %q, natively %q: %s", emulated.Stdout, native.Stdout, emulated.Stderr)
		}
		natives, emulations = append(natives, native.Elapsed), append(emulations, emulated.Elapsed)
	}
	native, emulated := rig.Median(natives).Seconds(), rig.Median(emulations).Seconds()
	scale = referenceRoundsPerSecond * native / rounds
	fmt.Printf("Whole commands on one core, median of %d. Goals and KLEE's times are scaled by native speed (x%.2f).\n\n", repeats, scale)
	fmt.Printf("compute.c  %.0f rounds/s, natively %.0f: %.1f times native (goal 1.5, KLEE about 1300)\n",
		rounds/emulated, rounds/native, emulated/native)
	return scale, nil
}

type workload struct {
	name       string
	bytes      int
	paths      uint64
	goal, klee float64 // seconds on the reference machine
}

func (w workload) explore(ctx context.Context, r *rig.Rig, core rig.Core, scale float64) error {
	binary, err := r.Compile("testbins/workloads/"+w.name, "-O0")
	if err != nil {
		return err
	}
	var times []time.Duration
	for range repeats {
		summary, elapsed, err := r.SearchOn(ctx, core, "cover", "--prune", "off", "--", binary, "--sym-stdin", strconv.Itoa(w.bytes))
		if err != nil {
			return err
		}
		if summary.Paths != w.paths || summary.Verdict != "exhausted" {
			return fmt.Errorf("%s has %d paths, but the search gave %+v", w.name, w.paths, summary)
		}
		times = append(times, elapsed)
	}
	fmt.Printf("%-10s %d paths in %.2f s (goal %.2f s, KLEE %.1f s)\n", w.name, w.paths, rig.Median(times).Seconds(), w.goal*scale, w.klee*scale)
	return nil
}
