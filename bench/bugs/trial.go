package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A trial is one tool's search for one bug.
type trial struct {
	target
	tool           tool
	seed           int
	limit          time.Duration // of processor time
	binexec, flags string
}

type result struct {
	IsFound      bool
	CPU, Elapsed time.Duration // until the input was in a file
	Others       int           // reports that came before it
}

// patience bounds the time by the clock.
func (t trial) patience() time.Duration { return 4 * t.limit }

// resume names a result by all that it depends on, so those of the peers outlast a change to binexec.
func (t trial) resume(ctx context.Context, core rig.Core, journal rig.Journal) (*result, error) {
	key := fmt.Append(nil, t.dir, t.tool, t.limit)
	if !t.tool.isPeer() {
		key = append(key, t.flags...)
	}
	name := fmt.Sprintf("%s-%s-%d-%s", t.name, t.tool.name, t.seed, rig.ShortHash(key))
	return rig.Resume(journal, name, func() (*result, error) { return t.measure(ctx, core) })
}

func (t trial) measure(ctx context.Context, core rig.Core) (*result, error) {
	dir, err := os.MkdirTemp("", "binexec-bugs")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	// The sandbox's user must get to out, and write there.
	out := filepath.Join(dir, "out")
	if err := rig.Command("install", "-d", "-m", "777", dir, out); err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() {
		defer close(ended)
		if t.tool.isPeer() {
			ended <- t.runPeer(running, core, out)
		} else {
			ended <- t.runBinexec(running, core, dir, out)
		}
	}()
	r, err := t.watch(ctx, core, out, ended)
	stop()
	<-ended
	return r, err
}

// watch judges each input that the tool reports, until one shows the bug.
func (t trial) watch(ctx context.Context, core rig.Core, out string, ended <-chan error) (*result, error) {
	var r result
	began, judged := time.Now(), map[string]bool{}
	for isOver := false; !isOver; {
		select {
		case err := <-ended:
			if isOver = true; err != nil {
				return nil, err
			}
		case <-time.After(2*time.Millisecond + r.Elapsed/100):
		}
		inputs := rig.NewInputs(filepath.Join(out, t.tool.findings), judged)
		r.CPU, r.Elapsed = max(r.CPU, rig.UsedBelow(os.Getpid(), core)), time.Since(began)
		for _, input := range inputs {
			report, err := t.sanitize(ctx, core, input)
			if r.IsFound = t.isIn(report); r.IsFound || err != nil {
				return &r, err
			}
			r.Others++
		}
		isOver = isOver || r.CPU >= t.limit || r.Elapsed >= t.patience()
	}
	return &r, ctx.Err()
}
