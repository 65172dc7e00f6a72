package rig

import (
	"fmt"
	"io"
	"math"
	"slices"
)

// A Row holds the results on one program by tool, for the tools that have finished.
type Row[R any] struct {
	Name      string
	IsHeldOut bool
	Results   map[string]*R
}

// A Column has a figure for each row that has the results of its tools. An infinite one is printed as "never".
type Column[R any] struct {
	Title, Format string
	Tools         []string
	Figure        func(Row[R]) float64
	Total         func([]float64) float64 // or nil
}

func (c Column[R]) cell(rows []Row[R], total func([]float64) float64) string {
	var figures []float64
	for _, r := range rows {
		if slices.ContainsFunc(c.Tools, func(tool string) bool { return r.Results[tool] == nil }) {
			return ""
		}
		figures = append(figures, c.Figure(r))
	}
	switch {
	case total == nil:
		return ""
	case math.IsInf(total(figures), 1):
		return "never"
	}
	return fmt.Sprintf(c.Format, total(figures))
}

// PrintColumns prints the rows, and the totals of all and of those held out. A column with a hole has no total.
func PrintColumns[R any](w io.Writer, rows []Row[R], columns []Column[R]) {
	heldOut := slices.DeleteFunc(slices.Clone(rows), func(r Row[R]) bool { return !r.IsHeldOut })
	var table [][]string
	add := func(label string, cell func(Column[R]) string) {
		line := []string{label}
		for _, c := range columns {
			line = append(line, cell(c))
		}
		table = append(table, line)
	}
	add("program", func(c Column[R]) string { return c.Title })
	for i, r := range rows {
		if r.IsHeldOut {
			r.Name += " †"
		}
		add(r.Name, func(c Column[R]) string { return c.cell(rows[i:i+1], Mean) })
	}
	add(fmt.Sprint("all ", len(rows)), func(c Column[R]) string { return c.cell(rows, c.Total) })
	if len(heldOut) > 0 {
		add(fmt.Sprintf("the %d with a †", len(heldOut)), func(c Column[R]) string { return c.cell(heldOut, c.Total) })
	}
	PrintMarkdown(w, table)
}
