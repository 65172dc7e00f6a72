package repro

import (
	"cmp"
	"slices"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
)

// add takes in a stage. What explains a failure is kept of the last.
func (r *Result) add(stage *stageRecord) {
	latest := &stage.Latest
	r.addSummary(&latest.Summary)
	r.Waiting += latest.Waiting
	r.Endings, r.ForkSites, r.Unskipped, r.InputRead = latest.Endings, latest.ForkSites, latest.Unskipped, r.InputRead || latest.InputRead
	if !slices.Contains(r.Tried, stage.Name) {
		r.Tried = append(r.Tried, stage.Name)
	}
}

// addSummary keeps the coverage and the timeline of the search that covered most.
func (r *Result) addSummary(part *testcase.Summary) {
	sum := &r.Summary
	sum.Add(part)
	if sum.Blocks.Total = max(sum.Blocks.Total, part.Blocks.Total); part.Blocks.Covered > sum.Blocks.Covered {
		sum.Blocks.Covered, sum.Timeline = part.Blocks.Covered, part.Timeline
	}
}

func (r *Result) addGaps(gaps ...testcase.Gap) {
	r.Summary.Gaps = testcase.MergeGaps(r.Summary.Gaps, gaps)
}

// conclude gives the verdict. Only a shape that the user stated can be said not to hold the crash.
func (s *Search) conclude() {
	r := &s.result
	for _, stage := range s.journal.Stages {
		r.add(stage)
	}
	isFound := s.found != nil || len(r.Found) > 0
	r.Unstored, r.Summary.Cases = isFound && len(r.Found) == 0, s.store.Latest()
	if refuted := s.refuted.Load(); refuted > 0 && !isFound {
		r.addGaps(testcase.Gap{Reason: "an input crashed so in the model, but not on the real CPU", Place: s.Program.Main().Name, Count: refuted})
	}
	if s.isSent && !isFound {
		r.addGaps(testcase.Gap{Reason: "the core's signal came from another process", Place: s.Program.Main().Name, Count: 1})
	}
	var found *engine.Finding
	if len(r.Found) > 0 {
		found = r.Found[0]
	}
	r.NameSubject(s.Program, s.options.Command)
	r.Summary.Targets = []testcase.Target{engine.TargetOf(s.Target, s.Target.Destinations(s.Program), found)}
	r.Summary.Instructions += s.judge.model.Instructions()
	r.Summary.Seconds = s.seconds()
	if found != nil {
		r.Summary.Verdict = engine.Reached
		return
	}
	r.Missed, r.Summary.Verdict = []string{s.Target.Text}, engine.Unknown
	isSettled := len(s.journal.Unsettled) == 0 && !slices.ContainsFunc(s.journal.Stages, func(r *stageRecord) bool { return !r.IsExhausted })
	if s.planned > 0 && len(r.Tried) == s.planned && isSettled && cmp.Or(s.found, s.partial) == nil && len(r.Summary.Gaps) == 0 {
		r.Summary.Verdict = engine.Unreachable
	}
}
