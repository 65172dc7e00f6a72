package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

// measure replays the cases of an output directory on both builds.
func (p *program) measure(ctx context.Context, out string) (*result, error) {
	cases, err := rig.Cases(out)
	if err != nil {
		return nil, err
	}
	files, err := p.gcov().Measure(ctx, cases)
	if err != nil {
		return nil, err
	}
	edges, err := countEdges(ctx, p.instrumented(), cases)
	return &result{Lines: withoutHeaders(files), Edges: edges, Cases: len(cases)}, err
}

// withoutHeaders sums the files. Most code in headers is gnulib's.
func withoutHeaders(files []rig.Lines) (sum rig.Lines) {
	for _, file := range files {
		if !strings.HasSuffix(file.Source, ".h") {
			sum.Covered += file.Covered
			sum.Total += file.Total
			sum.Listing += file.Listing
		}
	}
	return sum
}

// countEdges runs afl-showmap in each case's own world.
func countEdges(ctx context.Context, build string, cases []*testcase.Case) (int, error) {
	dir, err := os.MkdirTemp("", "maps")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	box, _, err := rig.Sandbox("afl-showmap", world.ViewOptions{Mounts: []string{filepath.Dir(build)}})
	if err != nil {
		return 0, err
	}
	defer box.Close()
	edges, shown := rig.Edges{}, filepath.Join(dir, "map")
	for _, c := range cases {
		in := c.Input
		in.Argv = slices.Concat([]string{"afl-showmap", "-e", "-t", "1000", "-o", shown, "--", build}, in.Argv[1:])
		in.Env = append(slices.Clone(in.Env), "AFL_QUIET=1", rig.LargeMap)
		in.Failures = nil // they would strike afl-showmap
		if _, err := box.Run(ctx, in, sandbox.Options{Writable: []string{dir}}); err != nil {
			return 0, fmt.Errorf("replaying %q: %w", c.Input.Argv, err)
		}
		if data, err := os.ReadFile(shown); err == nil {
			edges.Add(data)
		}
	}
	if len(edges) == 0 {
		return 0, errors.New("afl-showmap counted no edges")
	}
	return len(edges), nil
}
