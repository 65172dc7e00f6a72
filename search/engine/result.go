package engine

import (
	"errors"
	"slices"
	"time"

	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/internal/blockers"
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
	Covered, Blocks int // of the program itself
	// Working are the program and the libraries that do much of the work, as far as their coverage counts.
	Working     testcase.Modules
	SolverShare float64
	// RunsPerSecond is of the concrete runs of this process.
	RunsPerSecond float64
	// Distance is the least number of blocks that has lain between a state and a target, or -1.
	Distance int
}

// reportedCoverage is that of the cases when they are the product, and else that of the search.
func (s *Search) reportedCoverage() *coverage.Set {
	if len(s.Goals) == 0 || !s.hasStates() {
		return s.Confirmed
	}
	return s.Explored
}

// Progress may be called while Run runs.
func (s *Search) Progress() Progress {
	s.scheduler.mutex.Lock()
	sum, waiting, elapsed := s.scheduler.progress.total(), s.scheduler.waiting(), time.Since(s.Options.Began)
	p := Progress{Elapsed: elapsed, Paths: sum.paths, Waiting: waiting, Distance: s.Steering.leastDistance()}
	s.scheduler.mutex.Unlock()
	if elapsed > 0 {
		p.RunsPerSecond = float64(sum.runs) / elapsed.Seconds()
		p.SolverShare = min(1, sum.solver.Time.Seconds()/elapsed.Seconds()/float64(s.Options.Jobs))
	}
	p.Covered, p.Blocks = s.reportedCoverage().Blocks()
	p.Working = s.reportedCoverage().Modules().Working(s.Program.Main().Name)
	s.cases.mutex.Lock()
	defer s.cases.mutex.Unlock()
	p.Cases = s.cases.stored
	return p
}

// A reporter makes the statistics and the result of a search.
type reporter struct{ search *Search }

func (p *reporter) result(total Statistics) *Result {
	s := p.search
	r := &Result{
		Summary: total.Summary, Waiting: s.scheduler.waiting(), Restart: s.earlier.restart,
		Endings: mostFrequentFirst(total.Summary.Endings), ForkSites: forkSites(total.Summary.Sites),
		InputRead: total.InputRead, NotRun: s.cases.notRun, Unconfirmed: s.cases.unconfirmed,
	}
	if s.cases.out != nil {
		r.Dir = s.cases.out.Dir()
	}
	r.Summary.Cases, r.Summary.Diverged, r.Summary.Gaps = s.cases.stored, s.cases.diverged, p.gaps(total)
	r.Summary.Blocks.Covered, r.Summary.Blocks.Total = s.reportedCoverage().Blocks()
	p.reportGoals(r)
	p.reportFaults(r)
	p.reportGiven(r)
	r.ReportCall(p.search.Program, p.search.cases.doubts)
	for _, p := range s.parts {
		if p.Conclude != nil {
			p.Conclude(&total, r)
		}
	}
	if r.decide(); !s.hasStates() && r.Summary.Verdict != Reached {
		r.Summary.Verdict = Unknown
	}
	r.Summary.Dead = p.deadCode(r.Summary.Verdict)
	return r
}

// decide gives the verdict. Where the model was wrong about one path, it proves nothing about the others.
func (r *Result) decide() {
	if r.Summary.Diverged > 0 {
		r.Summary.Gaps = append(r.Summary.Gaps, testcase.Gap{Reason: "a case ended otherwise on the real CPU", Place: "confirmation", Count: uint64(r.Summary.Diverged)})
	}
	r.Summary.Gaps = testcase.MergeGaps(r.Summary.Gaps)
	r.Summary.Verdict = r.verdict()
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
func (p *reporter) gaps(total Statistics) []testcase.Gap {
	gaps := slices.Clone(total.Summary.Gaps)
	if main := p.search.Program.Main(); main.Graph().Abandoned || p.search.Program.Stopped() != nil {
		gaps = append(gaps, testcase.Gap{Reason: "stopped before the control flow was recovered", Place: main.Name, Count: 1})
	}
	return gaps
}

func (p *reporter) writeResult(r *Result) error {
	s := p.search
	out := s.cases.out
	if out == nil {
		return nil
	}
	r.NameSubject(s.Program, s.Options.Command)
	recoverSmallGraphs(s)
	if r.Summary.Modules = s.reportedCoverage().Modules(); len(s.Goals) == 0 || s.makesSeeds() {
		r.Summary.Blockers = blockers.Find(s.Program, s.reportedCoverage(), &r.Summary)
	}
	err := p.writeWays(r.Summary.Targets)
	if r.Summary.Dead != nil {
		err = errors.Join(err, out.WriteDead(r.Summary.Dead))
	}
	return errors.Join(err, s.reportedCoverage().Report().Write(out), out.WriteSummary(&r.Summary))
}
