package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/binexec/binexec/bench/internal/rig"
)

const releaseInput = "--sym-args 0 3 8 --sym-stdin 16 --sym-files 2 16"

type result struct {
	Lines        rig.Lines
	Edges, Cases int
}

func (r *result) String() string {
	if r.Lines.Total == 0 {
		return fmt.Sprint(r.Edges, " edges")
	}
	return fmt.Sprintf("%.1f%% of lines and %d edges, by %d cases", r.Lines.Percent(), r.Edges, r.Cases)
}

type tool = rig.Entrant[*program, result]

func (b *bench) tools() []tool {
	return []tool{
		b.covering(ours, func() (string, error) { return b.Rig.Binexec, nil }, b.Options, ""),
		b.covering(release, sync.OnceValues(rig.BuildRelease), "", releaseInput),
		{
			Name: afl,
			Key:  func(p *program) (string, error) { return b.campaign(p).Key() },
			Measure: func(ctx context.Context, core rig.Core, p *program) (*result, error) {
				yield, err := b.campaign(p).Run(ctx, core)
				return &result{Edges: yield.Edges}, err
			},
		},
	}
}

// campaign starts from inputs in the format of build/split.c.
func (b *bench) campaign(p *program) rig.Campaign {
	return rig.Campaign{
		Target: rig.Target{Plain: p.instrumented(), Env: []string{"SPLIT_IN=/tmp/run"}},
		Corpus: [][]byte{[]byte("\x00hello\n"), []byte("A\x00\x00hello\n"), []byte("A\x00B\x00\x00hello\n"), []byte("-a\x00A\x00B\x00\x00hello\n")},
		Seed:   1, Limit: b.Limit,
	}
}

func (b *bench) covering(name string, binexec func() (string, error), options, input string) tool {
	args := func(p *program) []string {
		return slices.Concat([]string{"--time", b.Limit.String()}, strings.Fields(options), []string{"--", p.path}, strings.Fields(input))
	}
	return tool{
		Name: name,
		Key: func(p *program) (string, error) {
			built, err := binexec()
			if err != nil {
				return "", err
			}
			return rig.Key(args(p), built, p.path, p.instrumented())
		},
		Measure: func(ctx context.Context, core rig.Core, p *program) (_ *result, err error) {
			searcher := *b.Rig
			if searcher.Binexec, err = binexec(); err != nil {
				return nil, err
			}
			out := filepath.Join(searcher.Dir, fmt.Sprint("cases", core))
			defer os.RemoveAll(out)
			if _, _, err := searcher.SearchInto(ctx, core, out, "cover", args(p)...); err != nil {
				return nil, err
			}
			return p.measure(ctx, out)
		},
	}
}
