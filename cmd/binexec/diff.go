package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/diff"
)

// statusDiffers is that of diff(1).
const statusDiffers = 1

type diffFlags struct {
	*searchFlags
	against        string
	result         string
	compare, masks []string
}

// refusedByDiff are the options of a search that diff cannot honour.
func refusedByDiff() []string {
	return []string{"resume", "avoid", "stub", "base", "keep", "nats", "workers-only", "nats-creds", "nats-nkey", "nats-ca", "nats-cert", "nats-key"}
}

func newDiff() *cobra.Command {
	f := &diffFlags{searchFlags: newSearchFlags()}
	command := f.command(&cobra.Command{
		Use:   "diff --against OLD [options] -- NEW ARG...",
		Short: "Find inputs on which two builds differ, or show that there is none",
		Long: `Find inputs on which two builds, or two implementations, behave differently. The differences are
grouped by cause, and one input of each is shrunk and confirmed on the real CPU. Both programs
get the same input, and the name NEW.

` + inputHelp + `
` + inferenceHelp + `

The exit status is 0 if no difference was found, 1 if one was, and 2 for trouble.
The text says whether all inputs were tried.`,
		Example: `  # Let binexec work out what the programs take
  binexec diff --against old/bin/sed -- new/bin/sed
  # Show that an optimised build does the same on any six bytes
  binexec diff --against ./parser-O0 -- ./parser-O2 --sym-stdin 6
  # Compare two implementations, but not their messages
  binexec diff --against busybox --compare status,stdout -- /usr/bin/cut`,
	})
	command.RunE = f.punctual(f.run)
	flags := command.Flags()
	flags.StringVar(&f.against, "against", "", "the `OLD` program, to compare NEW with")
	flags.StringSliceVar(&f.compare, "compare", nil, "count only these `PARTS`, of status,stdout,stderr,files (default all)")
	flags.StringArrayVar(&f.masks, "mask", nil, "ignore text that matches `REGEXP`, in output and files; repeats")
	f.registerInput(command)
	f.registerIn(command)
	f.registerFormats(command)
	f.registerCall(command)
	for _, name := range refusedByDiff() {
		flags.Lookup(name).Hidden = true
	}
	return command
}

// comparison checks the options that only diff has, or lacks.
func (f *diffFlags) comparison(command *cobra.Command) (options diff.Options, err error) {
	if f.against == "" {
		return options, fmt.Errorf("name the program to compare with; write %s", command.UseLine())
	}
	if f.options.Resume {
		return options, errors.New("diff does not take --resume; to start from the differences of an earlier run, name its directory with --in")
	}
	for _, name := range refusedByDiff() {
		if command.Flags().Changed(name) {
			return options, fmt.Errorf("diff does not take --%s", name)
		}
	}
	if options.Compare, err = diff.ParseParts(f.compare); err != nil {
		return options, fmt.Errorf("--compare: %w", err)
	}
	for _, text := range f.masks {
		if _, err := regexp.Compile(text); err != nil {
			return options, fmt.Errorf("--mask %q: %w", text, err)
		}
		options.Masks = append(options.Masks, regexp.MustCompile("(?m)"+text))
	}
	return options, nil
}

// loadBuild makes it trouble if the time runs out, since a status of 0 would pass for equality.
func (f *diffFlags) loadBuild(name string, words []string) (*guest.Program, error) {
	program, err := f.load(append([]string{name}, words...))
	if errors.Is(err, guest.ErrStopped) {
		return nil, fmt.Errorf("stopped before %s was loaded, so nothing was compared; raise --time", name)
	}
	return program, err
}

func (f *diffFlags) run(command *cobra.Command, args []string) error {
	options, err := f.comparison(command)
	if err != nil {
		return err
	}
	if err := f.settle(command); err != nil {
		return err
	}
	loaded, err := f.settleCall(command, args)
	if err != nil {
		return err
	}
	program, err := f.loadBuild(loaded[0], loaded[1:])
	if err != nil {
		return err
	}
	defer program.Close()
	old, err := f.loadBuild(f.against, loaded[1:])
	if err != nil {
		return fmt.Errorf("--against: %w", err)
	}
	defer old.Close()
	if err := f.settleInput(os.Stderr, command, args, program); err != nil {
		return err
	}
	options.Options, options.Charset = f.options, f.charset
	search, err := diff.New(old, program, options)
	if err != nil {
		return err
	}
	result, err := watch(command.Context(), search.Run, func() string {
		paths, inputs, differences := search.Progress()
		return fmt.Sprintf("%.0fs  paths %d  inputs %d  differences %d", time.Since(options.Began).Seconds(), paths, inputs, differences)
	})
	if f.ktest {
		err = errors.Join(err, writeKTests(os.Stderr, result.Dir, loaded[1:]))
	}
	if err := errors.Join(err, f.presentDifferences(os.Stdout, result)); err != nil || len(result.Found) == 0 {
		return err
	}
	return exitError{status: statusDiffers}
}

func (f *diffFlags) presentDifferences(out io.Writer, r *diff.Result) error {
	if !f.json {
		printDifferences(out, r, f.against, f.options.Infers)
		return nil
	}
	printUnconfirmed(os.Stderr, r)
	_, err := out.Write(r.Summary.JSON())
	return unlessClosed(err)
}
