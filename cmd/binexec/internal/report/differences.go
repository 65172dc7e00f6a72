package report

import (
	"fmt"
	"strings"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
)

// A differenceView is one group of inputs on which two builds differ.
type differenceView struct {
	Number              int
	Description, Inputs string
	Case                *caseView
	Details             []detail
}

type detail struct{ Label, Text string }

// A changeView is a function that differs between the builds.
type changeView struct {
	At      link
	Reached string
}

func (b *builder) addDifferences() {
	const mostDifferences, mostFiles, mostChanges = 200, 10, 200
	for i, d := range firstOf(b, b.summary.Differences, mostDifferences, "difference") {
		v := differenceView{Number: i + 1, Description: visible(d.Description), Inputs: plural(d.Count, "input")}
		if c, ok := b.cases.ofTargets[d.Case]; ok {
			v.Case = &c.view
		}
		for _, line := range []struct {
			label string
			text  *testcase.Text
		}{{"Old stdout", d.Old.Stdout}, {"New stdout", d.New.Stdout}, {"Old stderr", d.Old.Stderr}, {"New stderr", d.New.Stderr}} {
			if line.text != nil {
				v.Details = append(v.Details, detail{line.label, visibleUpTo(fmt.Sprintf("%+q", *line.text), longestSentence)})
			}
		}
		for _, change := range firstOf(b, d.Files, mostFiles, "changed file") {
			v.Details = append(v.Details, detail{"With the new build", visible(change)})
		}
		b.page.Differences = append(b.page.Differences, v)
	}
	if b.summary.Compared == nil || b.summary.Compared.Changes == nil {
		return
	}
	for _, f := range firstOf(b, b.summary.Compared.Changes.Functions, mostChanges, "changed function") {
		reached := fmt.Sprintf("%s of %s reached", count(f.Reached), plural(f.Blocks, "changed block"))
		b.page.Changes = append(b.page.Changes, changeView{b.program.mark(b.program.locate(f.Place), targetMark, reached), reached})
	}
}

func (b *builder) verdictOnDifferences() verdict {
	s := b.summary
	v := verdict{"No difference was found", "open", []string{
		visibleUpTo(fmt.Sprintf("The old build is %s, and what counts is %s.", s.Compared.Against, strings.Join(s.Compared.Parts, ", ")), longestSentence),
	}}
	switch {
	case len(s.Differences) > 0:
		v.Headline, v.Tone = "Found "+plural(len(s.Differences), "difference"), "bad"
		v.Sentences = append(v.Sentences, "Each case and its command are of the new build.")
	case s.Verdict == engine.Exhausted:
		v.Headline, v.Tone = "The builds agree on all of the stated inputs", "good"
	default:
		v.Sentences = append(v.Sentences, "Not all inputs were tried, so there may still be one.")
	}
	if s.Failure != "" {
		v.Sentences = append(v.Sentences, visibleUpTo("An error stopped the search: "+s.Failure+".", longestSentence))
	}
	if changes := s.Compared.Changes; changes != nil && len(changes.Unmatched) > 0 {
		v.Sentences = append(v.Sentences, visibleUpTo("Too much code differs to list the changes of "+strings.Join(changes.Unmatched, ", ")+".", longestSentence))
	}
	return v
}

func (b *builder) figuresOfDifferences() []figure {
	s := b.summary
	return []figure{
		{Value: count(len(s.Differences)), Label: inflect(len(s.Differences), "difference")},
		{Value: count(s.Paths), Label: inflect(s.Paths, "path") + " through both builds"},
		{Value: count(s.Compared.Inputs), Label: inflect(s.Compared.Inputs, "single input")},
		{Value: count(len(s.Gaps)), Label: inflect(len(s.Gaps), "gap")},
		{Value: duration(s.Seconds), Label: "in all"},
	}
}
