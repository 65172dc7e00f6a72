package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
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
	if err := ownPage(ctx, r, cores[0]); err != nil {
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
	native, emulated, err := timeBoth(ctx, core, []string{binary, strconv.Itoa(rounds)}, []string{r.Binexec, "run", "--", binary, strconv.Itoa(rounds)})
	if err != nil {
		return 0, err
	}
	scale = referenceRoundsPerSecond * native / rounds
	fmt.Printf("Whole commands on one core, median of %d. Goals and KLEE's times are scaled by native speed (x%.2f).\n\n", repeats, scale)
	fmt.Printf("compute.c  %.0f rounds/s, natively %.0f: %.2f times native (goal 1.5, KLEE about 1300)\n",
		rounds/emulated, rounds/native, emulated/native)
	return scale, nil
}

func ownPage(ctx context.Context, r *rig.Rig, core rig.Core) error {
	binary, err := r.Compile("testbins/workloads/own_page.c", "-O2")
	if err != nil {
		return err
	}
	from := func(place string) []string {
		return []string{r.Binexec, "run", "--", binary, strconv.Itoa(rounds), place}
	}
	text, copied, err := timeBoth(ctx, core, from("text"), from("copy"))
	if err != nil {
		return err
	}
	fmt.Printf("own_page.c %.2f s in a writable mapping, %.2f s in .text: %.2f times as long (goal 2)\n", copied, text, copied/text)
	return nil
}

// timeBoth returns the median seconds of two commands, which take turns and must print the same.
func timeBoth(ctx context.Context, core rig.Core, first, second []string) (_, _ float64, err error) {
	var times [2][]time.Duration
	for range repeats {
		var outputs [2][]byte
		for i, command := range [][]string{first, second} {
			result, err := rig.Measure(ctx, []rig.Core{core}, command[0], command[1:]...)
			if err != nil {
				return 0, 0, err
			}
			times[i], outputs[i] = append(times[i], result.Elapsed), slices.Concat(result.Stdout, result.Stderr)
		}
		if !bytes.Equal(outputs[0], outputs[1]) {
			return 0, 0, fmt.Errorf("%q printed %q, but %q printed %q", first, outputs[0], second, outputs[1])
		}
	}
	return rig.Median(times[0]).Seconds(), rig.Median(times[1]).Seconds(), nil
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
