package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/internal/casestore"
)

// A variant is a way to run cover.
type variant struct {
	name  string // empty for the defaults
	flags []string
}

type result struct {
	Summary casestore.Summary
	Lines   lineCount
}

// A row holds a subject's result for each variant.
type row struct {
	subject
	results []*result
}

// A sweep covers programs with one build of binexec, and keeps each result in a file so that it can resume.
type sweep struct {
	options
	rig  *rig.Rig
	tree string // the gcov build
	dir  string // of the results
}

func newSweep(o options, r *rig.Rig, tree string) (*sweep, error) {
	build, err := os.ReadFile(r.Binexec)
	if err != nil {
		return nil, err
	}
	cache, err := rig.Cache()
	if err != nil {
		return nil, err
	}
	s := &sweep{options: o, rig: r, tree: tree, dir: filepath.Join(cache, "coreutils", rig.ShortHash(build))}
	if o.listings != "" {
		if err := os.MkdirAll(o.listings, 0o755); err != nil {
			return nil, err
		}
	}
	return s, os.MkdirAll(s.dir, 0o755)
}

// measure returns the rows that are complete, even with an error.
func (s *sweep) measure(ctx context.Context, cores []rig.Core, subjects []subject, variants []variant) ([]row, error) {
	type cell struct{ subject, variant int }
	rows, waiting := make([]row, len(subjects)), make(chan cell, len(subjects)*len(variants))
	for i, subject := range subjects {
		rows[i] = row{subject, make([]*result, len(variants))}
		for j := range variants {
			waiting <- cell{i, j}
		}
	}
	close(waiting)
	failures := make([]error, len(cores))
	var group sync.WaitGroup
	for i, core := range cores {
		group.Go(func() {
			for c := range waiting {
				r, err := s.resume(ctx, core, subjects[c.subject], variants[c.variant])
				if ctx.Err() != nil {
					return
				}
				rows[c.subject].results[c.variant], failures[i] = r, errors.Join(failures[i], err)
			}
		})
	}
	group.Wait()
	rows = slices.DeleteFunc(rows, func(r row) bool { return slices.Contains(r.results, nil) })
	return rows, errors.Join(append(failures, ctx.Err())...)
}

func (s *sweep) resume(ctx context.Context, core rig.Core, p subject, v variant) (*result, error) {
	name := strings.TrimSuffix(p.name+"."+v.name, ".")
	args := slices.Concat([]string{"--time", s.limit.String()}, strings.Fields(s.flags), v.flags,
		[]string{"--", p.path}, strings.Fields(rig.KLEEInput(p.name)))
	saved := filepath.Join(s.dir, p.name+"-"+rig.ShortHash(fmt.Appendf(nil, "%q", args))+".json")
	r := new(result)
	if data, err := os.ReadFile(saved); s.again || err != nil || json.Unmarshal(data, r) != nil {
		if r, err = s.cover(ctx, core, p, args); err == nil {
			err = r.save(saved)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		log.Printf("%s: %.1f%%", name, r.Lines.percent())
	}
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

func (r *result) save(path string) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
