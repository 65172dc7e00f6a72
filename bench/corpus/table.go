package main

import (
	"fmt"
	"io"

	"github.com/binexec/binexec/bench/internal/rig"
)

type row = rig.Row[result]

func edgesOf(tool string) func(row) float64 {
	return func(r row) float64 { return float64(r.Results[tool].edges()) }
}

func given(r row) float64   { return float64(r.Results[ours].Growth[0].Edges) }
func ratio(r row) float64   { return edgesOf(ours)(r) / edgesOf(afl)(r) }
func catchUp(r row) float64 { return r.Results[ours].secondsTo(r.Results[afl].edges()) }

func printTable(w io.Writer, rows []row) {
	both := []string{ours, afl}
	rig.PrintColumns(w, rows, []rig.Column[result]{
		{Title: "the corpus", Format: "%.0f", Tools: []string{ours}, Figure: given},
		{Title: "CmpLog", Format: "%.0f", Tools: []string{afl}, Figure: edgesOf(afl)},
		{Title: "seeds", Format: "%.0f", Tools: []string{ours}, Figure: edgesOf(ours)},
		{Title: "ratio", Format: "%.3f", Tools: both, Figure: ratio, Total: rig.GeometricMean},
		{Title: "seconds to CmpLog's edges", Format: "%.1f", Tools: both, Figure: catchUp, Total: rig.Midpoint[float64]},
	})
	fmt.Fprintln(w, "\nThe total of the ratio is its geometric mean, and that of the seconds their median.")
}
