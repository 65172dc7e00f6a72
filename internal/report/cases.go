package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binexec/binexec/internal/casestore"
	"github.com/binexec/binexec/internal/shellword"
	"github.com/binexec/binexec/internal/world"
)

const (
	mostCases        = 500 // in the table
	mostCrashGroups  = 100
	mostCasesInGroup = 5
	longestCommand   = 4 << 10
)

// A caseView is a case with its command.
type caseView struct {
	Name, Outcome, Command string
	Native, Confirmation   string
	Differences            []string
}

// A crashGroup is the cases that crash in one way with one stack.
type crashGroup struct {
	Number           int
	Kind, Detail     string
	At               link // the innermost frame in the program
	Stack            []link
	Freed, Allocated []link
	Cases            []caseView
	More             int
}

// A caseIndex is what the other parts of the page need to know of the cases.
type caseIndex struct {
	ofTargets      map[string]targetCase // by name
	count, crashes int                   // the latter counts stacks
	native         map[string]int
}

type targetCase struct {
	view  caseView
	stack []string
}

func (b *builder) addCases(dirs []string) {
	b.cases = caseIndex{ofTargets: map[string]targetCase{}, native: map[string]int{}}
	wanted := map[string]bool{}
	for _, t := range b.summary.Targets {
		wanted[t.Case] = true
	}
	groups := map[string]*crashGroup{}
	var damaged []error
	for _, dir := range dirs {
		c, err := casestore.Load(dir)
		if err != nil {
			damaged = append(damaged, err)
			continue
		}
		b.cases.native[c.Native]++
		if b.cases.count++; b.cases.count <= mostCases {
			b.page.Cases = append(b.page.Cases, b.viewOf(dir, c))
		}
		if name := filepath.Base(dir); wanted[name] {
			b.cases.ofTargets[name] = targetCase{b.viewOf(dir, c), c.Result.Outcome.Stack}
		}
		for _, cause := range causesOf(c) {
			b.addCrash(groups, cause, dir, c)
		}
	}
	b.cases.crashes = len(groups)
	b.omit(b.cases.count-mostCases, "more case", "in cases/")
	b.omit(len(groups)-mostCrashGroups, "more crash", "in cases/")
	if len(damaged) > 0 {
		b.warn("%s cannot be read. The first is %v.", plural(len(damaged), "case"), damaged[0])
	}
}

// causesOf returns a case's first memory errors, or else its signal unless the real CPU disagreed.
func causesOf(c *casestore.Case) []world.BadAccess {
	const mostErrors = 5
	errors, outcome := c.Result.Errors, c.Result.Outcome
	if len(errors) == 0 && outcome.Kind == world.Signalled && c.Native != casestore.Diverged {
		return []world.BadAccess{{Kind: outcome.Signal, Stack: outcome.Stack}}
	}
	return errors[:min(len(errors), mostErrors)]
}

func (b *builder) addCrash(groups map[string]*crashGroup, cause world.BadAccess, dir string, c *casestore.Case) {
	key := cause.Kind + "\n" + strings.Join(cause.Stack, "\n")
	g, isKnown := groups[key]
	if !isKnown && len(groups) < mostCrashGroups {
		g = b.newCrashGroup(cause, len(groups)+1)
		b.page.Crashes = append(b.page.Crashes, g)
	}
	switch groups[key] = g; {
	case g == nil:
	case len(g.Cases) < mostCasesInGroup:
		g.Cases = append(g.Cases, b.viewOf(dir, c))
	default:
		g.More++
	}
}

func (b *builder) newCrashGroup(cause world.BadAccess, number int) *crashGroup {
	p := b.program
	stack := p.locateStack(cause.Stack)
	g := &crashGroup{
		Number: number, Kind: visible(cause.Kind), Detail: visible(cause.Description), Stack: p.links(stack),
		Freed: p.links(p.locateStack(cause.Freed)), Allocated: p.links(p.locateStack(cause.Allocated)),
	}
	if len(stack) > 0 {
		innermost := max(0, slices.IndexFunc(stack, func(at place) bool { return at.block != nil }))
		g.At = p.mark(stack[innermost], crashMark, fmt.Sprintf("crash %d: %s", number, cause.Kind))
	}
	return g
}

func (b *builder) viewOf(dir string, c *casestore.Case) caseView {
	const mostDifferences = 5
	v := caseView{Name: visible(filepath.Base(dir)), Outcome: visible(describeEnd(c.Result.Outcome)), Command: b.commandFor(dir, c)}
	switch c.Native {
	case casestore.Confirmed:
		v.Native, v.Confirmation = c.Native, "confirmed on the real CPU"
	case casestore.Diverged:
		v.Native, v.Confirmation = c.Native, "the real CPU differs"
	default:
		v.Native, v.Confirmation = casestore.NotRun, "not run on the real CPU"
	}
	if c.Stubbed {
		v.Confirmation += ", since it needs --stub"
	}
	for _, difference := range c.Differences[:min(len(c.Differences), mostDifferences)] {
		v.Differences = append(v.Differences, visible(difference))
	}
	return v
}

func describeEnd(outcome world.Outcome) string {
	if outcome.Kind == world.MemoryError {
		return fmt.Sprintf("%s, then %s", outcome, outcome.Native())
	}
	return outcome.String()
}

// commandFor falls back on binexec replay for a long input, for a fuzz target, which the program as it
// stands would not call, and for a sysroot, which the page may not look into.
func (b *builder) commandFor(dir string, c *casestore.Case) string {
	command := shellword.Command(cmp.Or(b.program.path, c.Program), c.Input, c.Result.Limits...)
	if c.Entry == "" && c.Sysroot == "" && len(command) <= longestCommand {
		return command
	}
	if command = "binexec replay "; b.program.path != "" {
		command += "--program " + shellword.Quote(b.program.path) + " "
	}
	return command + shellword.Quote(dir)
}
