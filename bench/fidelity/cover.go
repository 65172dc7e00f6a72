package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/search/testcase"
)

// A tally counts the cases of one search, or of several.
type tally struct {
	Cases, Confirmed, Diverged, NotRun, Marked int
	Unknown                                    int // gaps at an instruction or call that the model lacks
	Errors, Agreed                             int // distinct memory errors, and those that valgrind sees too
	Notes                                      []string
}

func (t *tally) add(other tally) {
	t.Cases += other.Cases
	t.Confirmed += other.Confirmed
	t.Diverged += other.Diverged
	t.NotRun += other.NotRun
	t.Marked += other.Marked
	t.Unknown += other.Unknown
	t.Errors += other.Errors
	t.Agreed += other.Agreed
	t.Notes = append(t.Notes, other.Notes...)
}

func (t *tally) row(name string) []string {
	row := []string{name}
	for _, count := range []int{t.Cases, t.Confirmed, t.Diverged, t.NotRun, t.Marked, t.Unknown, t.Errors, t.Agreed} {
		row = append(row, fmt.Sprint(count))
	}
	return row
}

// A sweep covers programs with one build of binexec.
type sweep struct {
	options
	rig *rig.Rig
}

func (s *sweep) subjects() (chosen []subject, err error) {
	const stride = 3
	paths, err := rig.DebianCoreutils()
	if err != nil {
		return nil, err
	}
	var all []subject
	for _, path := range paths {
		all = append(all, subject{filepath.Base(path), path, rig.KLEEInput(filepath.Base(path))})
	}
	if s.part == "others" {
		all, err = others(s.rig)
	}
	for i, each := range all {
		if s.wants(each.name) && (s.full || s.programs != "" || i%stride == 0) {
			chosen = append(chosen, each)
		}
	}
	return chosen, err
}

func measureCover(ctx context.Context, o options) (err error) {
	s := sweep{options: o}
	if s.rig, err = rig.New(""); err != nil {
		return err
	}
	defer s.rig.Close()
	subjects, err := s.subjects()
	if err != nil {
		return err
	}
	tallies, err := s.coverAll(ctx, subjects)
	if err != nil {
		return err
	}
	fmt.Printf("\ncover: %d programs, %v each\n\n", len(subjects), o.limit)
	rows := [][]string{{"Program", "Cases", "Confirmed", "Diverged", "Not run", "Marked", "Unknown", "Memory errors", "Valgrind agrees"}}
	var total tally
	for i, t := range tallies {
		rows = append(rows, t.row(subjects[i].name))
		total.add(t)
	}
	rig.PrintMarkdown(os.Stdout, append(rows, total.row("total")))
	fmt.Printf("\n%.2f%% of the cases are confirmed.\n", 100*float64(total.Confirmed)/float64(max(total.Cases, 1)))
	list("things to look into", total.Notes)
	return nil
}

func (s *sweep) coverAll(ctx context.Context, subjects []subject) ([]tally, error) {
	cores, err := rig.FirstCores("-jobs", s.jobs)
	if err != nil {
		return nil, err
	}
	journal, err := s.rig.Journal("fidelity", false)
	if err != nil {
		return nil, err
	}
	tallies := make([]tally, len(subjects))
	var jobs []rig.Job
	for i, each := range subjects {
		jobs = append(jobs, func(ctx context.Context, core rig.Core) (err error) {
			log.Printf("%d/%d %s", i+1, len(subjects), each.name)
			tallies[i], err = rig.Resume(journal, fmt.Sprint(each.name, "-", s.limit), func() (tally, error) { return s.cover(ctx, core, each) })
			return err
		})
	}
	return tallies, rig.RunJobs(ctx, cores, jobs)
}

func (s *sweep) cover(ctx context.Context, core rig.Core, each subject) (t tally, err error) {
	name := each.name
	out := filepath.Join(s.rig.Dir, "cases-"+name)
	defer os.RemoveAll(out)
	args := append([]string{"--native", "on", "--time", s.limit.String(), "--", each.path}, strings.Fields(each.words)...)
	summary, _, err := s.rig.SearchInto(ctx, core, out, "cover", args...)
	if err != nil {
		return t, err
	}
	for _, gap := range summary.Gaps {
		if strings.HasPrefix(gap.Reason, "unknown ") || strings.HasPrefix(gap.Reason, "unsupported ") {
			t.Unknown++
			t.Notes = append(t.Notes, fmt.Sprintf("%s: %s at %s", name, gap.Reason, gap.Place))
		}
	}
	cases, err := rig.Cases(out)
	if err != nil {
		return t, err
	}
	checked := map[string]bool{}
	for _, c := range cases {
		t.count(c)
		if err := t.checkErrors(ctx, c, checked); err != nil {
			return t, err
		}
	}
	return t, nil
}

func (t *tally) count(c *testcase.Case) {
	t.Cases++
	if c.Result.Consulted != 0 {
		t.Marked++
	}
	switch c.Native {
	case testcase.Confirmed:
		t.Confirmed++
	case testcase.NotRun:
		t.NotRun++
	default:
		t.Diverged++
		t.note(c, "natively, "+strings.Join(c.Differences, "; "))
	}
}

func (t *tally) note(c *testcase.Case, what string) {
	t.Notes = append(t.Notes, fmt.Sprintf("%s %+q: %s", filepath.Base(c.Program), c.Input.Argv[1:], what))
}
