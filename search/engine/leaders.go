package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
)

// A leader is a given input whose path has yet to be forked along.
type leader struct {
	witness      expr.Witness
	instructions uint64
	tries        int
}

// leaders wait for their tours, which get half of the work. Those that found something go first.
type leaders struct {
	waiting  []leader
	novel    int // how many did, while they are being added
	credit   int64
	machines []*machine.Machine // by worker
}

const (
	leaderWork = 10 * tourWork
	// The state that a leader leads to may be running each time that it asks.
	leaderTries = 64
)

func (s *scheduler) addLeader(scout *machine.State, found []discovery) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	l, at := &s.leaders, len(s.leaders.waiting)
	if len(found) > 0 {
		s.onNovelty(scout, found)
		at = l.novel
		l.novel++
	}
	l.waiting = slices.Insert(l.waiting, at, leader{witness: scout.Witness(), instructions: scout.Instructions()})
}

// lead starts the next leader's tour if its share allows.
func (s *scheduler) lead(worker int) {
	l := &s.leaders
	if len(l.waiting) == 0 || l.credit < 0 || len(s.tours) > 0 || s.living == 0 {
		return
	}
	m, next := l.machines[worker], l.waiting[0]
	l.waiting = l.waiting[1:]
	admits := func(state *machine.State) bool { return m.Admits(state, next.witness) }
	e := s.holder(admits, func(cond *expr.Expr) bool { return m.Evaluator().Eval(cond, next.witness) != 0 })
	switch {
	case e == nil:
	case !s.isFree(e):
		if next.tries++; next.tries < leaderTries {
			l.waiting = append(l.waiting, next)
		}
	default:
		s.startTour(&tour{entry: e, until: next.instructions + 1, work: leaderWork, isLed: true}, next.witness)
	}
}

// settle takes in the work of any job.
func (l *leaders) settle(done job, work uint64) {
	if done.tour != nil && done.tour.isLed {
		l.credit -= int64(work)
	} else {
		l.credit = min(l.credit+int64(work), leaderWork)
	}
}
