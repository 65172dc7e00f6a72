package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A part prints one table.
type part struct {
	name, title string
	measure     func(*bench, context.Context) ([][]string, error)
	onRequest   bool
}

func parts() []part {
	return []part{
		{name: "jobs", title: "Two jobs on two cores, against one job on one", measure: (*bench).jobs},
		{name: "memory", title: "Breadth-first under a memory limit", measure: (*bench).memory},
		{name: "paths", title: "Ten times the paths", measure: (*bench).paths},
		{name: "seed", title: "Ten times the seed", measure: (*bench).seed},
		{name: "program", title: "Ten times the program", measure: (*bench).program},
		{name: "time", title: "How late --time ends", measure: (*bench).lateness},
		{name: "profile", title: "Where cover spends its time, in percent", measure: (*bench).profile, onRequest: true},
	}
}

func main() {
	chosen := flag.String("part", "", "run only these `parts`: jobs, memory, paths, seed, program, time, or profile, which is otherwise left out")
	repeats := flag.Int("repeats", 3, "take the median of this many runs")
	only := flag.String("only", "", "in jobs, time and profile, run only the rows whose name holds this `text`")
	built := flag.String("binexec", "", "measure this `binary`, in place of a fresh build")
	rig.Main("scale", func(ctx context.Context) error {
		selected, err := selectParts(*chosen)
		if err != nil {
			return err
		}
		if *repeats < 1 {
			return errors.New("-repeats: write 1 or more")
		}
		b := &bench{repeats: *repeats, only: *only}
		if b.cores, err = rig.Cores(); err != nil {
			return err
		}
		if b.Rig, err = rig.New(*built); err != nil {
			return err
		}
		defer b.Close()
		return b.report(ctx, selected)
	})
}

func selectParts(names string) ([]part, error) {
	all := parts()
	if names == "" {
		return slices.DeleteFunc(all, func(p part) bool { return p.onRequest }), nil
	}
	return rig.Pick("-part", names, all, func(p part) string { return p.name })
}

// report goes on after a part fails, and prints the rows that it did measure.
func (b *bench) report(ctx context.Context, selected []part) (failures error) {
	for _, p := range selected {
		rows, err := p.measure(b, ctx)
		if len(rows) > 1 {
			fmt.Printf("%s:\n\n", p.title)
			rig.PrintMarkdown(os.Stdout, rows)
			fmt.Println()
		}
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", p.name, err))
		}
	}
	return cmp.Or(ctx.Err(), failures)
}
