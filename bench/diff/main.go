package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/search/testcase"
)

type bench struct {
	rig.Flags
	parts, tools string
	limit        time.Duration
	seed         int
	again        bool

	*rig.Rig
	cores   []rig.Core
	journal rig.Journal
}

type part struct {
	name string
	run  func(context.Context) error
}

func main() {
	var b bench
	b.Register()
	flag.StringVar(&b.parts, "part", "news,deep", "some of news, deep and examples, with commas between the `names`")
	flag.StringVar(&b.tools, "tools", "all", "all, tuning, or `names` with commas between them")
	flag.DurationVar(&b.limit, "time", 25*time.Second, "the `time` for a tool; a deep change gets a fifth of it")
	flag.IntVar(&b.seed, "seed", 1, "the `number` for binexec's --seed")
	flag.BoolVar(&b.again, "again", false, "measure afresh what an earlier run has saved")
	rig.Main("diff", b.run)
}

func (b *bench) run(ctx context.Context) (err error) {
	known := []part{{"news", b.news}, {"deep", b.deep}, {"examples", b.examples}}
	parts, partsErr := rig.Pick("-part", b.parts, known, func(p part) string { return p.name })
	if b.cores, err = b.Cores(); err != nil || partsErr != nil {
		return errors.Join(err, partsErr)
	}
	if b.Rig, err = rig.New(b.Built); err != nil {
		return err
	}
	defer b.Close()
	if b.journal, err = b.Journal("diff", b.again); err != nil {
		return err
	}
	for _, p := range parts {
		err = errors.Join(err, p.run(ctx))
	}
	return err
}

// A find is a difference with its case.
type find struct {
	Difference testcase.Difference
	Case       *testcase.Case
}

// compare runs binexec diff. The words start with the new build.
func (b *bench) compare(ctx context.Context, core rig.Core, limit time.Duration, old string, words []string, options ...string) (finds []find, err error) {
	out := filepath.Join(b.Dir, fmt.Sprint("out", core))
	defer os.RemoveAll(out)
	args := slices.Concat(options, []string{"--seed", fmt.Sprint(b.seed), "--time", limit.String(), "--against", old, "--"}, words)
	summary, _, err := b.SearchInto(ctx, core, out, "diff", args...)
	for _, d := range summary.Differences {
		c, loadErr := testcase.Load(filepath.Join(out, "cases", d.Case))
		finds, err = append(finds, find{d, c}), errors.Join(err, loadErr)
	}
	return finds, err
}
