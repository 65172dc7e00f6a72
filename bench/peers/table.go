package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A row has each tool's result on a subject. One that was not measured is zero.
type row struct {
	subject
	results map[string]*result
}

// cost returns the seconds for a round, a path or the target. With no path finished, one path is the bound.
func (r row) cost(tool string, withStartUp bool) figure {
	result := r.results[tool]
	if result.Failure != "" {
		return figure{}
	}
	elapsed := result.Elapsed
	if !withStartUp {
		elapsed -= result.StartUp
	}
	if r.Mode == modePaths {
		return figure{value: elapsed.Seconds() / float64(max(1, result.Paths)), above: result.Paths == 0}
	}
	return figure{value: elapsed.Seconds(), above: result.TimedOut}
}

// A rival is a peer in the best of some set-ups.
type rival struct {
	name        string
	tools       []string
	withStartUp bool
}

func rivals() []rival {
	both := []string{angr, angrUnicorn}
	return []rival{{"angr", both, true}, {"angr less start-up", both, false}, {"Triton", []string{triton}, true}}
}

// lead returns how many times better binexec is.
func (r row) lead(v rival) figure {
	var best figure
	for _, tool := range v.tools {
		best = least(best, r.cost(tool, v.withStartUp))
	}
	return best.over(r.cost(binexec, true))
}

func (r row) mebibytes(tool string) string {
	if r.results[tool].Peak == 0 {
		return "-"
	}
	return strconv.FormatInt(r.results[tool].Peak>>20, 10)
}

func (r row) cell(tool string, f figure) string {
	if r.results[tool].Failure != "" {
		return "cannot"
	}
	return f.String()
}

func (o options) print(w io.Writer, rows []row) {
	of := func(mode string) []row {
		return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.Mode != mode })
	}
	for _, r := range of(modeRun) {
		printTable(w, "Concrete speed, on compute.c:", computeTable(r))
	}
	paths, reach := of(modePaths), of(modeReach)
	printTable(w, fmt.Sprintf("Paths a second, over at most %v:", o.pathsLimit()), searchTable(paths))
	printTable(w, fmt.Sprintf("Seconds to the target, with a limit of %v:", o.limit), searchTable(reach))
	printTable(w, "How many times better binexec is:", slices.Concat(
		[][]string{{"measure", "against", "programs", "geometric mean", "worst", "on"}},
		means("paths a second", paths), means("time to target", reach)))
	for _, r := range rows {
		printNotes(w, r)
	}
}

func printTable(w io.Writer, title string, table [][]string) {
	if len(table) > 1 {
		fmt.Fprintf(w, "%s\n\n", title)
		rig.PrintMarkdown(w, table)
		fmt.Fprintln(w)
	}
}

func computeTable(r row) [][]string {
	table := [][]string{{"tool", "times native", "times binexec", "MiB"}}
	for _, tool := range []string{native, qemu, binexec, angr, angrUnicorn, triton} {
		cost := r.cost(tool, true)
		table = append(table, []string{
			tool, r.cell(tool, cost.over(r.cost(native, true))), cost.over(r.cost(binexec, true)).String(), r.mebibytes(tool),
		})
	}
	return table
}

func explorers() []string { return []string{binexec, angr, angrUnicorn, triton} }

func searchTable(rows []row) [][]string {
	head := append([]string{"program"}, explorers()...)
	for _, v := range rivals() {
		head = append(head, "× "+v.name)
	}
	table := [][]string{append(head, "MiB")}
	for _, r := range rows {
		cells := []string{r.title()}
		var memory []string
		for _, tool := range explorers() {
			f := r.cost(tool, true)
			if r.Mode == modePaths {
				f = figure{value: 1}.over(f)
			}
			cells, memory = append(cells, r.cell(tool, f)), append(memory, r.mebibytes(tool))
		}
		for _, v := range rivals() {
			cells = append(cells, r.lead(v).String())
		}
		table = append(table, append(cells, strings.Join(memory, " / ")))
	}
	return table
}

// means leaves out a program that the rival cannot run.
func means(measure string, rows []row) (table [][]string) {
	for _, v := range rivals() {
		var leads []figure
		var worst figure
		var worstName string
		for _, r := range rows {
			if lead := r.lead(v); lead.known() {
				leads = append(leads, lead)
				if least(worst, lead) != worst {
					worst, worstName = lead, r.title()
				}
			}
		}
		if len(leads) > 0 {
			count := fmt.Sprintf("%d of %d", len(leads), len(rows))
			table = append(table, []string{measure, v.name, count, geometricMean(leads).String(), worst.String(), worstName})
		}
	}
	return table
}

func printNotes(w io.Writer, r row) {
	for _, tool := range explorers() {
		result := r.results[tool]
		if result.Failure != "" {
			fmt.Fprintf(w, "- %s cannot do %s (%s): %s\n", tool, r.title(), r.Mode, result.Failure)
		}
		if result.Wrong > 0 {
			fmt.Fprintf(w, "- %s on %s: answers that did not hold natively: %d\n", tool, r.title(), result.Wrong)
		}
	}
}
