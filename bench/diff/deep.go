package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/binexec/binexec/bench/internal/rig"
)

func (b *bench) buildMenus(optimisation, changed string) (string, error) {
	binary := filepath.Join(b.Dir, "menus"+optimisation+"-"+changed)
	return binary, rig.Command("gcc", "-s", optimisation, "-fno-inline", "-DLEVELS=5", "-DCHANGED(n)=n=="+changed, "-o", binary, "search/diff/testdata/menus.c")
}

// deep counts how many of some changes, each in a build of its own, are found.
func (b *bench) deep(ctx context.Context) error {
	const olds = 2
	commands, limit := []string{"100213", "121302", "133021"}, b.limit/5
	var builds []string
	for i, changed := range append([]string{"0", "0"}, commands...) {
		optimisation := "-O0"
		if i == 1 {
			optimisation = "-O1"
		}
		binary, err := b.buildMenus(optimisation, changed)
		if err != nil {
			return err
		}
		builds = append(builds, binary)
	}
	rows := [][]string{{"Input", "Found, with the code matched", "Found, with no code in common"}}
	for _, input := range []struct {
		name  string
		words []string
	}{{"--sym-stdin 16", []string{"--sym-stdin", "16"}}, {"inferred", nil}} {
		row := []string{input.name}
		for o, old := range builds[:olds] {
			counts := make([]int, len(commands))
			var jobs []rig.Job
			for i, current := range builds[olds:] {
				jobs = append(jobs, func(ctx context.Context, core rig.Core) (err error) {
					counts[i], err = rig.Resume(b.journal, rig.ShortHash(fmt.Append(nil, input.name, o, commands[i], limit, b.seed)), func() (int, error) {
						finds, err := b.compare(ctx, core, limit, old, append([]string{current}, input.words...))
						return min(len(finds), 1), err
					})
					return err
				})
			}
			if err := rig.RunJobs(ctx, b.cores, jobs); err != nil {
				return err
			}
			found := 0
			for _, count := range counts {
				found += count
			}
			row = append(row, fmt.Sprintf("%d of %d", found, len(commands)))
		}
		rows = append(rows, row)
	}
	fmt.Printf("\nOne limit is off by one in a program of 1,365 functions; each search has %v.\n\n", limit)
	rig.PrintMarkdown(os.Stdout, rows)
	return nil
}
