package explore

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/binexec/binexec/internal/casestore"
	"github.com/binexec/binexec/internal/coverage"
)

// The verdicts.
const (
	Reached     = "reached"
	Unreachable = "unreachable"
	Exhausted   = "exhausted"
	Unknown     = "unknown"
)

// A Result is the account of a search.
type Result struct {
	Summary casestore.Summary
	Dir     string

	Found   []*Finding // for the targets that were met, in their order
	Missed  []string   // the other targets
	Crashes []*Finding
	Misfits []Misfit // those that meet a target first

	Waiting     int // states that were still to be explored
	Interrupted bool
	Endings     []Count
	ForkSites   []Count
	InputRead   bool
	Unskipped   []string // the named functions that are never skipped, each with the reason

	NotRun      int    // cases that the real CPU has not seen
	Unconfirmed string // why, unless the user asked for that
}

// Progress is a view of a search that is under way.
type Progress struct {
	Elapsed         time.Duration
	Paths           uint64
	Waiting, Cases  int
	Covered, Blocks int
	SolverShare     float64
	// Distance is the least number of blocks that has lain between a state and a target, or -1.
	Distance int
}

func (s *Search) totals() (sum counts, waiting int, elapsed time.Duration) {
	s.scheduler.mutex.Lock()
	defer s.scheduler.mutex.Unlock()
	for _, c := range s.scheduler.counts {
		sum.add(c)
	}
	return sum, s.scheduler.living, time.Since(s.created)
}

// reportedCoverage is that of the cases when they are the product, and else that of the search.
func (s *Search) reportedCoverage() *coverage.Set {
	if len(s.goals) == 0 {
		return s.confirmed
	}
	return s.explored
}

// Progress may be called while Run runs.
func (s *Search) Progress() Progress {
	sum, waiting, elapsed := s.totals()
	p := Progress{Elapsed: elapsed, Paths: sum.paths, Waiting: waiting, Distance: s.nearest()}
	if elapsed > 0 {
		p.SolverShare = min(1, sum.solver.Time.Seconds()/elapsed.Seconds()/float64(s.options.Jobs))
	}
	p.Covered, p.Blocks = s.reportedCoverage().Blocks()
	s.cases.mutex.Lock()
	defer s.cases.mutex.Unlock()
	p.Cases = s.cases.stored
	return p
}

func (s *Search) result(workers []*worker) *Result {
	sum, waiting, elapsed := s.totals()
	r := &Result{
		Crashes: s.cases.crashes, Waiting: waiting,
		InputRead: sum.symbolicReads > 0, NotRun: s.cases.notRun, Unconfirmed: s.cases.unconfirmed,
	}
	if s.cases.out != nil {
		r.Dir = s.cases.out.Dir()
	}
	r.Summary = casestore.Summary{
		Seconds: elapsed.Seconds(), Instructions: sum.instructions, Work: sum.work, Paths: sum.paths, Pruned: s.prunedCount(),
		Cases: s.cases.stored, Diverged: s.cases.diverged, Gaps: s.gaps(workers),
	}
	r.Summary.Blocks.Covered, r.Summary.Blocks.Total = s.reportedCoverage().Blocks()
	s.chopping.report(r)
	if s.autoSkip != nil {
		r.Summary.Chop.Chosen, r.Summary.Chop.Dropped = s.autoSkip.chooser.Choices()
	}
	r.Summary.Timeline = s.scheduler.timeline.growth()
	solver := &r.Summary.Solver
	solver.Queries, solver.SATCalls, solver.Seconds = sum.solver.Queries, sum.solver.SATCalls, sum.solver.Time.Seconds()

	endings, forks := map[string]uint64{}, map[string]uint64{}
	for _, w := range workers {
		for e, count := range w.tally.endings {
			endings[e.String()] += count
		}
		for _, f := range w.tally.forks {
			forks[s.program.Describe(f.site)] += f.count
		}
	}
	r.Endings, r.ForkSites = mostFrequentFirst(endings), mostFrequentFirst(forks)

	for _, g := range s.goals {
		if g.met.Load() {
			r.Found = append(r.Found, g.finding)
		} else {
			r.Missed = append(r.Missed, g.Text)
		}
	}
	s.reportGiven(r)
	r.Summary.Verdict = r.verdict()
	r.Summary.Dead = s.deadCode(r.Summary.Verdict)
	return r
}

func (r *Result) verdict() string {
	switch {
	case len(r.Found) > 0 && len(r.Missed) == 0:
		return Reached
	case r.Waiting > 0 || len(r.Summary.Gaps) > 0:
		return Unknown
	case len(r.Missed) > 0:
		return Unreachable
	}
	return Exhausted
}

func (s *Search) gaps(workers []*worker) []casestore.Gap {
	merged := map[gap]uint64{}
	for _, w := range workers {
		for g, count := range w.tally.gaps {
			merged[g] += count
		}
	}
	gaps := append([]casestore.Gap{}, s.reportGaps()...)
	for g, count := range merged {
		gaps = append(gaps, casestore.Gap{Reason: g.reason, Place: s.program.Describe(g.site), Count: count})
	}
	if shed := s.scheduler.shed; shed > 0 {
		gaps = append(gaps, casestore.Gap{Reason: "state dropped at the memory limit", Place: s.program.Main().Name, Count: shed})
	}
	slices.SortFunc(gaps, func(a, b casestore.Gap) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Place, b.Place))
	})
	return gaps
}

func (s *Search) writeResult(r *Result) error {
	out := s.cases.out
	if out == nil {
		return nil
	}
	var err error
	if r.Summary.Dead != nil {
		err = out.WriteDead(r.Summary.Dead)
	}
	return errors.Join(err, s.reportedCoverage().Write(out), out.WriteSummary(&r.Summary))
}
