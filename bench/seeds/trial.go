package main

import (
	"context"
	"encoding/json"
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

func parseArms(names string) (arms []arm, err error) {
	all := []arm{
		{name: "afl", title: "AFL++"},
		{name: "cmplog", title: "CmpLog", cmplog: true},
		{name: "seeds", title: "seeds, then AFL++", seeds: true},
		{name: "both", title: "seeds, then CmpLog", seeds: true, cmplog: true},
	}
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(all, func(a arm) bool { return a.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no arm is named %q; there are afl, cmplog, seeds and both", name)
		}
		arms = append(arms, all[i])
	}
	return arms, nil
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
	rig *rig.Rig // nil unless an arm needs binexec
	dir string
}

func newBench(o options, arms []arm) (*bench, error) {
	cache, err := rig.Cache()
	if err != nil {
		return nil, err
	}
	b := &bench{options: o, dir: filepath.Join(cache, "seeds", "results")}
	if err := os.MkdirAll(b.dir, 0o755); err != nil {
		return nil, err
	}
	switch {
	case !slices.ContainsFunc(arms, func(a arm) bool { return a.seeds }):
	case o.binexec != "":
		b.rig, err = rig.From(o.binexec)
	default:
		b.rig, err = rig.New()
	}
	return b, err
}

func (b *bench) close() {
	if b.rig != nil {
		b.rig.Close()
	}
}

// savedAt names a result by all that it depends on, so those of AFL++ alone outlast a change to binexec.
func (b *bench) savedAt(t trial) (string, error) {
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
	return filepath.Join(b.dir, fmt.Sprintf("%s-%s-%d-%s.json", t.name, t.arm.name, t.seed, rig.ShortHash(key))), nil
}

func (b *bench) resume(ctx context.Context, core rig.Core, t trial) (*result, error) {
	path, err := b.savedAt(t)
	if err != nil {
		return nil, err
	}
	r := new(result)
	if data, err := os.ReadFile(path); !b.again && err == nil && json.Unmarshal(data, r) == nil {
		return r, nil
	}
	if r, err = b.measure(ctx, core, t); err != nil {
		return nil, err
	}
	data, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	return r, os.WriteFile(path, data, 0o644)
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
