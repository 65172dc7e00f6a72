package repro

import (
	"cmp"
	"slices"
	"time"

	"github.com/binexec/binexec/internal/casestore"
	"github.com/binexec/binexec/internal/explore"
)

// add takes in a stage. What explains a failure is kept of the last.
func (r *Result) add(stage *explore.Result) {
	r.addCounts(stage)
	r.addChopping(stage)
	r.Waiting += stage.Waiting
	r.Endings, r.ForkSites, r.InputRead = stage.Endings, stage.ForkSites, r.InputRead || stage.InputRead
	for _, gap := range stage.Summary.Gaps {
		r.addGap(gap)
	}
}

func (r *Result) addCounts(stage *explore.Result) {
	sum, part := &r.Summary, &stage.Summary
	sum.Instructions += part.Instructions
	sum.Work += part.Work
	sum.Paths += part.Paths
	sum.Pruned += part.Pruned
	sum.Cases += part.Cases
	sum.Diverged += part.Diverged
	sum.Solver.Queries += part.Solver.Queries
	sum.Solver.SATCalls += part.Solver.SATCalls
	sum.Solver.Seconds += part.Solver.Seconds
	sum.Blocks.Covered, sum.Blocks.Total = max(sum.Blocks.Covered, part.Blocks.Covered), max(sum.Blocks.Total, part.Blocks.Total)
}

func (r *Result) addChopping(stage *explore.Result) {
	sum, part := &r.Summary.Chop, &stage.Summary.Chop
	sum.Snapshots += part.Snapshots
	sum.Recoveries += part.Recoveries
	sum.Slices += part.Slices
	sum.SliceInstructions += part.SliceInstructions
	sum.WholeInstructions += part.WholeInstructions
	sum.Chosen, sum.Dropped, r.Unskipped = part.Chosen, part.Dropped, stage.Unskipped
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
	if refuted := s.refuted.Load(); refuted > 0 && s.found == nil {
		r.addGap(casestore.Gap{Reason: "an input crashed so in the model, but not on the real CPU", Place: s.Program.Main().Name, Count: refuted})
	}
	if s.isSent && s.found == nil {
		r.addGap(casestore.Gap{Reason: "the core's signal came from another process", Place: s.Program.Main().Name, Count: 1})
	}
	slices.SortStableFunc(r.Summary.Gaps, func(a, b casestore.Gap) int { return cmp.Compare(b.Count, a.Count) })
	r.Summary.Instructions += s.judge.instructions.Load()
	r.Summary.Seconds = time.Since(s.started).Seconds()
	if len(r.Found) > 0 {
		r.Summary.Verdict = explore.Reached
		return
	}
	r.Missed, r.Summary.Verdict = []string{s.Target.Text}, explore.Unknown
	if s.isShapeGiven() && len(r.Tried) > 0 && cmp.Or(s.found, s.lead) == nil && r.Waiting == 0 && len(r.Summary.Gaps) == 0 {
		r.Summary.Verdict = explore.Unreachable
	}
}
