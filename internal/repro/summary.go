package repro

import (
	"cmp"
	"slices"

	"github.com/binexec/binexec/internal/casestore"
	"github.com/binexec/binexec/internal/explore"
)

// An account is what is kept of a stage's result.
type account struct {
	Summary            casestore.Summary
	Waiting            int
	Endings, ForkSites []explore.Count
	InputRead          bool
	Unskipped          []string
}

func accountOf(r *explore.Result) account {
	a := account{r.Summary, r.Waiting, r.Endings, r.ForkSites, r.InputRead, r.Unskipped}
	a.Summary.Timeline, a.Summary.Dead = nil, nil
	return a
}

// add takes in a stage. What explains a failure is kept of the last.
func (r *Result) add(stage *stageRecord) {
	a := &stage.Latest
	r.addSummary(&a.Summary)
	r.Waiting += a.Waiting
	r.Endings, r.ForkSites, r.Unskipped, r.InputRead = a.Endings, a.ForkSites, a.Unskipped, r.InputRead || a.InputRead
	if !slices.Contains(r.Tried, stage.Name) {
		r.Tried = append(r.Tried, stage.Name)
	}
}

func (r *Result) addSummary(part *casestore.Summary) {
	r.addCounts(part)
	r.addChopping(part)
	for _, gap := range part.Gaps {
		r.addGap(gap)
	}
}

func (r *Result) addCounts(part *casestore.Summary) {
	sum := &r.Summary
	sum.Instructions += part.Instructions
	sum.Work += part.Work
	sum.Paths += part.Paths
	sum.Pruned += part.Pruned
	sum.Diverged += part.Diverged
	sum.Solver.Queries += part.Solver.Queries
	sum.Solver.SATCalls += part.Solver.SATCalls
	sum.Solver.Seconds += part.Solver.Seconds
	sum.Blocks.Covered, sum.Blocks.Total = max(sum.Blocks.Covered, part.Blocks.Covered), max(sum.Blocks.Total, part.Blocks.Total)
}

func (r *Result) addChopping(stage *casestore.Summary) {
	sum, part := &r.Summary.Chop, &stage.Chop
	sum.Snapshots += part.Snapshots
	sum.Recoveries += part.Recoveries
	sum.Slices += part.Slices
	sum.SliceInstructions += part.SliceInstructions
	sum.WholeInstructions += part.WholeInstructions
	sum.Chosen, sum.Dropped = part.Chosen, part.Dropped
}

func (r *Result) addGap(gap casestore.Gap) {
	gaps := r.Summary.Gaps
	if i := slices.IndexFunc(gaps, func(old casestore.Gap) bool { return old.Reason == gap.Reason && old.Place == gap.Place }); i >= 0 {
		gaps[i].Count += gap.Count
	} else {
		r.Summary.Gaps = append(gaps, gap)
	}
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
		r.addGap(casestore.Gap{Reason: "an input crashed so in the model, but not on the real CPU", Place: s.Program.Main().Name, Count: refuted})
	}
	if s.isSent && !isFound {
		r.addGap(casestore.Gap{Reason: "the core's signal came from another process", Place: s.Program.Main().Name, Count: 1})
	}
	slices.SortStableFunc(r.Summary.Gaps, func(a, b casestore.Gap) int { return cmp.Compare(b.Count, a.Count) })
	r.Summary.Instructions += s.judge.instructions.Load()
	r.Summary.Seconds = s.seconds()
	if len(r.Found) > 0 {
		r.Summary.Verdict = explore.Reached
		return
	}
	r.Missed, r.Summary.Verdict = []string{s.Target.Text}, explore.Unknown
	isSettled := len(s.journal.Unsettled) == 0 && !slices.ContainsFunc(s.journal.Stages, func(r *stageRecord) bool { return !r.IsExhausted })
	if s.planned > 0 && len(r.Tried) == s.planned && isSettled && cmp.Or(s.found, s.lead) == nil && len(r.Summary.Gaps) == 0 {
		r.Summary.Verdict = explore.Unreachable
	}
}
