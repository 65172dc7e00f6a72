package heuristic

import (
	"math"
	"math/rand/v2"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/pqueue"
	"github.com/binexec/binexec/search/strategy"
)

// A queue is the Explorer of the entries that were held back. That was only a guess, so they get a share
// of the work, evenly among the places where they wait, and all of it when nothing else is left.
type queue struct {
	random *rand.Rand
	places map[[2]uint64]*place // by address and return address
	order  pqueue.Queue[*place] // by work
	credit int64
}

type place struct {
	tickets pqueue.Queue[strategy.Ticket]
	queued  bool
	work    uint64
}

const (
	queueShare = 4       // it gets one part of the work to this many of the strategy's
	entryWork  = 300_000 // for each entry, before it waits among the others again
)

func (q *queue) add(e *strategy.Entry) {
	key := [2]uint64{e.State.PC()}
	if f := e.State.CallStack(); f != nil {
		key[1] = f.Return
	}
	if q.places == nil {
		q.places = map[[2]uint64]*place{}
	}
	if q.places[key] == nil {
		q.places[key] = new(place)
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

// Next implements engine.Explorer.
func (q *queue) Next(_ *engine.Worker, isIdle bool) engine.Job {
	if !isIdle && q.credit <= 0 {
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
			t.Take()
			return engine.Job{Entry: t.Entry, Until: math.MaxUint64, Work: entryWork, Note: p}
		}
	}
	q.credit = 0
	return engine.Job{}
}

// Done implements engine.Explorer. Neither side saves up its share for long.
func (q *queue) Done(_ *engine.Worker, j *engine.Job, r *engine.Report) {
	const pickWork = 500
	if r.Decision == engine.Hold {
		q.add(j.Entry)
	}
	if p, isOwn := j.Note.(*place); isOwn {
		p.work += r.Work + pickWork
		q.credit = max(q.credit-queueShare*int64(r.Work), -queueShare*entryWork)
	} else {
		q.credit += int64(r.Work)
	}
}
