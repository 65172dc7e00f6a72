package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/binexec/binexec/cmd/binexec/internal/report"
)

func newReport() *cobra.Command {
	var options report.Options
	command := &cobra.Command{
		Use:   "report [options] OUT",
		Short: "Write a web page on the results of a search",
		Long: `Write OUT/report.html from the output of reach, cover, repro, diff or seeds. The page shows the verdict,
targets, crashes, differences and gaps, and each function's graph, disassembly and source, coloured by coverage.
It is one file, which needs no network. Nothing is run to make it.

The page holds the program's code and the cases' inputs, and quotes the source files that DWARF names.`,
		Example: `  binexec report binexec-out-0
  binexec report --program ./unstripped --source ~/src/project binexec-out-0
  binexec report --no-source binexec-out-0`,
		DisableFlagsInUseLine: true,
		Args: func(command *cobra.Command, args []string) error {
			switch {
			case len(args) != 1:
				return fmt.Errorf("give one output directory; write %s", command.UseLine())
			case options.NoSource && options.Source != "":
				return errors.New("--source and --no-source contradict each other; leave one out")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error { return writeReport(args[0], options) },
	}
	flags := command.Flags()
	flags.StringVar(&options.Program, "program", "", "read the run's `PROGRAM` from here; an unstripped build of it will do")
	flags.StringVar(&options.Source, "source", "", "look for source files in `DIR`, and nowhere else")
	flags.BoolVar(&options.NoSource, "no-source", false, "quote no source file")
	return command
}

func writeReport(dir string, options report.Options) error {
	result, err := report.Write(dir, options)
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		line(os.Stderr, "%s", warning)
	}
	if quoted := result.Sources; len(quoted) > 0 {
		line(os.Stderr, "The page quotes %s, such as %s; its last section lists them, and --no-source leaves them out.", plural(len(quoted), "source file"), quoted[0])
	}
	line(os.Stdout, "Wrote %s", result.Path)
	return nil
}
