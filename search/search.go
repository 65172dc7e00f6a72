// Package search explores a program's paths, to reach targets or to generate tests.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/binexec/binexec/posixmodel"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/techniques"
)

// Options adjust a search. Names and values are those of the command line.
type Options struct {
	// Targets are sought as by binexec reach. With none, the search generates tests as binexec cover does.
	Targets []string
	// Avoid ends the paths that get to one of these targets.
	Avoid []string
	// Stubs make functions return at once, as FUNCTION=VALUE. Cases are then not run natively.
	Stubs []string
	// Hooks run on each path.
	Hooks []Hook
	// Script is the path of a file in Starlark that defines more of them.
	Script string
	// In names starting inputs: the cases of an earlier search, or directories of raw inputs or of .ktest files. One that cannot be read is an error.
	In []string
	// Infer has the input of a program with no symbolic input inferred, as the command line does by default.
	// Strategy, Custom, Prune, Merge and Skip then have no effect, and a search for targets lasts until they are met or its context ends.
	Infer bool
	// Dictionary holds tokens that the input is likely to have.
	Dictionary []string
	// Strategy names a built-in strategy; empty is "auto".
	Strategy string
	// Custom, unless nil, is used instead.
	Custom Strategy
	// Prune says whether redundant states are dropped: "auto", "on" or "off"; empty is "auto".
	// With Custom nothing is pruned, and "on" is an error.
	Prune string
	// Merge says whether paths that meet again are joined: "auto", "on" or "off"; empty is "auto", which joins none if none is pruned.
	Merge string
	// Skip names calls that run only when their effects are needed: FUNCTION, FUNCTION@CALLSITE, "auto" or "none".
	// Custom cannot go with it.
	Skip []string
	// Jobs is the number of workers; zero is one for each core.
	Jobs int
	// Seed is what random choices follow from. With one job, a search repeats.
	Seed uint64
	// Out is the directory for the cases and the summary; empty is the first free binexec-out-N.
	Out string
}

// A Result is the account of a search. Its directory holds the whole.
type Result struct {
	Dir string
	// Verdict is "reached", "unreachable", "exhausted" or "unknown".
	Verdict string
	// Paths counts the paths that ran to their end.
	Paths uint64
	// Pruned counts the states that were dropped as redundant.
	Pruned uint64
	// Merged counts the paths that were joined to another.
	Merged uint64
	// Found holds a case for each target that was met.
	Found []Case
	// Findings holds each distinct fault that was met.
	Findings []Finding
}

// A Finding is a fault of the program, in any of its processes or threads.
type Finding struct {
	// Kind is "signal", "panic", "hang", "assertion", or that of a memory error, such as "heap-overflow".
	Kind        string
	Description string
	// Case is the first that has the fault, and Count is how many have it.
	Case  Case
	Count int
	// Stack is innermost frame first.
	Stack []Frame
}

// A Frame is a level of a call stack. What the program's symbols and DWARF do not tell is zero.
type Frame struct {
	// Place is the address, as "cat+0x2a8e (main+0x1c)".
	Place    string
	Function string
	File     string
	Line     int
}

// A Case is an input that meets a target, or has a fault.
type Case struct {
	Target string
	Dir    string
	Argv   []string
	Stdin  []byte
	// Socket is what the peer of --sym-socket sent, and Sent what the program sent to it.
	Socket, Sent []byte
	// Confirmed says that the real CPU, in the sandbox, did as the model did.
	Confirmed bool
	// Changed says that a hook or a stub changed the run, so the real program need not do the same.
	Changed bool
	// Shown is what hooks have shown on this input, in order.
	Shown []Shown
}

// Run explores until every target is met, no path is left, or ctx ends, which is not an error.
func Run(ctx context.Context, program *posixmodel.Program, options Options) (*Result, error) {
	settings := engine.Options{
		Targets: options.Targets, Strategy: options.Strategy, Jobs: options.Jobs, Seed: options.Seed, Out: options.Out,
		Prune: cmp.Or(options.Prune, "auto"), Merge: options.Merge, Skip: options.Skip, Infers: options.Infer,
	}
	if options.Infer && (*guest.Program)(program).Shape().Size() > 0 {
		return nil, errors.New("the program has symbolic input, so none can be inferred")
	}
	for _, token := range options.Dictionary {
		settings.Dictionary = append(settings.Dictionary, []byte(token))
	}
	if err := options.addIntervention(&settings, (*guest.Program)(program)); err != nil {
		return nil, err
	}
	if options.Custom != nil {
		// Pruning runs states out of turn, which a Strategy has no way to hear of.
		if settings.Prune != techniques.PruneAuto && settings.Prune != techniques.PruneOff {
			return nil, fmt.Errorf("a custom strategy cannot go with Prune %q; leave it empty", options.Prune)
		}
		if slices.ContainsFunc(options.Skip, func(text string) bool { return text != techniques.SkipNone }) {
			return nil, errors.New("a custom strategy cannot go with Skip")
		}
		settings.Custom, settings.Prune = newAdapter(options.Custom), techniques.PruneOff
	}
	s, err := techniques.New((*guest.Program)(program), settings)
	if err != nil {
		return nil, err
	}
	account, err := s.Run(ctx)
	result := &Result{Dir: account.Dir, Verdict: account.Summary.Verdict, Paths: account.Summary.Paths, Pruned: account.Summary.Pruned, Merged: account.Summary.Merged}
	for _, f := range account.Found {
		result.Found = append(result.Found, caseOf(f))
	}
	for _, fault := range account.Faults {
		finding := Finding{Kind: fault.Kind, Description: fault.Description, Case: caseOf(fault.First), Count: fault.Count}
		for _, f := range fault.Stack {
			finding.Stack = append(finding.Stack, Frame{Place: f.Place, Function: f.Function, File: f.File, Line: f.Line})
		}
		result.Findings = append(result.Findings, finding)
	}
	return result, err
}

func caseOf(f *engine.Finding) Case {
	return Case{
		Target: f.Target, Dir: f.Dir, Argv: f.Case.Input.Argv, Stdin: f.Case.Input.Stdin, Confirmed: f.Confirmed(),
		Socket: f.Case.Input.Socket, Sent: f.Case.Result.Sent, Changed: f.Case.Stubbed, Shown: f.Case.Hooked.Shown,
	}
}
