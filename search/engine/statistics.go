package engine

import (
	"maps"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/search/testcase"
)

// Statistics are what some part of a search has done: this process, an earlier run, or a task.
// Of the Summary it uses what can be added up.
type Statistics struct {
	Summary   testcase.Summary `json:"summary"`
	InputRead bool             `json:"input_read"`
	// Refuted says that a write has left its object, which pruning assumes that none does.
	Refuted bool `json:"refuted"`
}

// plus leaves both as they are. The other follows a in time.
func (a Statistics) plus(other Statistics) Statistics {
	sum, more := &a.Summary, &other.Summary
	sum.Timeline = testcase.ExtendTimeline(sum.Timeline, more.Timeline, sum.Seconds)
	sum.Seconds += more.Seconds
	sum.Add(more)
	a.InputRead, a.Refuted = a.InputRead || other.InputRead, a.Refuted || other.Refuted
	return a
}

// progress is what the scheduler has been told of the workers' counts.
type progress struct {
	scheduler *scheduler
	counts    []counts // by worker
	timeline  timeline
}

// takeCounts is given a worker's counts, and takes its gaps, along with the steps that they are of.
func (p *progress) takeCounts(w *Worker, counts counts) {
	p.counts[w.Index] = counts
	p.timeline.note(p.total)
	if len(w.Counters.gaps) > 0 {
		for g, count := range w.Counters.gaps {
			p.scheduler.gaps[g] += count
		}
		clear(w.Counters.gaps)
	}
}

// own returns the counts of this process.
func (p *progress) own() (sum counts) {
	for _, c := range p.counts {
		sum.add(c)
	}
	return sum
}

// total adds what has been done elsewhere, as far as progress is told by it.
func (p *progress) total() counts {
	sum, other := p.own(), &p.scheduler.elsewhere.Summary
	sum.paths, sum.work, sum.solver.Queries = sum.paths+other.Paths, sum.work+other.Work, sum.solver.Queries+other.Solver.Queries
	return sum
}

// counted is a copy of what the scheduler and the parts have counted.
type counted struct {
	counts           counts
	gaps             map[gap]uint64
	parts, elsewhere Statistics
}

// counted is called under the lock.
func (p *reporter) counted() counted {
	s := p.search
	st := counted{counts: s.scheduler.progress.own(), gaps: maps.Clone(s.scheduler.gaps), elsewhere: s.scheduler.elsewhere}
	st.parts.Summary.Evicted = s.scheduler.spiller.evicted
	for _, p := range s.parts {
		if p.Count != nil {
			p.Count(&st.parts)
		}
	}
	return st
}

// statistics returns that of the whole search. The workers, if given, have stopped, and add what only they know.
func (p *reporter) statistics(st counted, workers []*Worker) Statistics {
	s := p.search
	own, sum := st.parts, st.counts
	own.InputRead, own.Summary.Seconds = sum.symbolicReads > 0, time.Since(s.Options.Began).Seconds()
	own.Summary.Instructions, own.Summary.Work, own.Summary.Paths, own.Summary.Forks = sum.instructions, sum.work, sum.paths, sum.forks
	own.Summary.Merged, own.Summary.AskedInVain = sum.merged, s.lacks.all()
	solver, stats := &own.Summary.Solver, st.counts.solver
	solver.Queries, solver.SATCalls, solver.Seconds = stats.Queries, stats.SATCalls, stats.Time.Seconds()
	for g, count := range st.gaps {
		own.Summary.Gaps = append(own.Summary.Gaps, testcase.Gap{Reason: g.reason, Place: s.PlaceOf(g.site), Count: count})
	}
	own.Summary.Gaps = append(own.Summary.Gaps, p.reportGaps()...)
	if len(workers) > 0 {
		p.addDetails(&own, workers)
	}
	return st.elsewhere.plus(own)
}

// PlaceOf names the site of a gap or a query.
func (s *Search) PlaceOf(site machine.Site) string {
	if site == (machine.Site{}) {
		return s.Program.Main().Name
	}
	return s.Program.Describe(site)
}

func (p *reporter) addDetails(own *Statistics, workers []*Worker) {
	own.Summary.Timeline = p.search.scheduler.progress.timeline.growth()
	own.Summary.Endings = map[string]uint64{}
	for _, w := range workers {
		for e, count := range w.allCounters.own.endings {
			own.Summary.Endings[e.String()] += count
		}
		for _, c := range w.allCounters.own.sites {
			own.Summary.Sites = append(own.Summary.Sites, testcase.Site{Place: p.search.Program.Describe(c.site), Forks: c.forks, Queries: c.queries, Seconds: c.time.Seconds()})
		}
	}
}

// counts are running totals.
type counts struct {
	paths, forks, merged, runs, work, instructions, symbolicReads uint64
	solver                                                        solver.Stats
}

func (c *counts) addMachine(m *machine.Machine) {
	stats := m.Stats()
	c.add(counts{work: m.Work(), merged: stats.Merged, instructions: stats.Instructions, symbolicReads: stats.SymbolicReads, solver: m.Solver().Stats()})
}

func (c *counts) add(other counts) {
	c.paths += other.paths
	c.forks += other.forks
	c.merged += other.merged
	c.runs += other.runs
	c.work += other.work
	c.instructions += other.instructions
	c.symbolicReads += other.symbolicReads
	c.solver.Queries += other.solver.Queries
	c.solver.SATCalls += other.solver.SATCalls
	c.solver.Time += other.solver.Time
}
