package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A row has the results of each tool on one bug. Those that are not measured are nil.
type row struct {
	bug
	results [][]*result
}

type table struct {
	tools   []tool
	rows    []row
	limit   time.Duration
	byClock bool
}

// median counts a miss as the limit.
func (t table) median(results []*result) time.Duration {
	var times []time.Duration
	for _, r := range results {
		switch {
		case !r.IsFound:
			times = append(times, t.limit)
		case t.byClock:
			times = append(times, min(r.Elapsed, t.limit))
		default:
			times = append(times, min(r.CPU, t.limit))
		}
	}
	return rig.Median(times)
}

func (t table) print(w io.Writer) {
	lines := [][]string{{"Error", "Kind", "Origin"}}
	for _, tool := range t.tools {
		lines[0] = append(lines[0], tool.title)
	}
	whole := slices.DeleteFunc(slices.Clone(t.rows), func(r row) bool { return slices.Contains(slices.Concat(r.results...), nil) })
	for _, r := range whole {
		line := []string{r.name, r.kind, cmp.Or(r.origin, "seeded")}
		if r.isHeldOut {
			line[0] += " †"
		}
		for _, results := range r.results {
			line = append(line, t.cell(results))
		}
		lines = append(lines, line)
	}
	lines = append(lines, t.totals("", whole)...)
	lines = append(lines, t.totals(" †", slices.DeleteFunc(whole, func(r row) bool { return !r.isHeldOut }))...)
	rig.PrintMarkdown(w, lines)
}

func (t table) cell(results []*result) string {
	text := "missed"
	if median := t.median(results); median < t.limit {
		text = fmt.Sprintf("%.2f", median.Seconds())
	}
	if slices.ContainsFunc(results, func(r *result) bool { return r.Others > 0 }) {
		text += " *"
	}
	return text
}

func (t table) totals(mark string, rows []row) [][]string {
	if len(rows) == 0 {
		return nil
	}
	counts, means := []string{fmt.Sprintf("Found, of %d%s", len(rows), mark), "", ""}, []string{"Geometric mean" + mark, "", ""}
	for i := range t.tools {
		found, logarithms := 0, 0.0
		for _, r := range rows {
			median := t.median(r.results[i])
			if logarithms += math.Log(median.Seconds()); median < t.limit {
				found++
			}
		}
		counts, means = append(counts, fmt.Sprint(found)), append(means, fmt.Sprintf("%.2f", math.Exp(logarithms/float64(len(rows)))))
	}
	return [][]string{counts, means}
}
