package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/shellword"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
)

// A verdict is what came of a search, in plain words.
type verdict struct {
	Headline  string
	Tone      string // a class in the style sheet
	Sentences []string
}

// A figure is one of the numbers at the top.
type figure struct{ Value, Label, Href string }

func (b *builder) commandName() string {
	if words := b.summary.Command; len(words) > 1 {
		return string(words[1])
	}
	return ""
}

func (b *builder) addVerdict() {
	s, p := b.summary, &b.page
	var words []string
	for _, word := range s.Command {
		words = append(words, shellword.Quote(string(word)))
	}
	p.Command = visibleUpTo(strings.Join(words, " "), longestCommand)
	if s.Program != nil {
		p.Title = visible(strings.TrimSpace(b.commandName() + " " + s.Program.Name))
	}
	switch {
	case s.Format == 0:
		p.Verdict = verdict{"The search left no verdict", "open", nil}
	case slices.ContainsFunc(s.Gaps, func(g testcase.Gap) bool { return g.Reason == guest.ErrStopped.Error() }):
		p.Verdict = verdict{"The search never began", "open", []string{
			fmt.Sprintf("It was stopped after %s, before the program was loaded and analysed. Give it more --time.", duration(s.Seconds)),
		}}
		return
	case s.Compared != nil:
		p.Verdict, p.Figures = b.verdictOnDifferences(), b.figuresOfDifferences()
		return
	case len(s.Targets) > 0:
		p.Verdict = b.verdictOnTargets()
	default:
		p.Verdict = b.verdictOnCoverage()
	}
	p.Verdict.Sentences = append(p.Verdict.Sentences, b.onCases()...)
	if s.Format > 0 {
		b.addFigures()
	}
}

func (b *builder) verdictOnTargets() verdict {
	s := b.summary
	subject, reached := fmt.Sprint("all ", plural(len(s.Targets), "target")), 0
	if len(s.Targets) == 1 {
		subject = visible(s.Targets[0].Target)
	}
	for _, t := range s.Targets {
		if t.Reached {
			reached++
		}
	}
	v := verdict{"Did not reach " + subject, "open", b.whyStopped()}
	switch isRepro := b.commandName() == "repro"; {
	case reached == len(s.Targets) && isRepro:
		return verdict{"Reproduced the crash", "good", []string{"The case dies of the core's signal, with its call stack."}}
	case reached == len(s.Targets):
		return verdict{"Reached " + subject, "good", []string{fmt.Sprintf("The search took %s.", duration(s.Seconds))}}
	case isRepro:
		v.Headline = "Did not reproduce the crash"
	case len(s.Targets) > 1 && s.Verdict == engine.Unreachable:
		v.Headline = fmt.Sprintf("Reached %d of %s; no other can be", reached, plural(len(s.Targets), "target"))
	case len(s.Targets) > 1:
		v.Headline = fmt.Sprintf("Reached %d of %s", reached, plural(len(s.Targets), "target"))
	case s.Verdict == engine.Unreachable:
		v.Headline = subject + " is unreachable"
	}
	if s.Verdict == engine.Unreachable {
		v.Tone = "closed"
	} else {
		v.Sentences = append(v.Sentences, "An input that gets there may still exist.")
	}
	return v
}

func (b *builder) verdictOnCoverage() verdict {
	s := b.summary
	share := percent(fraction(s.WorkingBlocks())) + " of " + b.whoseBlocks()
	v := verdict{"Covered " + share, "good", b.whyStopped()}
	if s.Blocks.Total == 0 {
		v.Headline, v.Tone = "The search ended before the program's blocks were known", "open"
	} else if s.Seeds != nil {
		v.Headline = fmt.Sprintf("Made %s, covering %s", plural(s.Seeds.Written, "seed"), share)
	}
	if found := b.found(); found != "" {
		v.Headline, v.Tone = v.Headline+", and found "+found, "bad"
	}
	return v
}

// whoseBlocks names what WorkingBlocks counts.
func (b *builder) whoseBlocks() string {
	var names []string
	if program := b.summary.Program; program != nil {
		for _, m := range b.summary.Modules.Working(program.Name) {
			if m.Total > 0 {
				names = append(names, m.Name)
			}
		}
		if len(names) > 0 && !slices.Equal(names, []string{program.Name}) {
			return "the blocks of " + visibleUpTo(strings.Join(names, ", "), longestSentence)
		}
	}
	return "the program's blocks"
}

// found counts the distinct faults, as "2 crashes and 1 hang".
func (b *builder) found() string {
	var parts []string
	if b.cases.crashes > 0 {
		parts = append(parts, plural(b.cases.crashes, "crash"))
	}
	if b.cases.hangs > 0 {
		parts = append(parts, plural(b.cases.hangs, "hang"))
	}
	return strings.Join(parts, " and ")
}

func (b *builder) whyStopped() (sentences []string) {
	s := b.summary
	waiting := plural(s.Waiting, "state")
	if s.Seeds != nil {
		waiting = plural(s.Waiting, "input")
	}
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	switch {
	case s.Verdict == engine.Unreachable || s.Verdict == engine.Exhausted:
		say("Every path within the stated inputs was explored or avoided, with no gap. Longer or other inputs may do more.")
		if s.SpeaksOfCrashes() {
			for _, sentence := range s.Checks.Sentences() {
				say("%s", visibleUpTo(sentence, longestSentence))
			}
		}
		for _, lack := range s.AskedInVain {
			if lack.Option == "" {
				say("The program asked in vain for %s, which the host lacks too.", visible(lack.String()))
			} else {
				say("The program asked in vain for %s, which %s would supply.", visible(lack.String()), visible(lack.Option))
			}
		}
		if count := s.PrunedOnAssumption(); count > 0 {
			say("That counts %s pruned as redundant, assuming that %s.", plural(count, "state"), testcase.PruningAssumption)
		}
	case s.Failure != "":
		say("An error stopped the search after %s: %s.", duration(s.Seconds), s.Failure)
	case s.Waiting > 0 && s.Interrupted:
		say("The search was interrupted after %s, with %s waiting; --resume goes on from there.", duration(s.Seconds), waiting)
	case s.Waiting > 0:
		say("The time ran out after %s, with %s waiting; --resume goes on from there.", duration(s.Seconds), waiting)
	default:
		say("The search ended after %s.", duration(s.Seconds))
	}
	if len(s.Gaps) > 0 {
		say("It had gaps, so it may have lost paths.")
	}
	return sentences
}

func (b *builder) onCases() (sentences []string) {
	all, confirmed, diverged := b.cases.count, b.cases.native[testcase.Confirmed], b.cases.native[testcase.Diverged]
	switch {
	case all == 0 && b.summary.Seeds != nil:
		return []string{"The seeds are in corpus/, and no crash was found."}
	case all == 0:
		return []string{"There is no case."}
	case all == confirmed:
		return []string{"The real CPU confirmed every case."}
	case confirmed+diverged == 0:
		return []string{"No case has been run on the real CPU; binexec replay does that."}
	}
	return []string{fmt.Sprintf("Of %s, the real CPU confirmed %s, ended %s otherwise and did not run %s.",
		plural(all, "case"), count(confirmed), count(diverged), count(all-confirmed-diverged))}
}

func (b *builder) addFigures() {
	s, p := b.summary, &b.page
	add := func(value, label, section string, isThere bool) {
		f := figure{Value: value, Label: label}
		if isThere {
			f.Href = "#" + section
		}
		p.Figures = append(p.Figures, f)
	}
	covered, total := s.WorkingBlocks()
	add(percent(fraction(covered, total)), fmt.Sprintf("%s of %s", count(covered), plural(total, "block")), "coverage", len(s.Timeline)+len(b.program.modules) > 0)
	if s.Seeds != nil {
		add(count(s.Seeds.Written), fmt.Sprintf("%s, of %s tried", inflect(s.Seeds.Written, "seed"), count(s.Seeds.Read+s.Seeds.Solved)), "", false)
	} else {
		add(count(s.Paths), inflect(s.Paths, "path")+" completed", "", false)
	}
	add(count(b.cases.count), inflect(b.cases.count, "case"), "cases", b.cases.count > 0)
	findings := b.cases.crashes + b.cases.hangs
	add(count(findings), inflect(findings, "finding"), "crashes", findings > 0)
	add(count(len(s.Gaps)), inflect(len(s.Gaps), "gap"), "gaps", len(s.Gaps) > 0)
	add(duration(s.Seconds), duration(s.Solver.Seconds)+" in the solver", "effort", len(s.Sites)+len(s.Endings) > 0)
}
