package redundant

import (
	"math"
	"math/rand/v2"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/pqueue"
	"github.com/binexec/binexec/search/internal/share"
	"github.com/binexec/binexec/search/strategy"
)

// A heldQueue is the Explorer of the entries that the heuristic held back. That was only a guess, so they get a share
// of the work, evenly among the places where they wait, and all of it when nothing else is left.
type heldQueue struct {
	random *rand.Rand
	places map[[2]uint64]*heldPlace // by address and return address
	order  pqueue.Queue[*heldPlace] // by work
	credit share.Credit
}

type heldPlace struct {
	tickets pqueue.Queue[strategy.Ticket]
	queued  bool
	work    uint64
}

func newHeldQueue(random *rand.Rand) *heldQueue {
	return &heldQueue{random: random, places: map[[2]uint64]*heldPlace{}, credit: share.Credit{Part: 1.0 / 5}}
}

func (q *heldQueue) add(e *strategy.Entry) {
	key := [2]uint64{e.State.PC()}
	if f := e.State.CallStack(); f != nil {
		key[1] = f.Return
	}
	if q.places[key] == nil {
		q.places[key] = new(heldPlace)
	}
	p := q.places[key]
	e.WaitAside()
	const blur = 16 // early forks come first, but not strictly
	p.tickets.Push(uint64(e.State.Depth()+q.random.IntN(blur)), e.Ticket())
	if !p.queued {
		p.queued = true
		q.order.Push(p.work, p)
	}
}

// Choose implements engine.Explorer.
func (q *heldQueue) Choose(_ *engine.Worker, isIdle bool) engine.Job {
	const entryWork = 300_000 // before an entry waits among the others again
	if isIdle {
		q.credit.Lapse()
	} else if !q.credit.IsDue() {
		return engine.Job{}
	}
	for q.order.Len() > 0 {
		rank, p := q.order.Pop()
		if p.queued = p.tickets.Len() > 0; !p.queued {
			continue
		}
		if q.order.Push(p.work, p); rank < p.work {
			continue
		}
		if _, t := p.tickets.Pop(); !t.Lapsed() {
			return engine.Job{Entry: t.Entry, Until: math.MaxUint64, Work: entryWork, Note: p}
		}
	}
	q.credit.Lapse()
	return engine.Job{}
}

// Done implements engine.Explorer.
func (q *heldQueue) Done(_ *engine.Worker, j *engine.Job, r *engine.Report) {
	const pickWork = 500
	if r.Decision == engine.Hold {
		q.add(j.Entry)
	}
	if p, isOwn := j.Note.(*heldPlace); isOwn {
		p.work += r.Work + pickWork
		q.credit.Pay(r.Work)
	} else {
		q.credit.Earn(r.Work)
	}
}
