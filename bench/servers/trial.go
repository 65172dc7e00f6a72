package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

// A result is what one search has found.
type result struct {
	Cases, Confirmed int
	Requests         []string
}

func (o options) try(ctx context.Context, r *rig.Rig, core rig.Core, s server) (*result, error) {
	root, err := rig.Debian(s.packages...)
	if err != nil {
		return nil, err
	}
	out, page := filepath.Join(r.Dir, s.name), filepath.Join(r.Dir, s.name+".html")
	defer os.RemoveAll(out)
	if err := os.WriteFile(page, []byte("<p>A page.\n"), 0o644); err != nil {
		return nil, err
	}
	args := []string{"--seed", fmt.Sprint(o.seed), "--time", o.limit.String()}
	for _, name := range s.files {
		args = append(args, "--file", name+"="+page)
	}
	if libraries := filepath.Join(root, "usr/lib/x86_64-linux-gnu"); root != "/" && len(s.packages) > 1 {
		args = append(args, "--mount", libraries, "--env", "LD_LIBRARY_PATH="+libraries)
	}
	args = slices.Concat(args, []string{"--", filepath.Join(root, s.path)}, s.args, []string{"--sym-socket", "48"})
	if _, _, err := r.SearchInto(ctx, core, out, "cover", args...); err != nil {
		return nil, err
	}
	cases, err := rig.Cases(out)
	if err != nil || len(cases) == 0 {
		return new(result), err
	}
	return s.count(ctx, cases)
}

func (s server) count(ctx context.Context, cases []*testcase.Case) (*result, error) {
	box, _, err := rig.Sandbox(cases[0].Program, world.ViewOptions{Mounts: cases[0].Mounts, Env: cases[0].Input.Env})
	if err != nil {
		return nil, err
	}
	defer box.Close()
	found := &result{Cases: len(cases)}
	for _, c := range cases {
		if c.Native != testcase.Confirmed {
			continue
		}
		found.Confirmed++
		name := s.judge(string(c.Input.Socket), string(c.Result.Sent))
		if name == "" || slices.Contains(found.Requests, name) {
			continue
		}
		native, err := box.Run(ctx, c.Input, sandbox.Options{})
		if err != nil {
			return nil, err
		}
		if s.judge(string(c.Input.Socket), string(native.Sent)) == name {
			found.Requests = append(found.Requests, name)
		}
	}
	slices.Sort(found.Requests)
	return found, nil
}
