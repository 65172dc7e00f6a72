package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/search/replay"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/ktest"
)

type replayFlags struct {
	options       replay.Options
	native, model *choiceValue
	failOn        *choicesValue
	json          bool
	junit         string
}

func newReplay() *cobra.Command {
	f := &replayFlags{
		options: replay.Options{Timeout: sandbox.DefaultTimeout},
		native:  newChoice("on", "auto", "on", "unsafe"), model: newChoice("on", "on", "off"), failOn: newChoices("crash", "hang"),
	}
	command := &cobra.Command{
		Use:   "replay [--program OTHER] CASE_OR_OUT...",
		Short: "Run cases on the real CPU, in the sandbox, and show what differs",
		Long: "Run cases on the real CPU, in the sandbox, and show what differs from the record.\n" +
			"Each also runs in the model, so a memory error that has come or gone is a difference.\n" +
			"The exit status is 0 if every case ends as recorded, and 1 if not.\n" +
			"KLEE's .ktest files record no outcome, so for them it says how each run ends.",
		Example: "  # Check that a search's cases still end as recorded\n  binexec replay binexec-out-0\n" +
			"  # Test a fix, then record what the mended program does\n  binexec replay --fail-on crash --update binexec-out-0\n" +
			"  # Run one case on another build\n  binexec replay --program ./cut-new binexec-out-0/cases/000007\n" +
			"  # Measure line coverage with a gcov build\n  binexec replay --program build/cut --writable build binexec-out-0",
		DisableFlagsInUseLine: true,
		RunE:                  f.replay,
	}
	flags, o := command.Flags(), &f.options
	flags.StringVar(&o.Program, "program", "", "run `OTHER` in place of the recorded program; argv[0] stays")
	flags.Var(f.failOn, "fail-on", "exit with 1 if a case has such a finding and else with 0, whatever was recorded")
	flags.BoolVar(&o.Update, "update", false, "record the new outcomes of the cases that differ")
	flags.BoolVar(&f.json, "json", false, "print the results as JSON instead of the text")
	flags.StringVar(&f.junit, "junit", "", "also write the results to `FILE`, as JUnit's XML")
	flags.StringArrayVar(&o.Writable, "writable", nil, "let the program write to the host's `DIR`, as a gcov build must")
	flags.StringArrayVar(&o.Trusted, "trust", nil, "let cases mount the host's `DIR`, though it holds sockets or FIFOs")
	registerEntry(command, &o.Entry)
	flags.Var(f.native, "native", "unsafe runs with no sandbox")
	flags.Var(f.model, "model", "off runs cases on the real CPU only, which is faster but shows no memory error")
	flags.Var((*durationValue)(&o.Timeout), "timeout", "stop a case after this long")
	return command
}

func (f *replayFlags) settle() (err error) {
	o := &f.options
	o.Unsafe, o.NoModel = f.native.chosen == "unsafe", f.model.chosen == "off"
	o.FailOnCrash, o.FailOnHang = f.failOn.has("crash"), f.failOn.has("hang")
	o.Note = func(format string, args ...any) { line(os.Stderr, "note: "+format, args...) }
	for i, dir := range o.Writable {
		if o.Writable[i], err = filepath.Abs(dir); err != nil {
			return err
		}
	}
	return nil
}

func (f *replayFlags) replay(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("no case given; name a case's directory or an output directory")
	}
	if err := f.settle(); err != nil {
		return err
	}
	report := &replayReport{out: os.Stdout, options: &f.options}
	if f.json {
		report.out = io.Discard
	}
	ctx, release := untilStopped(command.Context())
	defer release()
	f.replayAll(ctx, args, report)
	report.printTotals()
	err := errors.Join(report.troubles(), f.export(report.results, testcase.AccessOfCopies(args)))
	if err == nil && report.results.Failed() > 0 {
		return exitError{status: statusNotFound}
	}
	return err
}

// listCases returns the directories of cases and the files of KLEE's that the arguments name.
func listCases(args []string, report *replayReport) (dirs, tests []string) {
	for _, arg := range args {
		listed, err := testcase.List(arg)
		if found := ktest.List(arg); err != nil && len(found) > 0 {
			tests = append(tests, found...)
		} else if err != nil {
			report.addTrouble(arg, err)
			return nil, nil
		} else if len(listed) == 0 {
			report.addTrouble(arg, fmt.Errorf("%s holds no cases, so it tests nothing", arg))
		}
		dirs = append(dirs, listed...)
	}
	return dirs, tests
}

// replayAll goes on after a case that cannot be read, but not after one whose program cannot be run.
func (f *replayFlags) replayAll(ctx context.Context, args []string, report *replayReport) {
	dirs, tests := listCases(args, report)
	report.showsOutput = len(tests) == 1
	replayer := replay.New(f.options)
	defer replayer.Close()
	for i, name := range slices.Concat(tests, dirs) {
		load, run, title := testcase.Load, replayer.Case, "case "+name
		if i < len(tests) {
			load, run, title = f.loadKTest, replayer.Input, name
		}
		c, err := load(name)
		if err != nil {
			report.addTrouble(name, err)
			continue
		}
		result, err := run(ctx, name, c)
		if ctx.Err() != nil && err != nil {
			err = errors.New("interrupted")
		}
		if err != nil {
			report.addTrouble(name, fmt.Errorf("%s: %w", title, err))
			return
		}
		report.add(result)
	}
	if f.options.SeeksFindings() && len(report.results) == report.results.Count(replay.Skipped) {
		report.addTrouble(args[0], errors.New("no case can be run, so nothing was tested"))
	}
}

func (f *replayFlags) export(results replay.Results, access testcase.Access) (err error) {
	if f.json {
		_, err = os.Stdout.Write(results.JSON())
	}
	if f.junit != "" {
		_ = os.MkdirAll(filepath.Dir(f.junit), 0o777) // the next call reports a failure
		if info, err := os.Stat(f.junit); err == nil && info.Mode().IsRegular() && access == testcase.Private {
			_ = os.Chmod(f.junit, access.File()) // it may be another user's
		}
		if err := os.WriteFile(f.junit, results.JUnit(), access.File()); err != nil {
			return fmt.Errorf("--junit: %w", err)
		}
	}
	return err
}
