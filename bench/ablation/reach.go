package main

import (
	"context"
	"fmt"
	"math"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/search/engine"
)

const reachLimit = 150_000_000

type target struct {
	subject
	block string
}

// targets returns some of each subject's late blocks, evenly spaced.
func (e experiment) targets(ctx context.Context, each int) (targets []target, err error) {
	var jobs []rig.Job
	late := make([][]string, len(e.subjects))
	for i, s := range e.subjects {
		jobs = append(jobs, journaled(e.journal, &late[i], s.lateBlocks, "late blocks", s))
	}
	if err := rig.RunJobs(ctx, e.cores, jobs); err != nil {
		return nil, err
	}
	for i, blocks := range late {
		for n := range each {
			targets = append(targets, target{e.subjects[i], blocks[(2*n+1)*len(blocks)/(2*each)]})
		}
	}
	return targets, nil
}

func (e experiment) reachTable(ctx context.Context) ([][]string, error) {
	each := 8
	if e.full {
		each = 25
	}
	targets, err := e.targets(ctx, each)
	if err != nil {
		return nil, err
	}
	arms := arms(true)
	var jobs []rig.Job
	work := make([][]float64, len(arms)) // by arm and target
	for i, a := range arms {
		work[i] = make([]float64, len(targets))
		for j, t := range targets {
			// With one seed for all, the targets of a program would share its luck.
			seed := uint64(1 + j%each)
			jobs = append(jobs, journaled(e.journal, &work[i][j], func(ctx context.Context) (float64, error) {
				_, summary, err := t.search(ctx, a, reachLimit, seed, t.block)
				if summary.Verdict != engine.Reached {
					return reachLimit, err
				}
				return float64(min(summary.Work, reachLimit)), err
			}, "reach", a, t, seed))
		}
	}
	if err := rig.RunJobs(ctx, e.cores, jobs); err != nil {
		return nil, err
	}
	rows := [][]string{{"Without", fmt.Sprint("Reached, of ", len(targets)), "Work", "Standard error"}}
	rows = append(rows, []string{arms[0].name, reached(work[0]), fmt.Sprintf("%.1f million", rig.GeometricMean(work[0])/1e6), ""})
	for i, a := range arms[1:] {
		ratio, standardError := compare(work[i+1], work[0])
		rows = append(rows, []string{a.name, reached(work[i+1]), change(ratio), fmt.Sprintf("%.0f%%", 100*standardError)})
	}
	return rows, nil
}

func reached(work []float64) string {
	count := 0
	for _, w := range work {
		if w < reachLimit {
			count++
		}
	}
	return fmt.Sprint(count)
}

// compare returns the geometric mean of the ratios of some pairs, and the standard error of its logarithm.
func compare(work, whole []float64) (ratio, standardError float64) {
	ratio = rig.GeometricMean(work) / rig.GeometricMean(whole)
	var squares []float64
	for i := range work {
		deviation := math.Log(work[i] / whole[i] / ratio)
		squares = append(squares, deviation*deviation)
	}
	return ratio, math.Sqrt(rig.Mean(squares) / float64(len(work)-1))
}
