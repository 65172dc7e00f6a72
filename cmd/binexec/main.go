// Command binexec finds inputs for x86-64 Linux programs by symbolic execution.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/binexec/binexec/internal/shellword"
	"github.com/binexec/binexec/internal/suggest"
)

// Exit statuses.
const (
	statusNotFound    = 1
	statusBadUsage    = 2
	statusUnreachable = 3
	statusRunFailed   = 125
)

// An exitError carries a status other than statusBadUsage, and perhaps a message.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

func main() {
	root := newRoot()
	command, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return
	}
	exit := exitError{statusBadUsage, err}
	if !errors.As(err, &exit) && command.Name() == "run" {
		exit.status = statusRunFailed
	}
	if exit.cause != nil {
		for line := range strings.SplitSeq("binexec: "+strings.TrimSpace(exit.cause.Error()), "\n") {
			fmt.Fprintln(os.Stderr, shellword.Printable([]byte(strings.TrimLeft(line, "\t"))))
		}
	}
	os.Exit(exit.status)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "binexec",
		Short:         "Find inputs for x86-64 Linux programs, without their source",
		Example:       "  binexec reach --to 'stdout:GNU coreutils' -- /usr/bin/echo --sym-arg 10",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(newRun(), newReach(), newCover(), newRepro(), newSeeds(), newReplay(), newReport(), newCFG(), newLift(), newWorker())
	equip(root)
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func explainFlagError(command *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) {
		return err
	}
	var names []string
	command.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	hint := suggest.Hint("--"+unknown.GetSpecifiedName(), names)
	if hint == "" {
		hint = fmt.Sprintf("; the program and its arguments go after --, and %s --help lists the options", command.CommandPath())
	}
	return fmt.Errorf("%w%s", err, hint)
}

// needsProgram checks a command line that ends in PROGRAM ARG...
func needsProgram(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("no program given; write %s", command.UseLine())
	}
	if before := command.ArgsLenAtDash(); before > 0 {
		return fmt.Errorf("%q stands before --, where only options go; write %s", args[0], command.UseLine())
	}
	return nil
}
