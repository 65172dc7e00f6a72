package main

import (
	"io"
	"slices"
	"strings"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
)

// printReportedFaults says how the cases stand to the faults of the targets that are reports.
func printReportedFaults(out io.Writer, r *engine.Result) {
	for _, t := range r.Summary.Targets {
		switch {
		case t.WithoutFault:
			line(out, "The input only gets to the stack of %s. None was found that has a fault there. %s.", t.Target, whyStopped(r))
		case t.Reached && t.Fault != "":
			line(out, "The input has %s at the stack of %s.", t.Fault, t.Target)
		}
	}
}

// printUnchecked reports whether a target was missed because its fault cannot be checked, and if so says that.
func printUnchecked(out io.Writer, r *engine.Result, text string) bool {
	i := slices.IndexFunc(r.Summary.Targets, func(t testcase.Target) bool { return t.Target == text && t.Unchecked != "" })
	if i >= 0 {
		t := r.Summary.Targets[i]
		line(out, "Not reached: %s. Its fault (%s) cannot be checked: %s.", text, t.Fault, t.Unchecked)
		for _, f := range r.Arrivals {
			if strings.HasPrefix(f.Target, text+",") {
				printFinding(out, "An input that gets to the stack, to try with the tool that made the report", f)
			}
		}
	}
	return i >= 0
}
