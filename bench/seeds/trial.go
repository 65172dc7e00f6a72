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
	yield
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
	key := fmt.Appendf(nil, "%q %q %v", campaignScript, t.args, b.scaled(wholeTime))
	programs := []string{t.plain()}
	if t.arm.seeds {
		key = append(key, b.flags...)
		programs = append(programs, t.program, b.rig.Binexec)
	}
	for _, path := range programs {
		code, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		key = append(key, code...)
	}
	return fmt.Sprintf("%s-%s-%d-%s", t.name, t.arm.name, t.seed, rig.ShortHash(key)), nil
}

func (b *bench) resume(ctx context.Context, core rig.Core, t trial) (*result, error) {
	name, err := b.savedAs(t)
	if err != nil {
		return nil, err
	}
	return rig.Resume(b.journal, name, func() (*result, error) { return b.measure(ctx, core, t) })
}

func (b *bench) measure(ctx context.Context, core rig.Core, t trial) (*result, error) {
	c := campaign{corpus: [][]byte{[]byte(trivialSeed)}, cmplog: t.arm.cmplog, seed: t.seed, limit: b.scaled(wholeTime)}
	if t.arm.seeds {
		if err := b.sow(ctx, core, t, &c); err != nil {
			return nil, err
		}
	}
	y, err := c.run(ctx, core, t.subject)
	return &result{yield: y, Inputs: len(c.corpus), Fuzzing: c.limit}, err
}

// sow gives a campaign binexec's corpus and dictionary, and charges it the time that the whole command took.
func (b *bench) sow(ctx context.Context, core rig.Core, t trial, c *campaign) error {
	out := filepath.Join(b.rig.Dir, fmt.Sprint("out", core))
	defer os.RemoveAll(out)
	args := slices.Concat([]string{"--time", b.scaled(seedingTime).String(), "--seed", fmt.Sprint(t.seed)},
		strings.Fields(b.flags), []string{"--", t.program}, t.args)
	_, elapsed, err := b.rig.SearchInto(ctx, core, out, "seeds", args...)
	if err != nil {
		return err
	}
	if c.limit -= elapsed; c.limit <= 0 {
		return fmt.Errorf("binexec took %v, which leaves AFL++ no time", elapsed)
	}
	entries, err := os.ReadDir(filepath.Join(out, "corpus"))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(out, "corpus", entry.Name()))
		if err != nil {
			return err
		}
		c.corpus = append(c.corpus, data)
	}
	if c.dictionary, err = os.ReadFile(filepath.Join(out, "dictionary.txt")); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
