package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/harness"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

func registerCall(command *cobra.Command, call *string) {
	command.Flags().StringVar(call, "call", "", "make this `CALL` in place of running main, such as 'parse(sym:16, 16)'; a bare name has its arguments guessed")
}

// planCall puts the path of a library in place of its name in args.
func planCall(command *cobra.Command, args []string, view world.ViewOptions, request harness.Request) (call *harness.Call, err error) {
	if command.Flags().Changed("entry") {
		return nil, errors.New("--call and --entry each name the function to run; leave one out")
	}
	if args[0], err = world.FindLibrary(args[0], view); err != nil {
		return nil, err
	}
	request.Start = guest.StarterOf(guest.Config{Program: args[0], Input: syminput.Options{Env: view.Env}, Mounts: view.Mounts, Sysroot: view.Sysroot})
	if call, err = harness.Plan(args[0], request); err == nil && call.IsGuessed() {
		line(os.Stderr, "The arguments were guessed: %s", call)
	}
	return call, err
}

func (flags *runFlags) settleCall(command *cobra.Command, args []string, view world.ViewOptions) error {
	if !command.Flags().Changed("call") {
		return nil
	}
	call, err := planCall(command, args, view, harness.Request{Call: flags.call, Prints: true})
	if err != nil {
		return err
	}
	if flags.entry = call.Entry(); call.InputSize() > 0 && flags.stdin == "" {
		line(os.Stderr, "note: the symbolic arguments take their %s from standard input", plural(call.InputSize(), "byte"))
	}
	return nil
}

// settleCall returns the program and its words, with the standard input from which a call takes its symbolic arguments.
func (f *searchFlags) settleCall(command *cobra.Command, args []string) ([]string, error) {
	if !command.Flags().Changed("call") {
		return args, nil
	}
	args = slices.Clone(args)
	call, err := f.planCall(command, args, harness.Request{Call: f.call, Targets: slices.Concat(f.options.Targets, f.options.Avoid)})
	if err != nil {
		return nil, err
	}
	return f.adoptCall(command, args, call)
}

func (f *searchFlags) planCall(command *cobra.Command, args []string, request harness.Request) (*harness.Call, error) {
	_, view, err := f.inputAndView()
	if err != nil {
		return nil, err
	}
	if f.options.Resume {
		request.Earlier = earlierGuess(f.options.Out)
	}
	return planCall(command, args, view, request)
}

// earlierGuess returns "" if an output directory shows none. Opening it for the search reports any damage.
func earlierGuess(out string) string {
	if dirs, _ := testcase.OwnCases(out); len(dirs) > 0 {
		if c, err := testcase.Load(dirs[0]); err == nil && harness.CallOf(c.Entry).IsGuessed() {
			return c.Entry
		}
	}
	if summary, err := testcase.ReadSummary(out); err == nil && summary.Call != nil && summary.Call.IsGuessed {
		return string(summary.Call.Text)
	}
	return ""
}

func (f *searchFlags) adoptCall(command *cobra.Command, args []string, call *harness.Call) ([]string, error) {
	if f.entry = call.Entry(); !command.Flags().Changed("input") {
		f.input.chosen = "none"
	}
	if call.InputSize() == 0 {
		return args, nil
	}
	statesStdin := func(word string) bool { return isSymbolicWord(word) && strings.Contains(word, "-sym-stdin") }
	if f.world.stdin != "" || slices.ContainsFunc(ownWords(args), statesStdin) {
		return nil, fmt.Errorf("--call %s takes its symbolic arguments from standard input; leave out --stdin and --sym-stdin", call.Function)
	}
	if slices.ContainsFunc(ownWords(args), func(word string) bool { return isSymbolicWord(word) && strings.Contains(word, "-max-fail") }) {
		return nil, fmt.Errorf("--call %s reads its symbolic arguments with a system call that must not fail; leave out --max-fail", call.Function)
	}
	return slices.Insert(args, 1, "--sym-stdin", strconv.Itoa(call.InputSize())), nil
}

func printDoubts(out io.Writer, call *testcase.Call) {
	if call == nil || len(call.Doubts) == 0 {
		return
	}
	line(out, "%s may only show that the guess was wrong. To make one a finding, give its call to --call:", plural(len(call.Doubts), "fault"))
	doubts, more := listed(call.Doubts)
	for _, d := range doubts {
		line(out, "  %s: %s%s", d.Kind, d.Description, whereIn(d.Stack))
		line(out, "    %s", d.Call)
	}
	if more > 0 {
		line(out, "  and %d more, in summary.json", more)
	}
}
