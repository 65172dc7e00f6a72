package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/ktest"
)

// registerFormats adds the flags for other tools' targets and tests.
func (f *searchFlags) registerFormats(command *cobra.Command) {
	registerEntry(command, &f.entry)
	command.Flags().BoolVar(&f.ktest, "ktest", false, "write a .ktest file for KLEE beside each case")
}

func registerEntry(command *cobra.Command, function *string) {
	command.Flags().StringVar(function, "entry", "", "give standard input to a fuzz target's `FUNCTION`, such as LLVMFuzzerTestOneInput, in place of running main")
}

// writeKTests says on notes which cases KLEE's format cannot hold.
func writeKTests(notes io.Writer, out string, words []string) error {
	dirs, err := testcase.List(out)
	if err != nil {
		return err
	}
	missed := 0
	for _, dir := range dirs {
		c, err := testcase.Load(dir)
		var test *ktest.Test
		if err == nil {
			test, err = ktest.New(c.Input, words)
		}
		if err != nil {
			if missed++; missed <= mostListed {
				line(notes, "no .ktest for %s: %v", dir, err)
			}
		} else if err := os.WriteFile(dir+ktest.Extension, test.Encode(), 0o666); err != nil {
			return fmt.Errorf("--ktest: %w", err)
		}
	}
	if missed > mostListed {
		line(notes, "no .ktest for %d more", missed-mostListed)
	}
	return nil
}

func (f *replayFlags) loadKTest(path string) (*testcase.Case, error) {
	in, err := ktest.Load(path)
	if err != nil {
		return nil, err
	}
	if f.options.Program != "" {
		in.Argv[0] = f.options.Program // KLEE's is the name of the bitcode
	} else if !isProgram(in.Argv[0]) {
		return nil, fmt.Errorf("%s was made for %+q; name the native program with --program", path, in.Argv[0])
	}
	return &testcase.Case{Program: in.Argv[0], Entry: f.options.Entry, Input: in}, nil
}

func isProgram(name string) bool {
	path, err := world.FindProgram(name)
	if err == nil {
		_, err = elffile.Open(path)
	}
	return err == nil
}
