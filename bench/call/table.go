package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A total is that of some functions.
type total struct {
	shares                       []float64
	covered, reachable, findings int
}

func percent(covered, reachable int) float64 {
	return 100 * float64(covered) / float64(max(reachable, 1))
}

func printTables(w io.Writer, trials []*trial) {
	functions := [][]string{{"Library", "Function", "Covered", "Reachable", "Share", "Findings", "Diverged"}}
	reached := [][]string{{"Call", "Target", "Verdict", "Seconds"}}
	totals := map[string]*total{"": {}, " †": {}}
	for _, t := range trials {
		s, mark := t.summary, ""
		if t.target != "" {
			reached = append(reached, []string{t.call, t.target, s.Verdict, fmt.Sprintf("%.1f", s.Seconds)})
			continue
		}
		if slices.Contains(heldOut(), t.library) {
			mark = " †"
		}
		share, sum := percent(s.Blocks.Covered, s.Blocks.Total), totals[mark]
		*sum = total{append(sum.shares, share), sum.covered + s.Blocks.Covered, sum.reachable + s.Blocks.Total, sum.findings + len(s.Findings)}
		functions = append(functions, []string{
			t.library + mark, t.call, fmt.Sprint(s.Blocks.Covered), fmt.Sprint(s.Blocks.Total), fmt.Sprintf("%.0f%%", share), fmt.Sprint(len(s.Findings)), fmt.Sprint(s.Diverged),
		})
	}
	sets := [][]string{{"Set", "Functions", "Mean share", "Pooled share", "Findings"}}
	for _, set := range [][2]string{{"tuning", ""}, {"held out", " †"}} {
		if sum := totals[set[1]]; len(sum.shares) > 0 {
			sets = append(sets, []string{
				set[0] + set[1], fmt.Sprint(len(sum.shares)), fmt.Sprintf("%.1f%%", rig.Mean(sum.shares)),
				fmt.Sprintf("%.1f%%", percent(sum.covered, sum.reachable)), fmt.Sprint(sum.findings),
			})
		}
	}
	for _, table := range [][][]string{functions, sets, reached} {
		rig.PrintMarkdown(w, table)
		fmt.Fprintln(w)
	}
}
