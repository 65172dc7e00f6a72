package main

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/techniques"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/corpus"
)

type checkFixFlags struct {
	*searchFlags
	program string
	slack   int
}

func newCheckFix() *cobra.Command {
	f := &checkFixFlags{searchFlags: newSearchFlags()}
	command := f.command(&cobra.Command{
		Use:   "checkfix [--program MENDED] [options] CASE",
		Short: "Search near a crashing case for an input on which a mended build still fails",
		Long: `Run a case on a mended build, and then search near it for any crash. Near inputs have the case's
arguments, standard input and files, with any bytes and up to --slack more of them.

The exit status is 1 if an input still crashes, and else 0. The text says whether all were tried.`,
		Example: `  binexec checkfix --program ./parser-new crash/cases/000001`,
	})
	command.Args, command.RunE = cobra.ExactArgs(1), f.punctual(f.check)
	command.Flags().SetInterspersed(true)
	command.Flags().StringVar(&f.program, "program", "", "the `MENDED` build (default the case's program, as it is now)")
	command.Flags().IntVar(&f.slack, "slack", 4, "let each part of the input be `N` bytes longer")
	for _, name := range []string{"stub", "keep", "stdin", "file", "env", "sym-env", "sym-file"} {
		if flag := command.Flags().Lookup(name); flag != nil {
			flag.Hidden = true
		}
	}
	return command
}

// crashingCase returns the one that a directory is or holds.
func crashingCase(name string) (*testcase.Case, error) {
	dirs, err := testcase.List(name)
	if err != nil {
		return nil, err
	}
	var crashing []*testcase.Case
	for _, dir := range dirs {
		c, err := testcase.Load(dir)
		if err != nil {
			return nil, err
		}
		if c.Result.Crashed() || len(dirs) == 1 {
			crashing = append(crashing, c)
		}
	}
	if len(crashing) != 1 {
		return nil, errors.New(name + " holds " + plural(len(crashing), "crashing case") + "; name the directory of one")
	}
	if why := crashing[0].NeedsHooks(); why != "" {
		return nil, errors.New(name + " cannot check a fix: " + why)
	}
	return crashing[0], nil
}

// shapeNear lets standard input end anywhere. A file cannot, so its size stays.
func (f *checkFixFlags) shapeNear(in world.Input) (*syminput.Shape, error) {
	free := syminput.Freedom{Arguments: true, Stdin: len(in.Stdin) > 0, StdinSize: len(in.Stdin) + f.slack, StdinMayEnd: true, Charset: f.charset}
	for _, argument := range in.Argv[1:] {
		free.ArgumentSize = max(free.ArgumentSize, len(argument)+f.slack)
	}
	for _, file := range in.Files {
		if file.Type() == syscall.S_IFREG {
			free.Files = append(free.Files, file.Path)
		}
	}
	return syminput.Around(in, free)
}

func (f *checkFixFlags) check(command *cobra.Command, args []string) error {
	if f.slack < 0 || f.slack > syminput.MaxSize {
		return errors.New("--slack: write a number of bytes, 0 or more")
	}
	f.in = args
	if err := f.settle(command); err != nil {
		return err
	}
	c, err := crashingCase(args[0])
	if err != nil {
		return err
	}
	view, err := f.world.view(c.Input.Env)
	if err != nil {
		return err
	}
	program, err := guest.Load(guest.Config{
		Program: cmp.Or(f.program, c.Program), Input: syminput.Options{Env: c.Input.Env}, Mounts: slices.Concat(c.Mounts, view.Mounts),
		Sysroot: cmp.Or(view.Sysroot, c.Sysroot), Entry: c.Entry, Counting: f.counting, Context: f.preparing,
	})
	if err != nil {
		return err
	}
	defer program.Close()
	shape, err := f.shapeNear(c.Input)
	if err != nil {
		return err
	}
	f.options.Targets, f.options.Given = []string{"crash"}, []corpus.Input{{Input: c.Input, Path: args[0]}}
	search, err := techniques.New(program.WithShape(shape.Capped()), f.options)
	if err != nil {
		return cmp.Or(program.Stopped(), err)
	}
	result, searchErr := watch(command.Context(), search.Run, func() string { return progressLine(search.Progress()) })
	err = f.present(program, result, func(out io.Writer) { f.printVerdict(out, program, c, result) })
	if err := errors.Join(searchErr, err); err != nil || len(result.Found) == 0 {
		return err
	}
	return exitError{status: statusNotFound}
}

func (f *checkFixFlags) printVerdict(out io.Writer, program *guest.Program, c *testcase.Case, r *engine.Result) {
	switch {
	case len(r.Found) > 0 && isCaseItself(r.Found[0].Case.Input, c):
		printFinding(out, "Not mended: the case itself still crashes", r.Found[0])
	case len(r.Found) > 0:
		printFinding(out, "The fix is not whole: an input near the case crashes", r.Found[0])
	case r.Summary.Verdict == engine.Unreachable:
		line(out, "The fix holds: no input crashes that has the case's parts, with any bytes, and up to %s more in an argument or a stream.", plural(f.slack, "byte"))
		printChecks(out, r)
	default:
		line(out, "The fix holds for the case, and on %s near it, but not all were tried. %s.", plural(r.Summary.Paths, "path"), whyStopped(r))
		printGaps(out, r.Summary.Gaps)
	}
	printTotals(out, program, r)
}

// isCaseItself disregards what the shape of near inputs settles, such as that a stream which may end is a pipe.
func isCaseItself(found world.Input, c *testcase.Case) bool {
	found.Streams, found.Failures = c.Input.Streams, c.Input.Failures
	return found.IsSame(c.Input)
}
