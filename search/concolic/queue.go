package concolic

import (
	"cmp"
	"container/heap"
	"sync"

	"github.com/binexec/binexec/search/internal/share"
)

// A queue shares the entries among workers.
type queue struct {
	mutex   sync.Mutex
	byClass [classes]entries
	turns   share.Turns // of the classes
	yields  yields
	inHand  map[*entry]bool
	kept    []*blob
	// onIdle, unless nil, returns the entries of a new round.
	onIdle func(round int, kept []*blob) []*entry

	serial                           int
	round                            int // the next to start
	optionalBytes, mostOptionalBytes int
}

func newQueue(mostOptionalBytes int) *queue {
	return &queue{turns: make(share.Turns, classes), mostOptionalBytes: mostOptionalBytes, inHand: map[*entry]bool{}}
}

// add reports whether there was room, which only an optional entry may lack.
func (q *queue) add(e *entry) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if e.class.isOptional() && q.optionalBytes > q.mostOptionalBytes {
		return false
	}
	q.push(e)
	return true
}

// push leaves an entry that has waited before in its place.
func (q *queue) push(e *entry) {
	e.serial = cmp.Or(e.serial, q.serial+1)
	if q.serial = max(q.serial, e.serial); e.class.isOptional() {
		q.optionalBytes += e.size()
	}
	heap.Push(&q.byClass[e.class], e)
}

// remember has an input followed again in later rounds.
func (q *queue) remember(input *blob) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.kept = append(q.kept, input)
}

// hold adds an entry that is in hand already.
func (q *queue) hold(e *entry) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.inHand[e] = true
}

// next returns an entry with the round, or nil. The entry is in hand until done.
// Offers come first, so that no branch is solved for that they take.
func (q *queue) next(d duty) (e *entry, round int) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	takes := func(c int) bool { return len(q.byClass[c]) > 0 && d.takes(class(c)) }
	c := int(offered)
	if !takes(c) {
		if c = q.turns.Pick(takes); c < 0 {
			return nil, 0
		}
	}
	if e = heap.Pop(&q.byClass[c]).(*entry); e.class.isOptional() {
		q.optionalBytes -= e.size()
	}
	q.inHand[e] = true
	return e, max(0, q.round-1)
}

func (q *queue) charge(c class, work uint64) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if c != offered {
		q.yields.charge(c, work)
		q.turns.Charge(int(c), work, q.yields.weight(c))
	}
}

// credit notes what an entry of a class has found.
func (q *queue) credit(c class, finds int, isAccepted bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.yields.credit(c, finds, isAccepted)
}

func (q *queue) done(e *entry, work uint64) {
	q.charge(e.class, work)
	q.mutex.Lock()
	defer q.mutex.Unlock()
	delete(q.inHand, e)
	q.renew()
}

// renew starts a round if nothing is left. The lock is held.
func (q *queue) renew() {
	for ; q.onIdle != nil && q.round <= lastRound && q.count() == 0; q.round++ {
		for _, e := range q.onIdle(q.round, q.kept) {
			q.push(e)
		}
	}
}

func (q *queue) count() int {
	count := len(q.inHand)
	for _, h := range q.byClass {
		count += len(h)
	}
	return count
}
