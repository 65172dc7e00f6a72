package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
)

// preparationGrace is how long loading and static analysis may outlast the time limit or an
// interrupt. It is enough for a small program, whose summary is then complete.
const preparationGrace = 300 * time.Millisecond

type runner = func(*cobra.Command, []string) error

// punctual makes --time and interrupts hold while run loads and analyses the program, which for a large one takes seconds.
func (f *searchFlags) punctual(run runner) runner {
	return func(command *cobra.Command, args []string) error {
		began := time.Now()
		ctx, release := untilStopped(command.Context())
		defer release()
		command.SetContext(ctx)
		// A closed pipe must not kill a search. Native runs would inherit signal.Ignore.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

		preparing, abandon := context.WithCancel(context.Background())
		defer abandon()
		f.preparing = preparing
		context.AfterFunc(ctx, func() {
			release() // so that a second signal ends what cannot be stopped, such as a read from a pipe
			time.AfterFunc(preparationGrace, abandon)
		})
		isEndless := command.Flags().Changed("afl") && !command.Flags().Changed("time")
		if f.options.Time > 0 && !isEndless {
			defer time.AfterFunc(f.options.Time+preparationGrace, abandon).Stop()
		}

		if err := run(command, args); !errors.Is(err, guest.ErrStopped) {
			return err
		}
		if err := f.reportUnbegun(time.Since(began), ctx.Err() != nil); err != nil {
			return err
		}
		if command.Name() == "reach" || command.Name() == "repro" {
			return exitError{status: statusNotFound}
		}
		return nil
	}
}

// reportUnbegun gives the summary of a search that was stopped before its first step.
func (f *searchFlags) reportUnbegun(elapsed time.Duration, interrupted bool) error {
	summary := testcase.Summary{
		Verdict: engine.Unknown, Seconds: elapsed.Seconds(), Interrupted: interrupted,
		Gaps: []testcase.Gap{{Reason: guest.ErrStopped.Error(), Place: "start-up", Count: 1}},
	}
	summary.SetCommand(f.options.Command)
	// The results of an earlier run stay as they are.
	if !f.options.Resume {
		out, err := testcase.Create(f.options.Out)
		if err != nil {
			return err
		}
		if err := out.WriteSummary(&summary); err != nil {
			return err
		}
	}
	switch {
	case f.json:
		_, err := os.Stdout.Write(summary.JSON())
		return unlessClosed(err)
	case interrupted:
		line(os.Stdout, "Interrupted after %.1f s, before the program was loaded and analysed. No path was explored.", summary.Seconds)
	default:
		line(os.Stdout, "The time ran out after %.1f s, before the program was loaded and analysed. No path was explored; raise --time.", summary.Seconds)
	}
	return nil
}
