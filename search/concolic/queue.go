package concolic

import (
	"container/heap"
	"slices"
	"sync"
)

// A queue shares the entries among workers.
type queue struct {
	mutex    sync.Mutex
	changed  *sync.Cond
	byClass  [classes]entries
	inHand   map[*entry]uint64 // with what each was charged in advance
	kept     []*blob
	examined []*entry // lately, so that their cases may not have been written yet
	onIdle   func(round int, kept []*blob) []*entry

	spent  [classes]uint64 // work, divided by the share
	latest [classes]uint64 // what the last entry added to that
	clock  uint64          // what the class that was last picked had spent

	serial                           int
	round                            int // the next to start
	optionalBytes, mostOptionalBytes int
	waits, closed                    bool
}

func newQueue(waits bool, mostOptionalBytes int) *queue {
	q := &queue{waits: waits, mostOptionalBytes: mostOptionalBytes, inHand: map[*entry]uint64{}}
	q.changed = sync.NewCond(&q.mutex)
	return q
}

// add reports whether there was room, which only an optional entry may lack.
func (q *queue) add(e *entry) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if e.class.isOptional() && q.optionalBytes > q.mostOptionalBytes {
		return false
	}
	q.pushNew(e)
	return true
}

func (q *queue) pushNew(e *entry) {
	e.serial = q.serial + 1
	q.push(e)
}

func (q *queue) push(e *entry) {
	if q.serial = max(q.serial, e.serial); e.class.isOptional() {
		q.optionalBytes += e.size()
	}
	heap.Push(&q.byClass[e.class], e)
	q.changed.Broadcast()
}

// restore takes in what an earlier run left.
func (q *queue) restore(entries []*entry, round int) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.round = round
	for _, e := range entries {
		q.push(e)
	}
}

// remember has an input followed again in later rounds.
func (q *queue) remember(input *blob) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.kept = append(q.kept, input)
}

func (q *queue) noteExamined(e *entry) {
	const most = 32 // more than can wait for the real CPU
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.examined = append(slices.Delete(q.examined, 0, max(0, len(q.examined)+1-most)), e)
}

// next returns an entry with the round, or nil: at the end, or at once unless it waits. done or giveBack must follow an entry.
func (q *queue) next(d duty, waits bool) (e *entry, round int) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for !q.closed {
		if e := q.pop(d); e != nil {
			// The cluster takes many before it has done any, and they must not all be of one class.
			if q.inHand[e] = 0; d == following {
				q.inHand[e] = max(1, q.latest[e.class])
				q.spent[e.class] += q.inHand[e]
			}
			return e, max(0, q.round-1)
		}
		switch isIdle := len(q.inHand) == 0 && q.count() == 0; {
		case !waits:
			return nil, 0
		case isIdle && q.round <= lastRound:
			for _, e := range q.onIdle(q.round, q.kept) {
				q.pushNew(e)
			}
			q.round++
		case isIdle && !q.waits:
			q.closed = true
			q.changed.Broadcast()
		default:
			q.changed.Wait()
		}
	}
	return nil, 0
}

// pop runs offers first, so that no branch is solved for that they take. Then comes the class that is furthest behind its share.
func (q *queue) pop(d duty) *entry {
	best := offered
	switch hasOffers := len(q.byClass[offered]) > 0; {
	case hasOffers && d == following:
		return nil
	case hasOffers:
	case d == running:
		best = unchecked
	default:
		best = q.furthestBehind(d)
	}
	if len(q.byClass[best]) == 0 {
		return nil
	}
	e := heap.Pop(&q.byClass[best]).(*entry)
	if best.isOptional() {
		q.optionalBytes -= e.size()
	}
	return e
}

// furthestBehind returns offered if the other classes are empty.
func (q *queue) furthestBehind(d duty) class {
	best := offered
	for c := range offered {
		if len(q.byClass[c]) == 0 || !d.takes(c) {
			q.spent[c] = max(q.spent[c], q.clock) // an idle class saves nothing up
		} else if best == offered || q.spent[c] < q.spent[best] {
			best = c
		}
	}
	if best != offered {
		q.clock = q.spent[best]
	}
	return best
}

func (q *queue) done(e *entry, work uint64) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.release(e); e.class != offered {
		q.latest[e.class] = work / shares()[e.class]
		q.spent[e.class] += q.latest[e.class]
	}
}

// giveBack has entries that have not been started wait again, in their old places.
func (q *queue) giveBack(entries ...*entry) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, e := range entries {
		q.release(e)
		q.push(e)
	}
}

// interrupt is like giveBack, for an entry that has been started.
func (q *queue) interrupt(e *entry) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	e.retries = true
	q.release(e)
	q.push(e)
}

func (q *queue) release(e *entry) {
	q.spent[e.class] -= q.inHand[e]
	delete(q.inHand, e)
	q.changed.Broadcast()
}

func (q *queue) close() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.closed = true
	q.changed.Broadcast()
}

func (q *queue) waiting() int {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.count()
}

func (q *queue) count() (count int) {
	for _, h := range q.byClass {
		count += len(h)
	}
	return count
}
