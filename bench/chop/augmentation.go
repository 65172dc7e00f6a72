package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/search/testcase"
)

// A contest holds the runs of cover on one program under one strategy.
type contest struct {
	Twice testcase.Summary // plain, for twice the time
	First testcase.Summary // plain; the next two start from its cases
	// Restarted is plain too. It shows how much of the gain comes from merely starting again.
	Restarted testcase.Summary
	Chopped   testcase.Summary
}

type contestRow struct {
	subject
	strategy string
	*contest // nil until it has ended
}

// An augmentation is the paper's second experiment: what chopping adds to the cases of a plain search.
type augmentation struct {
	*bench
	rows []contestRow
}

func newAugmentation(b *bench) (*augmentation, error) {
	a := &augmentation{bench: b}
	for name := range strings.SplitSeq(b.programs, ",") {
		s, err := subjectNamed(name)
		if err != nil {
			return nil, err
		}
		for _, strategy := range b.strategiesOr("klee,auto") {
			a.rows = append(a.rows, contestRow{subject: s, strategy: strategy})
		}
	}
	return a, nil
}

func (a *augmentation) jobs() (jobs []rig.Job) {
	for i := range a.rows {
		row := &a.rows[i]
		jobs = append(jobs, func(ctx context.Context, core rig.Core) (err error) {
			settings := append(row.words(), row.strategy, a.coverTime.String())
			row.contest, err = resume(a.bench, row.path, settings, func() (*contest, error) { return a.hold(ctx, core, row) })
			return err
		})
	}
	return jobs
}

func (a *augmentation) hold(ctx context.Context, core rig.Core, row *contestRow) (*contest, error) {
	dir, err := os.MkdirTemp(a.Dir, "contest")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	c, suite := new(contest), filepath.Join(dir, "first")
	for _, run := range []struct {
		name    string
		summary *testcase.Summary
		limit   time.Duration
		flags   []string
	}{
		{"first", &c.First, a.coverTime, []string{"--skip", noSkip}},
		{"chopped", &c.Chopped, a.coverTime, []string{"--skip", "auto", "--in", suite}},
		{"restarted", &c.Restarted, a.coverTime, []string{"--skip", noSkip, "--in", suite}},
		{"twice", &c.Twice, 2 * a.coverTime, []string{"--skip", noSkip}},
	} {
		args := slices.Concat([]string{"--strategy", row.strategy, "--time", run.limit.String()}, run.flags, row.words())
		if *run.summary, _, err = a.SearchInto(ctx, core, filepath.Join(dir, run.name), "cover", args...); err != nil {
			return nil, err
		}
		log.Printf("%s, %s, %s: %d blocks, %d cases diverged", row.name, row.strategy, run.name, run.summary.Blocks.Covered, run.summary.Diverged)
	}
	return c, nil
}

// gain is how many more blocks plain and then chopped search covered than plain search in the same time.
func (c *contest) gain() int { return c.Chopped.Blocks.Covered - c.Twice.Blocks.Covered }

// workRatio compares the same two by their work. Other load on the machine moves it.
func (c *contest) workRatio() float64 {
	return float64(c.First.Work+c.Chopped.Work) / float64(max(c.Twice.Work, 1))
}

func (a *augmentation) print(w io.Writer) {
	table := [][]string{append([]string{"program", "strategy", "blocks", "plain", "plain, twice the time", "plain, then plain", "plain, then chopped", "gain", "work"}, chopHeads()...)}
	var strategies []string
	held, ahead := map[string]int{}, map[string]int{}
	for _, row := range a.rows {
		if row.contest == nil {
			continue
		}
		cells := []string{row.name, row.strategy, fmt.Sprint(row.First.Blocks.Total)}
		for _, s := range []testcase.Summary{row.First, row.Twice, row.Restarted, row.Chopped} {
			cells = append(cells, fmt.Sprint(s.Blocks.Covered))
		}
		table = append(table, slices.Concat(cells, []string{fmt.Sprintf("%+d", row.gain()), fmt.Sprintf("%.2f", row.workRatio())}, chopCells(&row.Chopped)))
		if held[row.strategy]++; held[row.strategy] == 1 {
			strategies = append(strategies, row.strategy)
		}
		if row.gain() > 0 {
			ahead[row.strategy]++
		}
	}
	fmt.Fprintf(w, "\nbinexec cover -j1 --time %v, and then with --in and --skip auto\n\n", a.coverTime)
	rig.PrintMarkdown(w, table)
	fmt.Fprintln(w)
	for _, strategy := range strategies {
		fmt.Fprintf(w, "Under %s, chopping is ahead on %d of %d programs.\n", strategy, ahead[strategy], held[strategy])
	}
}
