package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// trivialSeed is in the corpus of every campaign.
const trivialSeed = "hello\n"

// An arm is a way to spend a trial's time.
type arm struct {
	name, title   string
	seeds, cmplog bool
}

func parseArms(names string) ([]arm, error) {
	all := []arm{
		{name: "afl", title: "AFL++"},
		{name: "cmplog", title: "CmpLog", cmplog: true},
		{name: "seeds", title: "seeds, then AFL++", seeds: true},
		{name: "both", title: "seeds, then CmpLog", seeds: true, cmplog: true},
	}
	return rig.Pick("-arms", names, all, func(a arm) string { return a.name })
}

type trial struct {
	subject
	arm  arm
	seed int
}

func (t trial) String() string { return fmt.Sprintf("%s, %s, trial %d", t.name, t.arm.name, t.seed) }

type result struct {
	rig.Yield
	Inputs  int           // in the corpus that AFL++ started from
	Fuzzing time.Duration // by the clock
}

// A bench keeps each result in a file, so that it can resume.
type bench struct {
	options
	rig     *rig.Rig // nil unless an arm needs binexec
	journal rig.Journal
}

func newBench(o options, arms []arm) (*bench, error) {
	dir, err := rig.Cache("seeds", "results")
	b := &bench{options: o, journal: rig.Journal{Dir: dir, Again: o.again}}
	if err == nil && slices.ContainsFunc(arms, func(a arm) bool { return a.seeds }) {
		b.rig, err = rig.New(o.Built)
	}
	return b, err
}

func (b *bench) close() {
	if b.rig != nil {
		b.rig.Close()
	}
}

// savedAs names a result by all that it depends on, so those of AFL++ alone outlast a change to binexec.
func (b *bench) savedAs(t trial) (string, error) {
	settings, files := []any{b.campaign(t)}, []string{t.target.Plain}
	if t.arm.seeds {
		settings, files = append(settings, b.flags), append(files, t.program, b.rig.Binexec)
	}
	key, err := rig.Key(settings, files...)
	return fmt.Sprintf("%s-%s-%d-%s", t.name, t.arm.name, t.seed, key), err
}

func (b *bench) campaign(t trial) rig.Campaign {
	return rig.Campaign{Target: t.target, Corpus: [][]byte{[]byte(trivialSeed)}, UsesCmplog: t.arm.cmplog, Seed: t.seed, Limit: b.scaled(wholeTime)}
}

func (b *bench) resume(ctx context.Context, core rig.Core, t trial) (*result, error) {
	name, err := b.savedAs(t)
	if err != nil {
		return nil, err
	}
	return rig.Resume(b.journal, name, func() (*result, error) { return b.measure(ctx, core, t) })
}

func (b *bench) measure(ctx context.Context, core rig.Core, t trial) (*result, error) {
	c := b.campaign(t)
	if t.arm.seeds {
		if err := b.sow(ctx, core, t, &c); err != nil {
			return nil, err
		}
	}
	y, err := c.Run(ctx, core)
	return &result{Yield: y, Inputs: len(c.Corpus), Fuzzing: c.Limit}, err
}

// sow gives a campaign binexec's corpus and dictionary, and charges it the time that the whole command took.
func (b *bench) sow(ctx context.Context, core rig.Core, t trial, c *rig.Campaign) error {
	out := filepath.Join(b.rig.Dir, fmt.Sprint("out", core))
	defer os.RemoveAll(out)
	args := slices.Concat([]string{"--time", b.scaled(seedingTime).String(), "--seed", fmt.Sprint(t.seed)},
		strings.Fields(b.flags), []string{"--", t.program}, t.target.Args)
	_, elapsed, err := b.rig.SearchInto(ctx, core, out, "seeds", args...)
	if err != nil {
		return err
	}
	if c.Limit -= elapsed; c.Limit <= 0 {
		return fmt.Errorf("binexec took %v, which leaves AFL++ no time", elapsed)
	}
	seeds, _, err := rig.Seeds(out)
	if err != nil {
		return err
	}
	c.Corpus = append(c.Corpus, seeds...)
	if c.Dictionary, err = os.ReadFile(filepath.Join(out, "dictionary.txt")); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
