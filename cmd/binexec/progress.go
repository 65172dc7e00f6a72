package main

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/binexec/binexec/search/engine"
)

const eraseLine = "\r\x1b[K"

func showsProgress(out *os.File) bool {
	return term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb"
}

// watch shows a search's progress while it runs. A repeated signal, as timeout sends, does not cost the summary.
func watch[R any](ctx context.Context, run func(context.Context) (R, error), progress func() string) (R, error) {
	ctx, stop := untilStopped(ctx)
	defer stop()
	defer showProgress(os.Stderr, progress)()
	return run(ctx)
}

// showProgress keeps one line current, if out is a terminal, until the returned function is called.
func showProgress(out *os.File, progress func() string) (end func()) {
	if !showsProgress(out) {
		return func() {}
	}
	done := make(chan struct{})
	var group sync.WaitGroup
	group.Go(func() {
		ticker := time.NewTicker(200 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				fmt.Fprint(out, eraseLine)
				return
			case <-ticker.C:
			}
			line := progress()
			// A line that wraps could not be erased.
			if width, _, err := term.GetSize(int(out.Fd())); err == nil && width > 0 {
				line = line[:min(len(line), width-1)]
			}
			fmt.Fprint(out, eraseLine, line)
		}
	})
	return func() {
		close(done)
		group.Wait()
	}
}

func progressLine(p engine.Progress) string {
	if len(p.Working) > 0 {
		p.Covered, p.Blocks = p.Working.Blocks()
	}
	text := fmt.Sprintf("%.0fs  paths %d  waiting %d  blocks %d/%d  cases %d  solver %.0f%%",
		p.Elapsed.Seconds(), p.Paths, p.Waiting, p.Covered, p.Blocks, p.Cases, 100*p.SolverShare)
	if text += runsText(p); p.Distance >= 0 {
		text += fmt.Sprintf("  distance %d", p.Distance)
	}
	return text
}

func runsText(p engine.Progress) string {
	if p.RunsPerSecond == 0 {
		return ""
	}
	return fmt.Sprintf("  runs %.0f/s", p.RunsPerSecond)
}
