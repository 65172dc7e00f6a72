package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/search/testcase"
)

// A variant is a way to run cover.
type variant struct {
	name  string // empty for the defaults
	flags []string
}

type result struct {
	Summary testcase.Summary
	Lines   rig.Lines
}

// A row holds a subject's result for each variant.
type row struct {
	subject
	results []*result
}

// A sweep covers programs with one build of binexec.
type sweep struct {
	options
	rig     *rig.Rig
	tree    string // the gcov build
	journal rig.Journal
}

func newSweep(o options, r *rig.Rig, tree string) (*sweep, error) {
	journal, err := r.Journal("coreutils", o.again)
	if err == nil && o.listings != "" {
		err = os.MkdirAll(o.listings, 0o755)
	}
	return &sweep{options: o, rig: r, tree: tree, journal: journal}, err
}

// measure returns the rows that are complete, even with an error.
func (s *sweep) measure(ctx context.Context, cores []rig.Core, subjects []subject, variants []variant) ([]row, error) {
	rows := make([]row, len(subjects))
	var jobs []rig.Job
	for i, subject := range subjects {
		rows[i] = row{subject, make([]*result, len(variants))}
		for j, v := range variants {
			jobs = append(jobs, func(ctx context.Context, core rig.Core) (err error) {
				rows[i].results[j], err = s.resume(ctx, core, subject, v)
				return err
			})
		}
	}
	err := rig.RunJobs(ctx, cores, jobs)
	return slices.DeleteFunc(rows, func(r row) bool { return slices.Contains(r.results, nil) }), err
}

func (s *sweep) resume(ctx context.Context, core rig.Core, p subject, v variant) (*result, error) {
	name := strings.TrimSuffix(p.name+"."+v.name, ".")
	args := slices.Concat([]string{"--time", s.limit.String()}, strings.Fields(s.flags), v.flags, []string{"--", p.path})
	if !s.infer {
		args = append(args, strings.Fields(rig.KLEEInput(p.name))...)
	}
	r, err := rig.Resume(s.journal, p.name+"-"+rig.ShortHash(fmt.Appendf(nil, "%q", args)), func() (*result, error) {
		return s.cover(ctx, core, p, args)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	log.Printf("%s: %.1f%%", name, r.Lines.Percent())
	if s.listings == "" {
		return r, nil
	}
	return r, os.WriteFile(filepath.Join(s.listings, name+".gcov"), []byte(r.Lines.Listing), 0o644)
}

func (s *sweep) cover(ctx context.Context, core rig.Core, p subject, args []string) (r *result, err error) {
	out := filepath.Join(s.rig.Dir, fmt.Sprint("cases", core))
	defer os.RemoveAll(out)
	r = new(result)
	if r.Summary, _, err = s.rig.SearchInto(ctx, core, out, "cover", args...); err != nil {
		return nil, err
	}
	r.Lines, err = countLines(ctx, s.tree, p.name, out)
	return r, err
}
