package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"slices"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A cell has a result for each repeat, which is nil until it has run.
type cell []*result

// sorted returns one figure of each result, or nothing unless all have run.
func (c cell) sorted(figure func(*result) int) (figures []int) {
	if slices.Contains(c, nil) {
		return nil
	}
	for _, r := range c {
		figures = append(figures, figure(r))
	}
	slices.Sort(figures)
	return figures
}

func lastEdges(r *result) int  { return r.Edges }
func firstEdges(r *result) int { return r.FirstEdges }

func spread(sorted []int) string {
	switch len(sorted) {
	case 0:
		return ""
	case 1:
		return fmt.Sprint(sorted[0])
	}
	return fmt.Sprintf("%v (%d–%d)", rig.Midpoint(sorted), sorted[0], sorted[len(sorted)-1])
}

func gain(sorted, baseline []int) string {
	if len(sorted) == 0 || len(baseline) == 0 {
		return ""
	}
	return fmt.Sprintf("%+.0f%%", 100*(rig.Midpoint(sorted)/rig.Midpoint(baseline)-1))
}

type table struct {
	subjects []subject
	arms     []arm
	repeats  int
	cells    [][]cell // by subject, then by arm
}

func newTable(subjects []subject, arms []arm, repeats int) *table {
	t := &table{subjects: subjects, arms: arms, repeats: repeats, cells: make([][]cell, len(subjects))}
	for i := range subjects {
		for range arms {
			t.cells[i] = append(t.cells[i], make(cell, repeats))
		}
	}
	return t
}

// jobs puts a subject's arms next to each other, so that they meet the same load on the machine.
func (t *table) jobs(b *bench) (jobs []rig.Job) {
	for repeat := range t.repeats {
		for i, s := range t.subjects {
			for j, a := range t.arms {
				jobs = append(jobs, func(ctx context.Context, core rig.Core) error {
					trial := trial{s, a, repeat + 1}
					r, err := b.resume(ctx, core, trial)
					if err != nil {
						return fmt.Errorf("%v: %w", trial, err)
					}
					log.Printf("%v: %d edges, from %d in %d inputs", trial, r.Edges, r.FirstEdges, r.Inputs)
					t.cells[i][j][repeat] = r
					return nil
				})
			}
		}
	}
	return jobs
}

func (t *table) print(w io.Writer) {
	head := []string{"Parser"}
	for _, a := range t.arms {
		head = append(head, a.title)
	}
	seeded := slices.IndexFunc(t.arms, func(a arm) bool { return a.seeds })
	var baselines []int
	if seeded >= 0 {
		head = append(head, "seeds alone")
		for j, a := range t.arms {
			if !a.seeds {
				head, baselines = append(head, "Gain on "+a.title), append(baselines, j)
			}
		}
	}
	rows := [][]string{head}
	for i, cells := range t.cells {
		row := []string{t.subjects[i].name}
		for _, c := range cells {
			row = append(row, spread(c.sorted(lastEdges)))
		}
		if seeded >= 0 {
			row = append(row, spread(cells[seeded].sorted(firstEdges)))
		}
		for _, j := range baselines {
			row = append(row, gain(cells[seeded].sorted(lastEdges), cells[j].sorted(lastEdges)))
		}
		rows = append(rows, row)
	}
	rig.PrintMarkdown(w, rows)
	t.printShares(w)
}

// printShares shows whether equal times by the clock were equal on the processor too.
func (t *table) printShares(w io.Writer) {
	fmt.Fprintln(w, "\nThe percentage of its core that afl-fuzz got:")
	for j, a := range t.arms {
		var all cell
		for _, cells := range t.cells {
			all = append(all, cells[j]...)
		}
		all = slices.DeleteFunc(all, func(r *result) bool { return r == nil })
		fmt.Fprintf(w, "  %s: %s\n", a.title, spread(all.sorted(func(r *result) int { return int(100 * r.CPU / r.Fuzzing) })))
	}
}
