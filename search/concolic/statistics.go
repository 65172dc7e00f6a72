package concolic

import (
	"crypto/sha1"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/testcase"
)

// The gaps that are not the machine's.
const (
	gapHang        = "an input ran for too long"
	gapConcretised = "a hot loop was followed with concrete values"
	gapLongPath    = "an input was not followed to its end"
	gapNoTime      = "an input's time ran out with branches left"
	gapSolver      = "the solver gave up"
	gapDropped     = "an input that covers nothing new was dropped, since so many wait"
)

// A gap with no site is put down to the program as a whole.
type gap struct {
	Reason string
	Site   machine.Site
}

// effort is what machines have spent.
type effort struct {
	Instructions, Work, Queries, SATCalls uint64
	SolverTime                            time.Duration
}

// counts are those of a summary.
type counts struct {
	Read, Solved, Written int
	Followed              uint64
	Effort                effort
	Gaps                  map[gap]uint64
	Sites                 map[machine.Site]effort // the solver's, for each branch
}

func (e *effort) add(more effort) {
	e.Instructions += more.Instructions
	e.Work += more.Work
	e.Queries += more.Queries
	e.SATCalls += more.SATCalls
	e.SolverTime += more.SolverTime
}

func (e effort) since(old effort) effort {
	return effort{e.Instructions - old.Instructions, e.Work - old.Work, e.Queries - old.Queries, e.SATCalls - old.SATCalls, e.SolverTime - old.SolverTime}
}

// A standing says what has been done with some content.
type standing uint8

const (
	wasRead standing = 1 << iota
	wasWritten
)

type digest = [sha1.Size]byte

// statistics is what has been done, in all workers and all runs.
type statistics struct {
	mutex  sync.Mutex
	counts counts
	known  map[digest]standing
}

func newStatistics() *statistics {
	return &statistics{counts: counts{Gaps: map[gap]uint64{}, Sites: map[machine.Site]effort{}}, known: map[digest]standing{}}
}

func (l *statistics) add(more counts) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	t := &l.counts
	t.Read, t.Solved, t.Written, t.Followed = t.Read+more.Read, t.Solved+more.Solved, t.Written+more.Written, t.Followed+more.Followed
	t.Effort.add(more.Effort)
	for g, count := range more.Gaps {
		t.Gaps[g] += count
	}
	for site, spent := range more.Sites {
		spent.add(t.Sites[site])
		t.Sites[site] = spent
	}
}

// chargeSolving puts the queries since some moment down to a branch.
func (w *worker) chargeSolving(site uint64, before solver.Stats) {
	if now := w.follower.Solver().Stats(); now.Queries > before.Queries {
		w.statistics.add(counts{Sites: map[machine.Site]effort{w.siteOf(site): {Queries: now.Queries - before.Queries, SolverTime: now.Time - before.Time}}})
	}
}

// noteGrowth extends the timeline, if blocks have been gained.
func (e *Engine) noteGrowth() {
	e.statistics.mutex.Lock()
	defer e.statistics.mutex.Unlock()
	t := &e.statistics.counts
	e.examiner.NoteGrowth(t.Followed, t.Effort.Work, t.Effort.Queries)
}

// wholeTimeline puts this run's moments after those of the summary that it is about to replace.
func (e *Engine) wholeTimeline(out string, own []testcase.Moment) (moments []testcase.Moment) {
	if last, err := testcase.ReadSummary(out); err == nil && e.earlier > 0 {
		moments = slices.DeleteFunc(last.Timeline, func(m testcase.Moment) bool { return m.Seconds > e.earlier })
	}
	return testcase.ExtendTimeline(moments, own, e.earlier)
}

func (l *statistics) addGap(reason string, site machine.Site) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.counts.Gaps[gap{reason, site}]++
}

func (l *statistics) standingOf(data []byte) standing {
	sum := sha1.Sum(data)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.known[sum]
}

// mark counts each content once.
func (l *statistics) mark(data []byte, s standing) {
	sum := sha1.Sum(data)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch {
	case l.known[sum]&s != 0:
	case s == wasRead:
		l.counts.Read++
	default:
		l.counts.Written++
	}
	l.known[sum] |= s
}

func (l *statistics) total() counts {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	t := l.counts
	t.Gaps, t.Sites = maps.Clone(t.Gaps), maps.Clone(t.Sites)
	return t
}

func (t *counts) report(program *guest.Program, s *testcase.Summary) {
	s.Paths, s.Instructions, s.Work = t.Followed, t.Effort.Instructions, t.Effort.Work
	s.Solver.Queries, s.Solver.SATCalls, s.Solver.Seconds = t.Effort.Queries, t.Effort.SATCalls, t.Effort.SolverTime.Seconds()
	for g, count := range t.Gaps {
		place := program.Main().Name
		if g.Site != (machine.Site{}) {
			place = program.Describe(g.Site)
		}
		s.Gaps = append(s.Gaps, testcase.Gap{Reason: g.Reason, Place: place, Count: count})
	}
	for site, spent := range t.Sites {
		s.Sites = append(s.Sites, testcase.Site{Place: program.Describe(site), Queries: spent.Queries, Seconds: spent.SolverTime.Seconds()})
	}
	s.Gaps, s.Sites = testcase.MergeGaps(s.Gaps), testcase.MergeSites(s.Sites)
}
