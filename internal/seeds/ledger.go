package seeds

import (
	"cmp"
	"crypto/sha1"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/binexec/binexec/internal/casestore"
	"github.com/binexec/binexec/internal/guest"
	"github.com/binexec/binexec/internal/machine"
)

// The gaps that are not the machine's.
const (
	gapHang     = "an input ran for too long"
	gapCooled   = "a hot loop was followed with concrete values"
	gapLongPath = "an input was not followed to its end"
	gapNoTime   = "an input's time ran out with branches left"
	gapSolver   = "the solver gave up"
	gapDropped  = "an input that covers nothing new was dropped, since so many wait"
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

// A tally is the counts of a summary.
type tally struct {
	Read, Solved, Written int
	Followed              uint64
	Effort                effort
	Gaps                  map[gap]uint64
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

// A ledger is what has been done, in all workers and all runs.
type ledger struct {
	mutex sync.Mutex
	tally tally
	known map[digest]standing
}

func newLedger() *ledger {
	return &ledger{tally: tally{Gaps: map[gap]uint64{}}, known: map[digest]standing{}}
}

func (l *ledger) add(more tally) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	t := &l.tally
	t.Read, t.Solved, t.Written, t.Followed = t.Read+more.Read, t.Solved+more.Solved, t.Written+more.Written, t.Followed+more.Followed
	t.Effort.add(more.Effort)
	for g, count := range more.Gaps {
		t.Gaps[g] += count
	}
}

func (l *ledger) addGap(reason string, site machine.Site) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.tally.Gaps[gap{reason, site}]++
}

func (l *ledger) standingOf(data []byte) standing {
	sum := sha1.Sum(data)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.known[sum]
}

// mark counts each content once.
func (l *ledger) mark(data []byte, s standing) {
	sum := sha1.Sum(data)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch {
	case l.known[sum]&s != 0:
	case s == wasRead:
		l.tally.Read++
	default:
		l.tally.Written++
	}
	l.known[sum] |= s
}

func (l *ledger) total() tally {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	t := l.tally
	t.Gaps = maps.Clone(t.Gaps)
	return t
}

func (t *tally) report(program *guest.Program, s *casestore.Summary) {
	s.Paths, s.Instructions, s.Work = t.Followed, t.Effort.Instructions, t.Effort.Work
	s.Solver.Queries, s.Solver.SATCalls, s.Solver.Seconds = t.Effort.Queries, t.Effort.SATCalls, t.Effort.SolverTime.Seconds()
	for g, count := range t.Gaps {
		place := program.Main().Name
		if g.Site != (machine.Site{}) {
			place = program.Describe(g.Site)
		}
		s.Gaps = append(s.Gaps, casestore.Gap{Reason: g.Reason, Place: place, Count: count})
	}
	slices.SortFunc(s.Gaps, func(a, b casestore.Gap) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Place, b.Place))
	})
}
