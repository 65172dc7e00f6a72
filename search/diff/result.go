package diff

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
)

// A Result is the account of a search. Its verdict is engine.Reached if the builds differ, and engine.Exhausted if they cannot.
// Found has the case of each of the summary's differences.
type Result = engine.Result

func (s *Search) conclude(isInterrupted bool, err error) (*Result, error) {
	r := &Result{Dir: s.out.Dir(), Interrupted: isInterrupted, Unconfirmed: s.unconfirmed}
	summary, t := &r.Summary, s.triage
	summary.Differences = []testcase.Difference{}
	summary.Compared = &testcase.Comparison{Against: testcase.Text(engine.HostPath(s.programs[before])), Parts: t.parts.Names(), Inputs: t.compared.Load()}
	for _, mask := range t.masks {
		summary.Compared.Masks = append(summary.Compared.Masks, testcase.Text(mask.String()))
	}
	if s.changes != nil {
		summary.Compared.Changes = s.changes.account(t.ran)
	}
	for _, g := range t.ranked() {
		err = cmp.Or(err, s.store(g, r))
	}
	if s.programs[after].Main().HasGraph() { // else the search was too short to be worth the wait for one
		err = cmp.Or(err, t.ran.Report().Write(s.out))
	}
	if s.covered != nil {
		summary.Blocks, summary.Inferred = s.covered.Summary.Blocks, s.covered.Summary.Inferred
	}
	pairs := s.pairs.Load()
	if pairs != nil {
		pairs.count(summary)
	}
	if t.unconfirmed > 0 {
		summary.Gaps = append(summary.Gaps, testcase.Gap{Reason: "a difference in the model was not borne out by the real CPU", Place: "confirmation", Count: t.unconfirmed})
	}
	r.ReportCall(s.programs[after], nil)
	summary.Gaps, r.Waiting = testcase.MergeGaps(summary.Gaps), summary.Waiting
	switch {
	case len(r.Found) > 0:
		summary.Verdict = engine.Reached
	case pairs != nil && r.Waiting == 0 && len(summary.Gaps) == 0 && err == nil:
		summary.Verdict = engine.Exhausted
	default:
		summary.Verdict = engine.Unknown
	}
	r.NameSubject(s.programs[after], s.options.Command)
	summary.Checks = nil // only what the builds do is compared
	summary.Cases, summary.Seconds = len(r.Found), time.Since(s.options.Began).Seconds()
	summary.SetFailure(err)
	return r, cmp.Or(err, s.out.WriteSummary(summary))
}

// store writes a group's case, which records what the new build does.
func (s *Search) store(g *group, r *Result) error {
	ctx, program := context.Background(), s.programs[after]
	model, _ := program.Examine(ctx, g.input, longestRun, 0, nil)
	c := engine.NewCase(program, g.input, model)
	if native := g.results[after]; s.triage.builds[after].box == nil {
		r.NotRun++
	} else if c.Native = testcase.Confirmed; isStopped(&model) || len(program.Differences(ctx, g.input, &c.Result, *native)) > 0 {
		c.Result = *native
		c.Result.InferFindings()
	}
	dir, err := s.out.Add(c)
	if err != nil {
		return err
	}
	d := s.triage.describe(g)
	d.Case, d.Native = filepath.Base(dir), c.Native
	r.Found, r.Summary.Differences = append(r.Found, engine.NewFinding(program, dir, c)), append(r.Summary.Differences, d)
	return nil
}

func (c *comparer) describe(g *group) testcase.Difference {
	a, b := g.results[before], g.results[after]
	d := testcase.Difference{Count: g.count, Parts: g.differs.Names(), Options: testcase.Texts(g.options)}
	d.Old.Outcome, d.New.Outcome = ending(a), ending(b)
	var subjects []string
	if g.differs&stdout != 0 {
		d.Old.Stdout, d.New.Stdout = firstDifferingLines(c.visible(outputOf(a)), c.visible(outputOf(b)))
		if !c.isSame(a.Stdout, b.Stdout) {
			subjects = append(subjects, "standard output")
		}
		if !c.isSame(a.Sent, b.Sent) {
			subjects = append(subjects, "the text sent to the peer")
		}
	}
	if g.differs&stderr != 0 {
		d.Old.Stderr, d.New.Stderr = firstDifferingLines(c.visible(a.Stderr), c.visible(b.Stderr))
		subjects = append(subjects, "standard error")
	}
	if g.differs&files != 0 {
		d.Files = world.Differences(world.Result{Files: c.visibleFiles(a)}, world.Result{Files: c.visibleFiles(b)})
		subjects = append(subjects, "files")
	}
	if d.Description = "a change in " + strings.Join(subjects, " and "); g.differs&status != 0 {
		d.Description = d.Old.Outcome + " became " + d.New.Outcome
	}
	return d
}

func (c *comparer) visibleFiles(r *world.Result) []world.File {
	all := slices.Clone(r.Files)
	for i := range all {
		all[i].Data = c.visible(all[i].Data)
	}
	return all
}

// firstDifferingLines keeps of a long line only what is near the difference.
func firstDifferingLines(a, b []byte) (old, current *testcase.Text) {
	const lead, longest = 60, 160
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	start := max(bytes.LastIndexByte(a[:at], '\n')+1, at-lead)
	excerpt := func(text []byte) *testcase.Text {
		end := min(len(text), start+longest)
		if i := bytes.IndexByte(text[at:end], '\n'); i >= 0 {
			end = at + i + 1
		}
		line := testcase.Text(text[start:end])
		return &line
	}
	return excerpt(a), excerpt(b)
}
