package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/search/replay"
	"github.com/binexec/binexec/search/testcase"
)

// A score is that of one suite.
type score struct {
	Cases, Caught int
	Missed        []string
}

// measure makes a suite with the rig's binexec, and tries it on each change.
func measure(ctx context.Context, r *rig.Rig, core rig.Core, b builds, limit time.Duration) (s score, err error) {
	name := filepath.Base(b.Unchanged)
	out := filepath.Join(r.Dir, name)
	defer os.RemoveAll(out)
	args := append([]string{"cover", "-j1", "-o", out, "--time", limit.String(), "--", b.Unchanged}, strings.Fields(rig.KLEEInput(name))...)
	used, err := rig.Measure(ctx, []rig.Core{core}, r.Binexec, args...)
	if err != nil {
		return s, err
	}
	log.Printf("%s: the search had %.1f s of its core", name, used.CPU.Seconds())
	cases, err := rig.Cases(out)
	if err != nil {
		return s, fmt.Errorf("%w\n%s", err, rig.Tail(used.Stderr))
	}
	s.Cases = len(cases)
	if cases, err = reliable(ctx, cases, b.Unchanged); err != nil {
		return s, err
	}
	for _, changed := range b.Changed {
		switch isCaught, err := catches(ctx, cases, changed.Path); {
		case err != nil:
			return s, err
		case isCaught:
			s.Caught++
		default:
			s.Missed = append(s.Missed, changed.Change)
		}
	}
	return s, nil
}

// A run that takes longer than timeout differs. The cases that count are far from that.
const timeout, slowest = 2 * time.Second, timeout / 20

func newReplayer(program string) *replay.Replayer {
	return replay.New(replay.Options{Program: program, NoModel: true, Timeout: timeout, Note: log.Printf})
}

// reliable returns the cases that replay quickly on the program that they were made for.
func reliable(ctx context.Context, cases []*testcase.Case, program string) (kept []*testcase.Case, err error) {
	replayer := newReplayer(program)
	defer replayer.Close()
	for _, c := range slices.DeleteFunc(cases, func(c *testcase.Case) bool { return c.Native != testcase.Confirmed }) {
		result, err := replayer.Case(ctx, "", c)
		if err != nil {
			return nil, err
		}
		if result.Status == replay.AsRecorded && result.Seconds < slowest.Seconds() {
			kept = append(kept, c)
		}
	}
	return kept, nil
}

func catches(ctx context.Context, cases []*testcase.Case, program string) (bool, error) {
	replayer := newReplayer(program)
	defer replayer.Close()
	for _, c := range cases {
		result, err := replayer.Case(ctx, "", c)
		if err != nil {
			return false, fmt.Errorf("replaying %q on %s: %w", c.Input.Argv, program, err)
		}
		if result.Status == replay.Differs {
			return true, nil
		}
	}
	return false, nil
}
