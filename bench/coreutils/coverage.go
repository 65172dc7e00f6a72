package main

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/binexec/binexec/bench/internal/rig"
)

// printCoverage sets the line coverage of the first variant beside KLEE's.
func printCoverage(w io.Writer, rows []row) {
	table := [][]string{{"program", "lines", "binexec %", "KLEE %", "difference", "cases", "paths", "KLEE's paths", "work, millions"}}
	for _, r := range rows {
		ours := r.results[0]
		klee, difference, paths := "", "", ""
		if r.klee != nil {
			klee, difference, paths = fmt.Sprintf("%.1f", r.klee.Percent), fmt.Sprintf("%+.1f", r.lead()), fmt.Sprint(r.klee.Paths)
		}
		table = append(table, []string{
			r.label(), fmt.Sprint(ours.Lines.Total), fmt.Sprintf("%.1f", ours.Lines.Percent()), klee, difference,
			fmt.Sprint(ours.Summary.Cases), fmt.Sprint(ours.Summary.Paths), paths, fmt.Sprint(ours.Summary.Work / 1e6),
		})
	}
	rig.PrintMarkdown(w, table)
	percents := each(rows, row.percent)
	fmt.Fprintf(w, "\nAll %d: mean %.1f%%, median %.1f%%.\n", len(rows), rig.Mean(percents), rig.Midpoint(percents))
	compare(w, "in KLEE's table", those(rows, func(r row) bool { return r.klee != nil }))
	compare(w, "left out of tuning (†)", those(rows, row.isHeldOut))
	for _, r := range rows {
		if total := r.results[0].Lines.Total; r.klee != nil && r.klee.Lines != total {
			fmt.Fprintf(w, "Warning: this build of %s has %d lines, and KLEE's had %d.\n", r.name, total, r.klee.Lines)
		}
	}
}

func compare(w io.Writer, what string, rows []row) {
	if len(rows) == 0 {
		return
	}
	ours, lead := rig.Mean(each(rows, row.percent)), rig.Mean(each(rows, row.lead))
	fmt.Fprintf(w, "The %d %s: mean %.1f%% against KLEE's %.1f%% (%+.1f); higher on %d, lower on %d.\n", len(rows), what, ours, ours-lead, lead,
		len(those(rows, func(r row) bool { return r.lead() > 0 })), len(those(rows, func(r row) bool { return r.lead() < 0 })))
}

func (r row) percent() float64 { return r.results[0].Lines.Percent() }

// lead is in points. KLEE's figures have two decimals, so a smaller difference is none.
func (r row) lead() float64 {
	if lead := r.percent() - r.klee.Percent; math.Abs(lead) >= 0.01 {
		return lead
	}
	return 0
}

func those(rows []row, wanted func(row) bool) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !wanted(r) })
}

func each[T any](items []T, figure func(T) float64) (figures []float64) {
	for _, item := range items {
		figures = append(figures, figure(item))
	}
	return figures
}
