package engine

import (
	"math"
	"math/rand/v2"

	"github.com/binexec/binexec/search/internal/pqueue"
	"github.com/binexec/binexec/search/strategy"
)

// A backlog holds the entries that were found familiar. That is only a guess, so they get a share of the work,
// evenly among the places where they wait, and all of it when nothing else is left.
type backlog struct {
	piles  map[[2]uint64]*pile // by address and return address
	order  pqueue.Queue[*pile] // by work
	credit int64
}

type pile struct {
	tickets pqueue.Queue[strategy.Ticket]
	queued  bool
	work    uint64
}

const (
	backlogShare = 4       // it gets one part of the work to this many of the strategy's
	backlogWork  = 300_000 // for each entry, before it waits among the others again
)

func (b *backlog) add(e *strategy.Entry, random *rand.Rand) {
	place := [2]uint64{e.State.PC()}
	if f := e.State.CallStack(); f != nil {
		place[1] = f.Return
	}
	if b.piles == nil {
		b.piles = map[[2]uint64]*pile{}
	}
	if b.piles[place] == nil {
		b.piles[place] = new(pile)
	}
	p := b.piles[place]
	e.WaitAside()
	const blur = 16 // early forks come first, but not strictly
	p.tickets.Push(uint64(e.State.Depth()+random.IntN(blur)), e.Ticket())
	if !p.queued {
		p.queued = true
		b.order.Push(p.work, p)
	}
}

// next returns a job with no entry if the backlog is empty.
func (b *backlog) next() job {
	for b.order.Len() > 0 {
		rank, p := b.order.Pop()
		if p.queued = p.tickets.Len() > 0; !p.queued {
			continue
		}
		if b.order.Push(p.work, p); rank < p.work {
			continue
		}
		if _, t := p.tickets.Pop(); !t.Lapsed() {
			t.Take()
			return job{entry: t.Entry, tour: &tour{entry: t.Entry, until: math.MaxUint64, work: backlogWork}, pile: p}
		}
	}
	b.credit = 0
	return job{}
}

// settle takes in the work of any job. Neither side saves up its share for long.
func (b *backlog) settle(done job, work uint64) {
	const pickWork = 500
	if done.pile == nil {
		b.credit += int64(work)
		return
	}
	done.pile.work += work + pickWork
	b.credit = max(b.credit-backlogShare*int64(work), -backlogShare*backlogWork)
}
