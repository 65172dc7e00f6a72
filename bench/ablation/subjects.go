package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/techniques"
	"github.com/binexec/binexec/search/testcase"
)

type subject struct{ path, input, digest string }

// subjects returns the programs below a root that holds Debian's packages.
func subjects(root string) (all []subject, err error) {
	const usual = "--sym-args 0 2 10 --sym-files 2 12 --sym-stdin 12"
	for _, s := range []subject{
		{path: "bin/sed", input: usual},
		{path: "bin/grep", input: usual},
		{path: "usr/bin/mawk", input: "--sym-arg 20 --sym-stdin 12"},
		{path: "usr/bin/diff", input: "--sym-args 0 2 10 A B --sym-files 2 12"},
		{path: "usr/bin/find", input: "--sym-args 0 4 10 --sym-files 2 12"},
		{path: "bin/gzip", input: "--sym-args 0 2 6 --sym-files 1 40 --sym-stdin 40"},
	} {
		s.path = filepath.Join(root, s.path)
		if s.digest, err = rig.Digest(s.path); err != nil {
			return nil, err
		}
		all = append(all, s)
	}
	return all, nil
}

// search runs an arm's search with one job, for some targets or else for coverage.
func (s subject) search(ctx context.Context, a arm, work, seed uint64, targets ...string) (*engine.Search, testcase.Summary, error) {
	program, err := guest.Load(guest.Config{Program: s.path, Words: strings.Fields(s.input), Input: syminput.Options{Env: world.DefaultEnv()}})
	if err != nil {
		return nil, testcase.Summary{}, err
	}
	out, err := os.MkdirTemp("", "ablation")
	if err != nil {
		return nil, testcase.Summary{}, err
	}
	defer os.RemoveAll(out)
	search, err := engine.New(program, engine.Options{
		Targets: targets, Strategy: "auto", Prune: techniques.PruneAuto,
		Jobs: 1, Work: work, Seed: seed + a.seedOffset, Native: engine.NativeOff, Out: out,
	}, a.makers())
	if err != nil {
		return nil, testcase.Summary{}, err
	}
	result, err := search.Run(ctx)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, testcase.Summary{}, fmt.Errorf("%s without %s: %w", s.path, a.name, err)
	}
	return search, result.Summary, nil
}

// lateBlocks returns the blocks that a long search for coverage gets to and a short one does not, by address.
func (s subject) lateBlocks(ctx context.Context) (late []string, err error) {
	const shortWork, longWork, seed = 20_000_000, 300_000_000, 100 // a seed that no arm has
	short, _, err := s.search(ctx, arm{}, shortWork, seed)
	if err != nil {
		return nil, err
	}
	long, _, err := s.search(ctx, arm{}, longWork, seed)
	if err != nil {
		return nil, err
	}
	module := long.Program.Main()
	for _, b := range module.Graph().Blocks {
		if addr := module.Bias + b.Addr; long.Confirmed.Has(addr) && !short.Confirmed.Has(addr) {
			late = append(late, fmt.Sprintf("%#x", b.Addr))
		}
	}
	if late == nil {
		return nil, fmt.Errorf("%s: a longer search covers no more, so there are no targets", s.path)
	}
	return late, nil
}
