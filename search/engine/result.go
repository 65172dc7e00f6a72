package engine

import (
	"errors"
	"slices"
	"time"

	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/testcase"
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
	Summary testcase.Summary
	Dir     string

	Found  []*Finding // for the targets that were met, in their order
	Missed []string   // the other targets
	// Arrivals get to the stack of a report whose fault cannot be checked.
	Arrivals []*Finding
	Faults   []Fault
	Crashes  []*Finding // the first case of each fault, unless it is among Found
	Misfits  []Misfit   // those that meet a target first

	Waiting     int // states that were still to be explored
	Interrupted bool
	Restart     string // why a resumed search could not take up the saved states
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

// reportedCoverage is that of the cases when they are the product, and else that of the search.
func (s *Search) reportedCoverage() *coverage.Set {
	if len(s.goals) == 0 {
		return s.confirmed
	}
	return s.explored
}

// Progress may be called while Run runs.
func (s *Search) Progress() Progress {
	s.scheduler.mutex.Lock()
	sum, waiting, elapsed := s.scheduler.total(), s.scheduler.waiting(), time.Since(s.options.Began)
	s.scheduler.mutex.Unlock()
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

func (s *Search) result(total account) *Result {
	r := &Result{
		Summary: total.Summary, Waiting: s.scheduler.waiting(), Restart: s.earlier.restart,
		Endings: mostFrequentFirst(total.Summary.Endings), ForkSites: forkSites(total.Summary.Sites),
		InputRead: total.InputRead, Unskipped: s.chopping.unskipped, NotRun: s.cases.notRun, Unconfirmed: s.cases.unconfirmed,
	}
	if s.cases.out != nil {
		r.Dir = s.cases.out.Dir()
	}
	r.Summary.Cases, r.Summary.Diverged, r.Summary.Gaps = s.cases.stored, s.cases.diverged, s.gaps(total)
	r.Summary.Blocks.Covered, r.Summary.Blocks.Total = s.reportedCoverage().Blocks()
	s.reportGoals(r)
	s.reportFaults(r)
	s.reportGiven(r)
	r.Summary.Verdict = r.verdict()
	if r.Summary.PrunedOnAssumption() > 0 {
		r.Summary.Assumes = testcase.PruningAssumption
	}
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

// gaps adds those that show only in the whole.
func (s *Search) gaps(total account) []testcase.Gap {
	gaps := slices.Clone(total.Summary.Gaps)
	isKnown := slices.ContainsFunc(gaps, func(g testcase.Gap) bool { return g.Reason == prunedTooSoon })
	if total.Refuted && total.Summary.PrunedOnAssumption() > 0 && !isKnown {
		gaps = append(gaps, testcase.Gap{Reason: prunedTooSoon, Place: s.program.Main().Name, Count: 1})
	}
	if main := s.program.Main(); main.Graph().Abandoned || s.program.Stopped() != nil {
		gaps = append(gaps, testcase.Gap{Reason: "stopped before the control flow was recovered", Place: main.Name, Count: 1})
	}
	return testcase.MergeGaps(gaps)
}

func (s *Search) writeResult(r *Result) error {
	out := s.cases.out
	if out == nil {
		return nil
	}
	r.NameSubject(s.program, s.options.Command)
	err := s.writeWays(r.Summary.Targets)
	if r.Summary.Dead != nil {
		err = errors.Join(err, out.WriteDead(r.Summary.Dead))
	}
	return errors.Join(err, s.reportedCoverage().Write(out), out.WriteSummary(&r.Summary))
}
