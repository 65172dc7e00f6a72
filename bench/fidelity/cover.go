package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/internal/casestore"
)

// A tally counts the cases of one search, or of several.
type tally struct {
	Cases, Confirmed, Diverged, NotRun, Marked int
	Unknown                                    int // gaps at an instruction or call that the model lacks
	Errors, Agreed                             int // heap errors, and those that valgrind sees too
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

const rowFormat = "| %-9v | %5v | %9v | %8v | %7v | %6v | %7v | %11v | %15v |\n"

func (t *tally) print(name string) {
	fmt.Printf(rowFormat, name, t.Cases, t.Confirmed, t.Diverged, t.NotRun, t.Marked, t.Unknown, t.Errors, t.Agreed)
}

// A sweep covers programs with one build of binexec, and keeps each tally in a file so that it can resume.
type sweep struct {
	options
	rig *rig.Rig
	dir string
}

func (o options) subjects() (chosen []string, err error) {
	const stride = 3
	all, err := rig.DebianCoreutils()
	for i, path := range all {
		if o.wants(filepath.Base(path)) && (o.full || o.programs != "" || i%stride == 0) {
			chosen = append(chosen, path)
		}
	}
	return chosen, err
}

func measureCover(ctx context.Context, o options) error {
	paths, err := o.subjects()
	if err != nil {
		return err
	}
	s := sweep{options: o}
	if s.rig, err = rig.New(); err != nil {
		return err
	}
	defer s.rig.Close()
	if err := s.openDir(); err != nil {
		return err
	}
	tallies, err := s.coverAll(ctx, paths)
	if err != nil {
		return err
	}
	fmt.Printf("\ncover: %d programs, %v each\n\n", len(paths), o.limit)
	fmt.Printf(rowFormat, "Program", "Cases", "Confirmed", "Diverged", "Not run", "Marked", "Unknown", "Heap errors", "Valgrind agrees")
	fmt.Println("|---" + strings.Repeat("|--:", 8) + "|")
	var total tally
	for i, t := range tallies {
		t.print(filepath.Base(paths[i]))
		total.add(t)
	}
	total.print("total")
	fmt.Printf("\n%.2f%% of the cases are confirmed.\n", 100*float64(total.Confirmed)/float64(max(total.Cases, 1)))
	list("things to look into", total.Notes)
	return nil
}

func (s *sweep) openDir() error {
	build, err := os.ReadFile(s.rig.Binexec)
	if err != nil {
		return err
	}
	cache, err := rig.Cache()
	if err != nil {
		return err
	}
	sum := sha256.Sum256(build)
	s.dir = filepath.Join(cache, "fidelity", fmt.Sprintf("%x-%v", sum[:8], s.limit))
	return os.MkdirAll(s.dir, 0o755)
}

func (s *sweep) coverAll(ctx context.Context, paths []string) ([]tally, error) {
	cores, err := rig.Cores()
	if err != nil {
		return nil, err
	}
	if s.jobs < 1 || s.jobs > len(cores) {
		return nil, fmt.Errorf("-jobs is from 1 to %d here", len(cores))
	}
	waiting := make(chan int, len(paths))
	for i := range paths {
		waiting <- i
	}
	close(waiting)
	tallies, failures := make([]tally, len(paths)), make([]error, len(paths))
	var group sync.WaitGroup
	for _, core := range cores[:s.jobs] {
		group.Go(func() {
			for i := range waiting {
				if ctx.Err() == nil {
					fmt.Fprintf(os.Stderr, "%d/%d %s\n", i+1, len(paths), paths[i])
					tallies[i], failures[i] = s.resume(ctx, core, paths[i])
				}
			}
		})
	}
	group.Wait()
	return tallies, errors.Join(append(failures, ctx.Err())...)
}

func (s *sweep) resume(ctx context.Context, core rig.Core, path string) (t tally, err error) {
	saved := filepath.Join(s.dir, filepath.Base(path)+".json")
	if data, err := os.ReadFile(saved); err == nil && json.Unmarshal(data, &t) == nil {
		return t, nil
	}
	if t, err = s.cover(ctx, core, path); err != nil {
		return t, err
	}
	data, err := json.Marshal(t)
	if err != nil {
		return t, err
	}
	return t, os.WriteFile(saved, data, 0o644)
}

func (s *sweep) cover(ctx context.Context, core rig.Core, path string) (t tally, err error) {
	name := filepath.Base(path)
	out := filepath.Join(s.rig.Dir, "cases-"+name)
	defer os.RemoveAll(out)
	args := append([]string{"--native", "on", "--time", s.limit.String(), "--", path}, strings.Fields(rig.KLEEInput(name))...)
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
	dirs, err := casestore.List(out)
	if err != nil {
		return t, err
	}
	for _, dir := range dirs {
		c, err := casestore.Load(dir)
		if err != nil {
			return t, err
		}
		t.count(c)
		if err := t.checkErrors(ctx, c); err != nil {
			return t, err
		}
	}
	return t, nil
}

func (t *tally) count(c *casestore.Case) {
	t.Cases++
	if c.Result.Consulted != 0 {
		t.Marked++
	}
	switch c.Native {
	case casestore.Confirmed:
		t.Confirmed++
	case casestore.NotRun:
		t.NotRun++
	default:
		t.Diverged++
		t.note(c, "natively, "+strings.Join(c.Differences, "; "))
	}
}

func (t *tally) note(c *casestore.Case, what string) {
	t.Notes = append(t.Notes, fmt.Sprintf("%s %+q: %s", filepath.Base(c.Program), c.Input.Argv[1:], what))
}
