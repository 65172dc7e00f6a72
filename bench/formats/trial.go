package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/posixmodel/world"
)

// A trial is one search for a file of a format.
type trial struct {
	format
	seed  int
	limit time.Duration // of processor time

	judged, accepted int
	found            []byte
	used             time.Duration // until that was written
}

func (t *trial) run(ctx context.Context, r *rig.Rig, core rig.Core) error {
	out := filepath.Join(r.Dir, t.name)
	defer os.RemoveAll(out)
	running, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() {
		defer close(ended)
		const patience = 4 // by the clock
		args := append([]string{"--seed", fmt.Sprint(t.seed), "--time", fmt.Sprint(patience * t.limit), "--"}, t.command(t.options, "@@")...)
		_, _, err := r.SearchInto(running, core, out, "seeds", args...)
		ended <- err
	}()
	err := t.watch(ctx, core, filepath.Join(out, "corpus"), ended)
	stop()
	<-ended
	return err
}

// watch judges each file of the corpus, until one has content.
func (t *trial) watch(ctx context.Context, core rig.Core, corpus string, ended <-chan error) error {
	box, _, err := rig.Sandbox(t.program(), world.ViewOptions{})
	if err != nil {
		return err
	}
	defer box.Close()
	seen := map[string]bool{}
	for isOver := false; !isOver && t.used < t.limit; {
		select {
		case err := <-ended:
			if isOver = true; err != nil {
				return err
			}
		case <-time.After(100 * time.Millisecond):
		}
		files := rig.NewInputs(filepath.Join(corpus, "[^.]*"), seen)
		t.used = max(t.used, rig.UsedBelow(os.Getpid(), core))
		for _, data := range files {
			isAccepted, hasContent, err := t.judge(ctx, box, data)
			if err != nil {
				return err
			}
			if t.judged++; isAccepted {
				t.accepted++
			}
			if hasContent {
				t.found = data
				return nil
			}
		}
	}
	return nil
}

func (t *trial) row() []string {
	name, seconds, size := t.name+" "+t.options, "-", "-"
	if t.isHeldOut {
		name += " †"
	}
	if t.found != nil {
		seconds, size = fmt.Sprintf("%.1f", t.used.Seconds()), fmt.Sprint(len(t.found))
	}
	return []string{name, seconds, size, fmt.Sprint(t.judged), fmt.Sprint(t.accepted)}
}
