package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/shellword"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/corpus"
)

const inferenceHelp = `With none of these, the input is inferred: binexec adds arguments after those given, standard
input, files and variables, as the program asks for them.`

func (f *searchFlags) registerInput(command *cobra.Command) {
	command.Flags().Var(f.input, "input", "with no symbolic input, infer it, or make one run on exactly what is stated")
}

// settleInput decides whether the input is inferred, names the words and options that may not do what is meant, and reads the inputs of --in.
func (f *searchFlags) settleInput(out io.Writer, command *cobra.Command, args []string, program *guest.Program) (err error) {
	noteArguments(out, command, args, program)
	isStated := program.Shape().Size() > 0 || slices.ContainsFunc(ownWords(args), isSymbolicWord) || f.hasSymbolicHooks
	if isStated && command.Flags().Changed("input") {
		return fmt.Errorf("--input %s goes with no symbolic word or option; leave out one or the other", f.input.chosen)
	}
	f.options.Infers, f.options.ChecksEveryRun = !isStated && f.input.chosen != "none", f.failOn.has("crash")
	for _, name := range []string{"strategy", "prune", "merge", "skip", "keep"} {
		if f.options.Infers && command.Flags().Changed(name) {
			line(out, "note: --%s has no effect while the input is inferred; state it with --sym-arg and its kin", name)
		}
	}
	f.options.Given, err = readGiven(out, f.in, program, f.options.Infers)
	return err
}

func (f *searchFlags) readDictionaries() error {
	for _, path := range f.dictionaries {
		tokens, err := corpus.ReadDictionary(path)
		if err != nil {
			return fmt.Errorf("--dictionary: %w", err)
		}
		f.options.Dictionary = append(f.options.Dictionary, tokens...)
	}
	return nil
}

func whyInferenceStopped(r *engine.Result) string {
	switch {
	case r.Interrupted:
		return "Interrupted"
	case r.Waiting > 0 || len(r.Missed) > 0:
		return "The time ran out"
	}
	return "No input has found anything for a while"
}

// printInferred gives the shape that paid, as a user would state it.
func printInferred(out io.Writer, program *guest.Program, inferred *testcase.Inferred) {
	if len(inferred.Options)+len(inferred.Words) == 0 {
		line(out, "The input was inferred in %s. Nothing that was added to it made a difference.", plural(inferred.Runs, "run"))
		return
	}
	var words []string
	for _, word := range inferred.Options {
		words = append(words, string(word))
	}
	words = append(words, "--", program.Name())
	for _, word := range inferred.Words {
		words = append(words, string(word))
	}
	if stated := program.Shape().FixedArguments(); len(stated) > 0 {
		words = slices.Insert(words, len(inferred.Options)+2, stated...)
	}
	for i, word := range words {
		words[i] = shellword.Quote(word)
	}
	line(out, "The input was inferred in %s. To search the shape that paid, end the command with:", plural(inferred.Runs, "run"))
	line(out, "    %s", strings.Join(words, " "))
}
