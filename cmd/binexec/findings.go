package main

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
)

// printFindings lists the faults, and then shows the case of each target and fault.
func printFindings(out io.Writer, r *engine.Result) {
	if len(r.Faults) > 0 {
		line(out, "%s:", plural(len(r.Faults), "finding"))
		for _, f := range r.Faults {
			line(out, "  %s: %s%s (%s)", f.Kind, f.Description, whereIn(f.Stack), plural(f.Count, "case"))
		}
		fmt.Fprintln(out)
	}
	for _, f := range r.Found {
		printFinding(out, "Reached "+f.Target, f)
	}
	for _, f := range r.Crashes {
		heading := "Crash"
		if !f.Case.Result.Crashed() {
			heading = "Hang"
		}
		printFinding(out, heading, f)
	}
}

// whereIn names the innermost frame outside the C library.
func whereIn(stack []world.StackFrame) string {
	if len(stack) == 0 {
		return ""
	}
	f := stack[max(0, slices.IndexFunc(stack, func(f world.StackFrame) bool { return !f.IsRuntime }))]
	if f.File == "" {
		return ", in " + f.Place
	}
	module, _, _ := strings.Cut(f.Place, " (")
	return fmt.Sprintf(", in %s at %s:%d", cmp.Or(f.Function, module), path.Base(f.File), f.Line)
}

// printFaults prints each finding of a run with its stacks.
func printFaults(out io.Writer, findings []world.Finding) {
	findings, _ = listed(findings)
	for _, f := range findings {
		printFrames(out, f.Kind+": "+f.Description, f.Stack)
		printFrames(out, "freed at", f.Freed)
		printFrames(out, "allocated at", f.Allocated)
	}
}

func printFrames(out io.Writer, heading string, frames []world.StackFrame) {
	var stack []string
	for _, f := range frames {
		if f.IsInlined {
			f.Place = f.Function + ", inlined"
		}
		stack = append(stack, f.String())
	}
	printStack(out, heading, stack)
}

// printChecks keeps a complete search from suggesting more than was checked.
func printChecks(out io.Writer, r *engine.Result) {
	if r.Summary.SpeaksOfCrashes() {
		for _, sentence := range r.Summary.Checks.Sentences() {
			line(out, "%s", sentence)
		}
	}
}

// failsOn reports whether a search has found what --fail-on names.
func (f *searchFlags) failsOn(r *engine.Result) bool {
	return slices.ContainsFunc(r.Faults, func(fault engine.Fault) bool {
		return fault.IsCrash() && f.failOn.has("crash") || !fault.IsCrash() && f.failOn.has("hang")
	})
}
