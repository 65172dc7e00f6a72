package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/strategy"
	"github.com/binexec/binexec/search/techniques"
	"github.com/binexec/binexec/search/testcase"
)

const inputHelp = `After PROGRAM, these words stand for symbolic input, among the concrete arguments:
  --sym-arg N            one argument of 0 to N bytes
  --sym-args MIN MAX N   MIN to MAX such arguments
  --sym-files NUM N      files A, B, ... of N bytes in the working directory
  --sym-stdin N          N bytes on standard input; "unbounded" for a stream that may end at any read
  --sym-socket N         a peer sends N bytes to the first socket that listens or connects, and hangs up
  --sym-stdout           standard output may be a file, a pipe or a terminal
  --max-fail N           up to N system calls of a path may fail
In place of N, --sym-arg, --sym-stdin and --sym-socket take a template in which ? is a
symbolic byte, such as 'flag{????}'. A second -- ends these words.`

// searchFlags are the options that the searching commands share.
type searchFlags struct {
	world                    worldFlags
	skip                     skipFlags
	nats                     natsFlags
	solver                   solverFlag
	options                  engine.Options
	counting                 guest.Counting
	charset, entry           string
	call                     string
	script                   string
	hasSymbolicHooks         bool
	in, dictionaries         []string
	input                    *choiceValue
	json, ktest, workersOnly bool
	keep, native             *choiceValue
	prune, merge             *choiceValue
	failOn                   *choicesValue
	preparing                context.Context // see punctual
}

const defaultMemory = 4 << 30

func newSearchFlags() *searchFlags {
	return &searchFlags{
		options: engine.Options{Began: time.Now(), Time: time.Minute, Memory: defaultMemory},
		solver:  newSolverFlag(),
		skip:    newSkipFlags(),
		input:   newChoice("infer", "infer", "none"),
		keep:    newChoice("new", "new", "all"),
		native:  newChoice("auto", "auto", "on", "off", "unsafe"),
		prune:   newChoice("auto", "auto", "on", "off"),
		merge:   newChoice("auto", "auto", "on", "off"),
		failOn:  newChoices("crash", "hang"),
	}
}

func (f *searchFlags) command(command *cobra.Command) *cobra.Command {
	command.Args, command.RunE, command.DisableFlagsInUseLine = needsSearchedProgram, f.punctual(f.search), true
	flags, o := command.Flags(), &f.options
	flags.SetInterspersed(false)
	f.world.register(flags)
	f.world.registerSymbolic(flags)
	flags.StringVar(&f.charset, "charset", "", "limit symbolic bytes to a `SET`: printable, or a class such as [a-z0-9]")
	flags.StringArrayVar(&f.dictionaries, "dictionary", nil, "try the tokens of this `FILE`, in the syntax of AFL++; repeats")
	flags.StringArrayVar(&o.Avoid, "avoid", nil, "end paths that get to `TARGET`")
	flags.StringArrayVar(&f.counting.Only, "only", nil, "count coverage only in this `MODULE`, the program or a library; repeats")
	flags.StringArrayVar(&f.counting.Ignore, "ignore", nil, "count no coverage in this `MODULE`; repeats")
	flags.Var((*addressValue)(&o.Base), "base", "where your disassembler put the program")
	flags.StringArrayVar(&o.Stubs, "stub", nil, "return at once from a function, as `FUNCTION=VALUE`; cases are then not run natively")
	flags.StringVar(&o.Strategy, "strategy", "auto", "the search `ORDER`: "+strings.Join(strategy.Names(), ", ")+"; A+B takes turns")
	flags.Var(f.prune, "prune", "drop states that can reach nothing new; auto only by a proof, on also if no write leaves its object")
	flags.Var(f.merge, "merge", "join paths that part on one input byte and meet again; auto only where that pays")
	f.skip.register(flags)
	flags.Var((*durationValue)(&o.Time), "time", "stop after this long")
	flags.Var((*sizeValue)(&o.Memory), "memory", "use this much memory at most")
	flags.VarP((*jobsValue)(&o.Jobs), "jobs", "j", "search on `N` cores (default all)")
	flags.Uint64Var(&o.Seed, "seed", 1, "the `NUMBER` that random choices follow from")
	flags.StringVarP(&o.Out, "out", "o", "", "write results to `DIR` (default binexec-out-N)")
	flags.BoolVar(&o.Resume, "resume", false, "go on from what --out holds, with the same program and input")
	flags.Var(f.keep, "keep", "keep the cases that add coverage or crash anew, or one for each path")
	flags.Var(f.native, "native", "confirm cases on the real CPU; unsafe does so with no sandbox")
	flags.BoolVar(&f.json, "json", false, "print summary.json instead of the text")
	f.solver.register(flags)
	f.nats.register(flags, "share the search with the workers on the NATS server at `URL`")
	flags.BoolVar(&f.workersOnly, "workers-only", false, "with --nats, leave all of the search to the workers")
	return command
}

func (f *searchFlags) inputAndView() (input syminput.Options, view world.ViewOptions, err error) {
	if input, err = f.world.input(f.charset); err == nil {
		view, err = f.world.view(input.Env)
	}
	return input, view, err
}

func (f *searchFlags) load(args []string) (*guest.Program, error) {
	input, view, err := f.inputAndView()
	if err != nil {
		return nil, err
	}
	program, err := guest.Load(guest.Config{
		Program: args[0], Words: args[1:], Input: input, Mounts: view.Mounts, Sysroot: view.Sysroot, Entry: f.entry, Counting: f.counting, Context: f.preparing,
	})
	if err == nil {
		spareMemory(program)
	}
	return program, err
}

// settle checks and completes the options, before anything is loaded.
func (f *searchFlags) settle(command *cobra.Command) error {
	if err := cmp.Or(f.nats.check(command.Flags()), f.solver.settle(command), f.readDictionaries(), f.readScript()); err != nil {
		return err
	}
	f.options.Solver, f.options.Command = f.solver.chosen, recordedCommand(command)
	f.options.KeepAll, f.options.Native = f.keep.chosen == "all", engine.NativeMode(f.native.chosen)
	f.options.Prune, f.options.Merge = f.prune.chosen, f.merge.chosen
	if f.options.Prune == techniques.PruneAuto && f.failOn.has("hang") {
		f.options.Prune = techniques.PruneOff // a state that can cover nothing new may still hang
	}
	f.options.Access = testcase.AccessOfCopies(f.in)
	f.skip.apply(&f.options)
	tuneCollector(f.options.Memory)
	return nil
}

func (f *searchFlags) search(command *cobra.Command, args []string) error {
	if err := f.settle(command); err != nil {
		return err
	}
	loaded, err := f.settleCall(command, args)
	if err != nil {
		return err
	}
	program, err := f.load(loaded)
	if err != nil {
		return err
	}
	defer program.Close()
	if err := f.settleInput(os.Stderr, command, args, program); err != nil {
		return err
	}
	endCampaign, err := f.startCampaign(command, program)
	if err != nil {
		return err
	}
	defer endCampaign()
	search, err := techniques.New(program, f.options)
	if err != nil {
		return cmp.Or(program.Stopped(), err)
	}
	echoTargets(os.Stderr, search.Targets())
	program = search.Program // hooks may have added to its input

	result, searchErr := watch(command.Context(), search.Run, func() string { return progressLine(search.Progress()) })
	echoUnskipped(os.Stderr, result.Unskipped)
	if result.Restart != "" {
		line(os.Stderr, "The cases were kept, but the paths were explored afresh: %s.", result.Restart)
	}
	printGiven(os.Stderr, len(f.options.Given), result)
	if f.ktest {
		searchErr = errors.Join(searchErr, writeKTests(os.Stderr, result.Dir, loaded[1:]))
	}
	err = f.present(program, result, func(out io.Writer) { printResult(out, program, result) })
	if err := errors.Join(searchErr, err); err != nil {
		return err
	}
	return f.status(result)
}

func (f *searchFlags) status(result *engine.Result) error {
	switch {
	case result.Summary.Verdict == engine.Unreachable:
		return exitError{status: statusUnreachable}
	case len(result.Missed) > 0, f.failsOn(result):
		return exitError{status: statusNotFound}
	}
	return nil
}
