package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/binexec/binexec/bench/internal/rig"
)

func (e experiment) coverTable(ctx context.Context) ([][]string, error) {
	work, seeds := uint64(300_000_000), 1
	if e.full {
		work, seeds = 1_000_000_000, 3
	}
	arms := arms(false)
	var jobs []rig.Job
	blocks := make([][][]float64, len(arms)) // by arm, subject and seed
	for i, a := range arms {
		for _, s := range e.subjects {
			runs := make([]float64, seeds)
			blocks[i] = append(blocks[i], runs)
			for seed := range runs {
				jobs = append(jobs, journaled(e.journal, &runs[seed], func(ctx context.Context) (float64, error) {
					_, summary, err := s.search(ctx, a, work, uint64(1+seed))
					return float64(summary.Blocks.Covered), err
				}, "cover", a, s, work, seed))
			}
		}
	}
	if err := rig.RunJobs(ctx, e.cores, jobs); err != nil {
		return nil, err
	}
	return e.coverRows(arms, blocks), nil
}

func (e experiment) coverRows(arms []arm, blocks [][][]float64) [][]string {
	head, whole := []string{"Without"}, []string{arms[0].name}
	for j, s := range e.subjects {
		head, whole = append(head, filepath.Base(s.path)), append(whole, fmt.Sprintf("%.0f", rig.Mean(blocks[0][j])))
	}
	rows := [][]string{append(head, "Mean"), append(whole, "")}
	for i, a := range arms[1:] {
		row := []string{a.name}
		var ratios []float64
		for j, runs := range blocks[i+1] {
			ratios = append(ratios, rig.Mean(runs)/rig.Mean(blocks[0][j]))
			row = append(row, change(ratios[j]))
		}
		rows = append(rows, append(row, change(rig.GeometricMean(ratios))))
	}
	return rows
}
