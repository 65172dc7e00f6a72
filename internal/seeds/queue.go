package seeds

import (
	"container/heap"
	"slices"
	"sync"
)

// A class says why an input waits.
type class uint8

const (
	newEdges   class = iota // it takes an edge that none did before
	newCounts               // it takes some edge more or less often
	stepping                // it covers nothing new, but takes a branch in a new context
	revisited               // all its choices are to be flipped, whatever other inputs have done there
	descendant              // it covers nothing new, but gets further than a revisited one
	unchecked               // it has yet to be run with checks on memory
	offered                 // it has yet to be run
	classes
)

func (c class) isOptional() bool { return c == stepping || c == descendant }

// shares says how the classes divide the work, while they all have entries.
func shares() [offered]uint64 {
	return [...]uint64{newEdges: 8, newCounts: 1, stepping: 1, revisited: 3, descendant: 3, unchecked: 1}
}

// An entry is an input that waits to be followed.
type entry struct {
	class    class
	name     string // of an offered one
	data     []byte
	distance uint32 // from a target
	gain     int    // edges that it added
	serial   int
	// instructions is the length of its run, if it is unchecked.
	instructions uint64
	// course, unless nil, is the choices that it was meant to make, of which a checksum may have spoilt one.
	course []key
	// A descendant is its ancestor as far as the choice at from.
	lineage *lineage
	from    int
}

// entries is a heap: the nearest to a target first, then those that added most, then the old.
type entries []*entry

func (h entries) Len() int      { return len(h) }
func (h entries) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *entries) Push(x any)   { *h = append(*h, x.(*entry)) }

func (h entries) Less(i, j int) bool {
	switch x, y := h[i], h[j]; {
	case x.distance != y.distance:
		return x.distance < y.distance
	case x.gain != y.gain:
		return x.gain > y.gain
	default:
		return x.serial < y.serial
	}
}

func (h *entries) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	return e
}

// A queue shares the entries among workers.
type queue struct {
	mutex   sync.Mutex
	changed *sync.Cond
	byClass [classes]entries
	kept    [][]byte
	onIdle  func(round int, kept [][]byte) []*entry

	spent [offered]uint64 // work, divided by the share
	clock uint64          // what the class that was last picked had spent

	serial, busy  int
	round         int // the next to start
	optionalBytes int
	waits, closed bool
}

func newQueue(waits bool) *queue {
	q := &queue{waits: waits}
	q.changed = sync.NewCond(&q.mutex)
	return q
}

func (q *queue) add(e *entry) {
	const mostOptionalBytes = 128 << 20
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if e.class.isOptional() {
		if q.optionalBytes > mostOptionalBytes {
			return
		}
		q.optionalBytes += e.size()
	}
	q.push(e)
}

func (e *entry) size() int { return 100 + len(e.data) + 8*len(e.course) }

func (q *queue) push(e *entry) {
	q.serial++
	e.serial = q.serial
	heap.Push(&q.byClass[e.class], e)
	q.changed.Signal()
}

// remember has an input followed again in later rounds.
func (q *queue) remember(data []byte) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.kept = append(q.kept, data)
}

// next waits for an entry, and returns it with the round, or nil at the end. done must follow an entry.
func (q *queue) next() (e *entry, round int) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for !q.closed {
		if e := q.pop(); e != nil {
			q.busy++
			return e, max(0, q.round-1)
		}
		switch {
		case q.busy == 0 && q.round <= lastRound:
			for _, e := range q.onIdle(q.round, q.kept) {
				q.push(e)
			}
			q.round++
		case q.busy == 0 && !q.waits:
			q.closed = true
			q.changed.Broadcast()
		default:
			q.changed.Wait()
		}
	}
	return nil, 0
}

// pop runs offers first, so that no branch is solved for that they take. Then comes the class that is furthest behind its share.
func (q *queue) pop() *entry {
	if len(q.byClass[offered]) > 0 {
		return heap.Pop(&q.byClass[offered]).(*entry)
	}
	best := offered
	for c := range offered {
		if len(q.byClass[c]) == 0 {
			q.spent[c] = max(q.spent[c], q.clock) // an idle class saves nothing up
		} else if best == offered || q.spent[c] < q.spent[best] {
			best = c
		}
	}
	if best == offered {
		return nil
	}
	q.clock = q.spent[best]
	e := heap.Pop(&q.byClass[best]).(*entry)
	if best.isOptional() {
		q.optionalBytes -= e.size()
	}
	return e
}

func (q *queue) done(e *entry, work uint64) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.busy--; e.class != offered {
		q.spent[e.class] += work / shares()[e.class]
	}
}

func (q *queue) close() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.closed = true
	q.changed.Broadcast()
}

func (q *queue) waiting() (count int) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, h := range q.byClass {
		count += len(h)
	}
	return count
}
