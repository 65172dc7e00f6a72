package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/binexec/binexec/posixmodel/shellword"
	"github.com/binexec/binexec/search/diff"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
)

func printDifferences(out io.Writer, r *diff.Result, against string, isInferred bool) {
	const mostPrinted = 20
	s := &r.Summary
	for i, d := range s.Differences[:min(len(s.Differences), mostPrinted)] {
		printDifference(out, i+1, d, r.Found[i])
	}
	if more := len(s.Differences) - mostPrinted; more > 0 {
		line(out, "And %d more, which summary.json lists.", more)
	}
	switch {
	case s.Verdict == engine.Exhausted:
		line(out, "No difference: the builds agree in %s on all of the stated inputs.", strings.Join(s.Compared.Parts, ", "))
	case s.Verdict == engine.Reached:
	case isInferred && s.Failure == "":
		line(out, "No difference was found. Only a stated input, such as --sym-stdin 8, can show that there is none.")
		printGaps(out, s.Gaps)
	default:
		line(out, "No difference was found, but not all inputs were tried. %s.", whyStopped(r))
		printGaps(out, s.Gaps)
	}
	if s.Compared.Changes != nil {
		printChanges(out, s.Compared.Changes)
	}
	printUnconfirmed(out, r)
	line(out, "%s, %s and %s in %.1f s; results are in %s",
		plural(s.Paths, "path"), plural(s.Compared.Inputs, "single input"), plural(len(s.Differences), "difference"), s.Seconds, r.Dir)
	if len(s.Differences) > 0 {
		line(out, "To see the old build differ from the cases: binexec replay --program %s %s", shellword.Quote(against), pathWord(r.Dir))
	}
}

func printChanges(out io.Writer, changes *testcase.Changes) {
	var reached, missed []string
	for _, f := range changes.Functions {
		switch f.Reached {
		case 0:
			missed = append(missed, f.Name)
		case f.Blocks:
			reached = append(reached, f.Name)
		default:
			reached = append(reached, fmt.Sprintf("%s (%d of %d changed blocks)", f.Name, f.Reached, f.Blocks))
		}
	}
	for _, list := range []struct {
		heading string
		names   []string
	}{{"Changed functions that were reached", reached}, {"Changed functions that were not reached", missed}, {"Too much code differs to list the changes of", changes.Unmatched}} {
		if names, more := listed(list.names); more > 0 {
			line(out, "%s: %s, and %d more in summary.json", list.heading, strings.Join(names, ", "), more)
		} else if len(names) > 0 {
			line(out, "%s: %s", list.heading, strings.Join(names, ", "))
		}
	}
}

func printDifference(out io.Writer, number int, d testcase.Difference, f *engine.Finding) {
	confirmation := "confirmed on the real CPU"
	if !f.Confirmed() {
		confirmation = "not run on the real CPU"
	}
	line(out, "Difference %d: %s (%s; %s):", number, d.Description, plural(d.Count, "input"), confirmation)
	printInput(out, f)
	for _, stream := range []struct {
		name         string
		old, current *testcase.Text
	}{{"stdout", d.Old.Stdout, d.New.Stdout}, {"stderr", d.Old.Stderr, d.New.Stderr}} {
		if stream.old != nil {
			line(out, "  old %s: %+q", stream.name, *stream.old)
			line(out, "  new %s: %+q", stream.name, *stream.current)
		}
	}
	changes, more := listed(d.Files)
	for _, change := range changes {
		line(out, "  with the new build, %s", change)
	}
	if more > 0 {
		line(out, "  and %d more", more)
	}
	line(out, "  case: %s", f.Dir)
}
