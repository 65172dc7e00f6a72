package seeds

import (
	"container/heap"
	"slices"
	"sync"
)

// A class says why an input waits.
type class uint8

const (
	newEdges  class = iota // it takes an edge that none did before
	newCounts              // it takes some edge more or less often
	stepping               // it covers nothing new, but takes a branch in a new context
	revisited              // it is from an earlier round
	offered                // it has yet to be run
	classes
)

// An entry is an input that waits to be followed.
type entry struct {
	class    class
	name     string // of an offered one
	data     []byte
	distance uint32 // from a target
	gain     int    // edges that it added
	serial   int
	// course, unless nil, is the choices that it was meant to make, of which a checksum may have spoilt one.
	course []key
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

	serial, turn, busy int
	round              int // the next to start
	steppingBytes      int
	waits, closed      bool
}

func newQueue(waits bool) *queue {
	q := &queue{waits: waits}
	q.changed = sync.NewCond(&q.mutex)
	return q
}

func (q *queue) add(e *entry) {
	const mostSteppingBytes = 64 << 20
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if e.class == stepping {
		if q.steppingBytes > mostSteppingBytes {
			return
		}
		q.steppingBytes += e.size()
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

// pop runs offers first, so that no branch is solved for that they take. The other classes take turns.
func (q *queue) pop() *entry {
	turns := [...]class{newEdges, newEdges, newEdges, stepping, newEdges, newEdges, newEdges, newCounts}
	q.turn++
	for _, c := range [...]class{offered, turns[q.turn%len(turns)], newEdges, newCounts, stepping, revisited} {
		if len(q.byClass[c]) > 0 {
			e := heap.Pop(&q.byClass[c]).(*entry)
			if c == stepping {
				q.steppingBytes -= e.size()
			}
			return e
		}
	}
	return nil
}

func (q *queue) done() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.busy--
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
