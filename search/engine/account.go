package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/binexec/binexec/search/testcase"
)

// An account is what some part of a search has done: this process, an earlier run, or a task.
// Of the Summary it uses what can be added up.
type account struct {
	Summary   testcase.Summary `json:"summary"`
	InputRead bool             `json:"input_read"`
	// Refuted says that a write has left its object, which pruning assumes that none does.
	Refuted bool `json:"refuted"`
}

// plus leaves both as they are. The other follows a in time.
func (a account) plus(other account) account {
	sum, more := &a.Summary, &other.Summary
	sum.Timeline = testcase.ExtendTimeline(sum.Timeline, more.Timeline, sum.Seconds)
	sum.Seconds += more.Seconds
	sum.AddCounts(more)
	sum.Chop.Chosen, sum.Chop.Dropped = union(sum.Chop.Chosen, more.Chop.Chosen), union(sum.Chop.Dropped, more.Chop.Dropped)
	sum.Gaps = testcase.MergeGaps(sum.Gaps, more.Gaps)
	a.InputRead, a.Refuted = a.InputRead || other.InputRead, a.Refuted || other.Refuted
	return a
}

func union(names, more []string) []string {
	names = slices.Clip(names)
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// takeAccounts is given a worker's counts, and takes its gaps, along with the steps that they are of.
func (s *scheduler) takeAccounts(w *worker, counts counts) {
	s.counts[w.index] = counts
	s.timeline.note(s.total)
	if len(w.tally.gaps) > 0 {
		for g, count := range w.tally.gaps {
			s.gaps[g] += count
		}
		clear(w.tally.gaps)
	}
}

// own returns the counts of this process.
func (s *scheduler) own() (sum counts) {
	for _, c := range s.counts {
		sum.add(c)
	}
	return sum
}

// total adds what has been done elsewhere, as far as progress is told by it.
func (s *scheduler) total() counts {
	sum, other := s.own(), &s.elsewhere.Summary
	sum.paths, sum.work, sum.solver.Queries = sum.paths+other.Paths, sum.work+other.Work, sum.solver.Queries+other.Solver.Queries
	return sum
}

// A statement is a copy of what the scheduler knows of a search's account.
type statement struct {
	counts                   counts
	gaps                     map[gap]uint64
	evicted, assumed, proved uint64
	elsewhere                account
}

// statement is called under the lock.
func (s *scheduler) statement() statement {
	return statement{s.own(), maps.Clone(s.gaps), s.evicted, s.dropped.count, s.dropped.proved, s.elsewhere}
}

// account returns that of the whole search. The workers, if given, have stopped, and add what only they know.
func (s *Search) account(st statement, workers []*worker) account {
	own := account{InputRead: st.counts.symbolicReads > 0}
	own.Summary = testcase.Summary{
		Seconds: time.Since(s.options.Began).Seconds(), Instructions: st.counts.instructions, Work: st.counts.work,
		Paths: st.counts.paths, Forks: st.counts.forks, Pruned: st.assumed + st.proved, PrunedByProof: st.proved, Evicted: st.evicted,
	}
	own.Summary.AskedInVain = s.lacks.all()
	own.Refuted = s.pruner != nil && s.pruner.isRefuted.Load()
	solver, stats := &own.Summary.Solver, st.counts.solver
	solver.Queries, solver.SATCalls, solver.Seconds = stats.Queries, stats.SATCalls, stats.Time.Seconds()
	s.chopping.report(&own.Summary)
	for g, count := range st.gaps {
		own.Summary.Gaps = append(own.Summary.Gaps, testcase.Gap{Reason: g.reason, Place: s.program.Describe(g.site), Count: count})
	}
	own.Summary.Gaps = append(own.Summary.Gaps, s.reportGaps()...)
	if len(workers) > 0 {
		s.addDetails(&own, workers)
	}
	return st.elsewhere.plus(own)
}

func (s *Search) addDetails(own *account, workers []*worker) {
	if s.autoSkip != nil {
		own.Summary.Chop.Chosen, own.Summary.Chop.Dropped = s.autoSkip.chooser.Choices()
	}
	own.Summary.Timeline = s.scheduler.timeline.growth()
	own.Summary.Endings = map[string]uint64{}
	for _, w := range workers {
		for e, count := range w.tally.endings {
			own.Summary.Endings[e.String()] += count
		}
		for _, c := range w.tally.sites {
			own.Summary.Sites = append(own.Summary.Sites, testcase.Site{Place: s.program.Describe(c.site), Forks: c.forks, Queries: c.queries, Seconds: c.time.Seconds()})
		}
	}
}
