package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase/corpus"
)

func (f *searchFlags) registerIn(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.in, "in", nil, "start from the cases of an earlier run, raw inputs or .ktest files in `DIR`")
}

// readGiven says on notes what it passed over.
func readGiven(notes io.Writer, dirs []string, program *guest.Program, infers bool) ([]corpus.Input, error) {
	set, err := corpus.ReadGiven(dirs, program.Shape(), infers)
	if err != nil {
		return nil, fmt.Errorf("--in: %w", err)
	}
	for _, dir := range set.Empty {
		line(notes, "--in: %s holds no input", dir)
	}
	reasons, more := listed(set.PassedOver)
	for _, reason := range reasons {
		line(notes, "passed over: %v", reason)
	}
	if more > 0 {
		line(notes, "passed over: %d more", more)
	}
	return set.Inputs, nil
}

func printGiven(out io.Writer, count int, r *engine.Result) {
	account := r.Summary.Given
	if account == nil {
		return
	}
	line(out, "started from %s, covering %s", plural(account.Inputs, "given input"), plural(account.Blocks, "block"))
	if left := count - account.Inputs; left > 0 {
		line(out, "passed over: %d more, since the search ended first", left)
	}
	if len(r.Misfits) > 0 {
		line(out, "%d of them did not fit the symbolic input, such as %s; the search went on from the nearest that does", len(r.Misfits), r.Misfits[0].Path)
	}
	misfits, _ := listed(r.Misfits)
	for _, misfit := range misfits {
		if len(misfit.Meets) > 0 && len(r.Missed) > 0 {
			line(out, "%s gets to %s, but does not fit the symbolic input", misfit.Path, strings.Join(misfit.Meets, " and "))
		}
	}
}
