package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/binexec/binexec/posixmodel/shellword"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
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

// A crashGroup is the cases that have one fault.
type crashGroup struct {
	Number            int
	Tag, Kind, Detail string
	At                link // the innermost frame in the program
	Stack             []link
	Freed, Allocated  []link
	Cases             []caseView
	More              int
	Explanation       *explanationView // of the first case that has one
}

// A caseIndex is what the other parts of the page need to know of the cases.
type caseIndex struct {
	ofTargets      map[string]targetCase // by name, with those of differences
	count          int
	crashes, hangs int // distinct ones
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
	for _, d := range b.summary.Differences {
		wanted[d.Case] = true
	}
	groups := map[string]*crashGroup{}
	var damaged []error
	for _, dir := range dirs {
		c, err := testcase.Load(dir)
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
	b.omit(b.cases.count-mostCases, "more case", "in cases/")
	b.omit(len(groups)-mostCrashGroups, "more finding", "in cases/")
	if len(damaged) > 0 {
		b.warn("%s cannot be read. The first is %v.", plural(len(damaged), "case"), damaged[0])
	}
}

// causesOf returns a case's first findings.
func causesOf(c *testcase.Case) []world.Finding {
	const most = 5
	return c.Result.Findings[:min(len(c.Result.Findings), most)]
}

func (b *builder) addCrash(groups map[string]*crashGroup, cause world.Finding, dir string, c *testcase.Case) {
	key := cause.ID
	g, isKnown := groups[key]
	if !isKnown && cause.IsCrash() {
		b.cases.crashes++
	} else if !isKnown {
		b.cases.hangs++
	}
	if !isKnown && len(groups) < mostCrashGroups {
		g = b.newCrashGroup(cause, len(groups)+1)
		b.page.Crashes = append(b.page.Crashes, g)
	}
	if e := c.Explanation; g != nil && g.Explanation == nil && e != nil && (e.Fault.ID == key || !slices.ContainsFunc(causesOf(c), func(f world.Finding) bool { return f.ID == e.Fault.ID })) {
		g.Explanation = viewOfExplanation(e)
	}
	switch groups[key] = g; {
	case g == nil:
	case len(g.Cases) < mostCasesInGroup:
		g.Cases = append(g.Cases, b.viewOf(dir, c))
	default:
		g.More++
	}
}

func (b *builder) newCrashGroup(cause world.Finding, number int) *crashGroup {
	p := b.program
	g := &crashGroup{Number: number, Tag: "crash", Kind: visible(cmp.Or(cause.Signal, cause.Kind))}
	if cause.Description != cause.Signal {
		g.Detail = visible(cause.Description)
	}
	if !cause.IsCrash() {
		g.Tag = "finding"
	}
	var stack []place
	// A panic's stack starts at the call that led to it.
	stack, g.Stack = p.linkFrames(cause.Stack, cause.Kind == world.PanicFinding)
	_, g.Freed = p.linkFrames(cause.Freed, false)
	_, g.Allocated = p.linkFrames(cause.Allocated, false)
	if len(stack) > 0 {
		innermost := max(0, slices.IndexFunc(stack, func(at place) bool { return at.block != nil }))
		p.mark(stack[innermost], crashMark, fmt.Sprintf("%s %d: %s", g.Tag, number, g.Kind))
		g.At = g.Stack[innermost]
	}
	return g
}

func (b *builder) viewOf(dir string, c *testcase.Case) caseView {
	const mostDifferences = 5
	v := caseView{Name: visible(filepath.Base(dir)), Outcome: visible(c.Result.Outcome.WithNative()), Command: b.commandFor(dir, c)}
	switch c.Native {
	case testcase.Confirmed:
		v.Native, v.Confirmation = c.Native, "confirmed on the real CPU"
	case testcase.Diverged:
		v.Native, v.Confirmation = c.Native, "the real CPU differs"
	default:
		v.Native, v.Confirmation = testcase.NotRun, "not run on the real CPU"
		if c.Hooked.IsChanged() {
			v.Confirmation = "changed by a hook, so " + v.Confirmation
		}
	}
	if c.Stubbed {
		v.Confirmation += ", since it needs --stub"
	}
	for _, difference := range c.Differences[:min(len(c.Differences), mostDifferences)] {
		v.Differences = append(v.Differences, visible(difference))
	}
	return v
}

// commandFor falls back on binexec replay for a long input, for a fuzz target, which the program as it
// stands would not call, and for a sysroot, which the page may not look into.
func (b *builder) commandFor(dir string, c *testcase.Case) string {
	command := shellword.Command(cmp.Or(b.program.path, c.Program), c.Input, c.Result.Limits...)
	if c.Entry == "" && c.Sysroot == "" && len(command) <= longestCommand {
		return command
	}
	if command = "binexec replay "; b.program.path != "" {
		command += "--program " + shellword.Quote(b.program.path) + " "
	}
	return command + shellword.Quote(dir)
}
