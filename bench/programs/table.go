package main

import (
	"fmt"
	"io"

	"github.com/binexec/binexec/bench/internal/rig"
)

type row = rig.Row[result]

func linesOf(tool string) func(row) float64 {
	return func(r row) float64 { return r.Results[tool].Lines.Percent() }
}

func edgesOf(tool string) func(row) float64 {
	return func(r row) float64 { return float64(r.Results[tool].Edges) }
}

func gain(r row) float64  { return linesOf(ours)(r) - linesOf(release)(r) }
func ratio(r row) float64 { return edgesOf(ours)(r) / edgesOf(afl)(r) }

func printTable(w io.Writer, rows []row) {
	rig.PrintColumns(w, rows, []rig.Column[result]{
		{Title: "lines", Format: "%.0f", Tools: []string{ours}, Figure: func(r row) float64 { return float64(r.Results[ours].Lines.Total) }},
		{Title: "cases", Format: "%.0f", Tools: []string{ours}, Figure: func(r row) float64 { return float64(r.Results[ours].Cases) }},
		{Title: "binexec %", Format: "%.1f", Tools: []string{ours}, Figure: linesOf(ours), Total: rig.Mean},
		{Title: rig.Release + " %", Format: "%.1f", Tools: []string{release}, Figure: linesOf(release), Total: rig.Mean},
		{Title: "points gained", Format: "%+.1f", Tools: []string{ours, release}, Figure: gain, Total: rig.Mean},
		{Title: "binexec's edges", Format: "%.0f", Tools: []string{ours}, Figure: edgesOf(ours)},
		{Title: "AFL++'s edges", Format: "%.0f", Tools: []string{afl}, Figure: edgesOf(afl)},
		{Title: "ratio", Format: "%.2f", Tools: []string{ours, afl}, Figure: ratio, Total: rig.GeometricMean},
	})
	fmt.Fprintln(w, "\nThe totals are means; that of the ratio is geometric.")
}
