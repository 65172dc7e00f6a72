package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/techniques"
)

type subject struct{ path, input string }

func subjects() []subject {
	const usual = "--sym-args 0 2 10 --sym-files 2 12 --sym-stdin 12"
	return []subject{
		{"bin/sed", usual},
		{"bin/grep", usual},
		{"usr/bin/mawk", "--sym-arg 20 --sym-stdin 12"},
		{"usr/bin/diff", "--sym-args 0 2 10 A B --sym-files 2 12"},
		{"usr/bin/find", "--sym-args 0 4 10 --sym-files 2 12"},
		{"bin/gzip", "--sym-args 0 2 6 --sym-files 1 40 --sym-stdin 40"},
	}
}

// An arm is the default search, less one technique or one member of the strategy.
type arm struct {
	name       string
	strategy   string // what is left of auto, if a member is left out
	otherSeeds int
}

func arms() []arm {
	return []arm{
		{name: "nothing"},
		{name: "nothing, another seed", otherSeeds: 1},
		{name: "mutants"}, {name: "concrete runs"}, {name: "chopping"}, {name: "pruning"},
		{name: "sites", strategy: "contexts+lineages"},
		{name: "contexts", strategy: "sites+lineages"},
		{name: "lineages", strategy: "sites+contexts"},
	}
}

// makers keeps the option auto, which other parts go by, from all but the forward search.
func (a arm) makers() (makers []engine.Maker) {
	for _, t := range techniques.List() {
		switch {
		case t.Name == a.name:
		case t.Name == "forward" && a.strategy != "":
			makers = append(makers, func(s *engine.Search) (*engine.Part, error) {
				defer func(whole string) { s.Options.Strategy = whole }(s.Options.Strategy)
				s.Options.Strategy, s.Steering.Environment.WantsMutants = a.strategy, true
				return t.Join(s)
			})
		default:
			makers = append(makers, t.Join)
		}
	}
	return makers
}

// cover returns the blocks that the cases of one search cover.
func (a arm) cover(ctx context.Context, path, input string, work, seed uint64) (int, error) {
	program, err := guest.Load(guest.Config{Program: path, Words: strings.Fields(input), Input: syminput.Options{Env: world.DefaultEnv()}})
	if err != nil {
		return 0, err
	}
	out, err := os.MkdirTemp("", "ablation")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(out)
	search, err := engine.New(program, engine.Options{
		Strategy: "auto", Prune: techniques.PruneAuto, Jobs: 1, Work: work, Seed: seed, Native: engine.NativeOff, Out: out,
	}, a.makers())
	if err != nil {
		return 0, err
	}
	result, err := search.Run(ctx)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return 0, fmt.Errorf("%s without %s: %w", path, a.name, err)
	}
	return result.Summary.Blocks.Covered, nil
}
