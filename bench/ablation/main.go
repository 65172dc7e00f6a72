package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/binexec/binexec/bench/internal/rig"
)

type options struct {
	rig.Flags
	full, again bool
}

func main() {
	var o options
	flag.IntVar(&o.Parallel, "parallel", 1, "run `N` searches side by side")
	flag.BoolVar(&o.full, "full", false, "take three seeds, and longer searches")
	flag.BoolVar(&o.again, "again", false, "run again what this build has run before")
	rig.Main("ablation", func(ctx context.Context) error { return o.run(ctx) })
}

func (o options) run(ctx context.Context) error {
	work, seeds := uint64(300_000_000), 1
	if o.full {
		work, seeds = 1_000_000_000, 3
	}
	cores, err := o.Cores()
	if err != nil {
		return err
	}
	journal, err := o.journal()
	if err != nil {
		return err
	}
	root, err := rig.Debian("sed", "grep", "mawk", "diffutils", "findutils", "gzip")
	if err != nil {
		return err
	}
	var jobs []rig.Job
	blocks := make([][][]int, len(arms())) // by arm, subject and seed
	for i, a := range arms() {
		for _, s := range subjects() {
			runs := make([]int, seeds)
			blocks[i] = append(blocks[i], runs)
			for seed := range runs {
				name := rig.ShortHash(fmt.Append(nil, a.name, s, work, seeds, seed))
				jobs = append(jobs, func(ctx context.Context, _ rig.Core) (err error) {
					runs[seed], err = rig.Resume(journal, name, func() (int, error) {
						return a.cover(ctx, filepath.Join(root, s.path), s.input, work, uint64(1+seed+a.otherSeeds*seeds))
					})
					return err
				})
			}
		}
	}
	if err := rig.RunJobs(ctx, cores, jobs); err != nil {
		return err
	}
	rig.PrintMarkdown(os.Stdout, table(blocks))
	return nil
}

// journal goes by this program's own bytes, since the searches run in it.
func (o options) journal() (rig.Journal, error) {
	self, err := os.Executable()
	if err != nil {
		return rig.Journal{}, err
	}
	return (&rig.Rig{Binexec: self}).Journal("ablation", o.again)
}

func table(blocks [][][]int) [][]string {
	head, whole := []string{"Without"}, []string{"nothing"}
	for j, s := range subjects() {
		head, whole = append(head, filepath.Base(s.path)), append(whole, fmt.Sprintf("%.0f", mean(blocks[0][j])))
	}
	rows := [][]string{append(head, "Mean"), append(whole, "")}
	for i, a := range arms()[1:] {
		row, product := []string{a.name}, 1.0
		for j, runs := range blocks[i+1] {
			ratio := mean(runs) / mean(blocks[0][j])
			row, product = append(row, change(ratio)), product*ratio
		}
		rows = append(rows, append(row, change(math.Pow(product, 1/float64(len(subjects()))))))
	}
	return rows
}

func change(ratio float64) string { return fmt.Sprintf("%+.1f%%", 100*(ratio-1)) }

func mean(figures []int) float64 {
	sum := 0
	for _, figure := range figures {
		sum += figure
	}
	return float64(sum) / float64(len(figures))
}
