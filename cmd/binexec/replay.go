package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/binexec/binexec/internal/casestore"
	"github.com/binexec/binexec/internal/entry"
	"github.com/binexec/binexec/internal/ktest"
	"github.com/binexec/binexec/internal/sandbox"
	"github.com/binexec/binexec/internal/world"
)

type replayer struct {
	program  string
	entry    string
	writable []string
	trusted  []string
	native   *choiceValue
	timeout  time.Duration

	box    *sandbox.Sandbox
	boxKey string // the program and view that box was made for
	driven entry.Copy
}

func newReplay() *cobra.Command {
	r := &replayer{native: newChoice("on", "auto", "on", "unsafe"), timeout: sandbox.DefaultTimeout}
	command := &cobra.Command{
		Use:   "replay [--program OTHER] CASE_OR_OUT...",
		Short: "Run cases on the real CPU, in the sandbox, and show what differs",
		Long: "Run cases on the real CPU, in the sandbox, and show what differs from the record.\n" +
			"The exit status is 0 if every case ends as recorded, and 1 if not.\n" +
			"KLEE's .ktest files record no outcome, so for them it says how each run ends.",
		Example: "  # Check that a search's cases still end as recorded\n  binexec replay binexec-out-0\n" +
			"  # Run one case on another build\n  binexec replay --program ./cut-new binexec-out-0/cases/000007\n" +
			"  # Measure line coverage with a gcov build\n  binexec replay --program build/cut --writable build binexec-out-0",
		DisableFlagsInUseLine: true,
		RunE:                  func(command *cobra.Command, args []string) error { return r.replayAll(command.Context(), args) },
	}
	flags := command.Flags()
	flags.StringVar(&r.program, "program", "", "run `OTHER` in place of the recorded program; argv[0] stays")
	flags.StringArrayVar(&r.writable, "writable", nil, "let the program write to the host's `DIR`, as a gcov build must")
	flags.StringArrayVar(&r.trusted, "trust", nil, "let cases mount the host's `DIR`, though it holds sockets or FIFOs")
	registerEntry(command, &r.entry)
	flags.Var(r.native, "native", "unsafe runs with no sandbox")
	flags.Var((*durationValue)(&r.timeout), "timeout", "stop a case after this long")
	return command
}

func (r *replayer) replayAll(ctx context.Context, args []string) (err error) {
	if len(args) == 0 {
		return errors.New("no case given; name a case's directory or an output directory")
	}
	for i, dir := range r.writable {
		if r.writable[i], err = filepath.Abs(dir); err != nil {
			return err
		}
	}
	var dirs, tests []string
	for _, arg := range args {
		listed, err := casestore.List(arg)
		if found := ktest.List(arg); err != nil && len(found) > 0 {
			tests = append(tests, found...)
		} else if err != nil {
			return err
		}
		dirs = append(dirs, listed...)
	}
	defer r.closeSandbox()
	unreadable, err := r.replayKTests(ctx, tests)
	if err != nil || len(tests) > 0 && len(dirs) == 0 {
		return errors.Join(append(unreadable, err)...)
	}
	var replayed, differing int
	for _, dir := range dirs {
		c, err := casestore.Load(dir)
		if err != nil {
			unreadable = append(unreadable, err)
			continue
		}
		if c.Stubbed {
			line(os.Stdout, "%s: passed over, since it was found with --stub", dir)
			continue
		}
		differences, err := r.replay(ctx, c)
		if err != nil {
			return fmt.Errorf("case %s: %w", dir, err)
		}
		if replayed++; len(differences) > 0 {
			differing++
		}
		for _, difference := range differences {
			line(os.Stdout, "%s: %s", dir, difference)
		}
	}
	line(os.Stdout, "%s replayed: %d as recorded, %d otherwise", plural(replayed, "case"), replayed-differing, differing)
	if len(unreadable) == 0 && differing > 0 {
		return exitError{status: statusNotFound}
	}
	return errors.Join(unreadable...)
}

func (r *replayer) replay(ctx context.Context, c *casestore.Case) ([]string, error) {
	if r.program != "" {
		// Another program has other addresses.
		c.Program, c.Watch, c.Result.Reached, c.HasLegacyView = r.program, nil, nil, false
	}
	c.Entry = cmp.Or(r.entry, c.Entry)
	if err := r.openSandbox(c); err != nil {
		return nil, err
	}
	opts := sandbox.Options{Watch: c.Watch, Writable: r.writable, Timeout: r.timeout}
	if c.Result.Outcome.Kind == world.TimedOut || c.Result.Waited >= opts.Timeout {
		opts.Timeout = min(opts.Timeout, sandbox.TimeoutFor(c.Result))
	}
	result, err := r.box.Run(ctx, c.Input, opts)
	return world.Differences(c.Result, result), err
}

func (r *replayer) openSandbox(c *casestore.Case) error {
	opts := c.ViewOptions()
	key := fmt.Sprintf("%q %q %#v", c.Program, c.Entry, opts)
	if key == r.boxKey {
		return nil
	}
	r.closeSandbox()
	view, err := r.view(c, opts)
	if err != nil && r.program == "" {
		return fmt.Errorf("%w; if the program has moved, name it with --program", err)
	} else if err != nil {
		return err
	}
	if err := view.CheckInert(c.Mounts, r.trusted); err != nil {
		return err
	}
	open := sandbox.New
	if r.native.chosen == "unsafe" {
		open = sandbox.NewUnsafe
	}
	if r.box, err = open(view); err == nil {
		r.boxKey = key
	}
	return err
}

func (r *replayer) view(c *casestore.Case, opts world.ViewOptions) (_ *world.View, err error) {
	if r.driven, err = entry.Make(c.Program, c.Entry); err != nil {
		return nil, err
	}
	opts.Image = r.driven.Path
	return world.NewView(c.Program, opts)
}

func (r *replayer) closeSandbox() {
	if r.box != nil {
		r.box.Close()
	}
	r.driven.Remove()
	r.box, r.boxKey, r.driven = nil, "", entry.Copy{}
}
