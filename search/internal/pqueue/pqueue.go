// Package pqueue is a priority queue that, unlike container/heap's functions, does not allocate for each item.
package pqueue

import "container/heap"

// A Queue yields its items by rising rank, and of equal ranks the one pushed last. The zero Queue is empty.
type Queue[T any] struct {
	items  items[T]
	pushes uint64
}

type ranked[T any] struct {
	rank, order uint64
	item        T
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return len(q.items) }

// Push adds an item.
func (q *Queue[T]) Push(rank uint64, item T) {
	q.pushes++
	q.items = append(q.items, ranked[T]{rank, q.pushes, item})
	heap.Fix(&q.items, len(q.items)-1)
}

// Peek returns the first item of a queue that is not empty.
func (q *Queue[T]) Peek() (rank uint64, item T) { return q.items[0].rank, q.items[0].item }

// Pop removes and returns the first item of a queue that is not empty.
func (q *Queue[T]) Pop() (rank uint64, item T) {
	rank, item = q.Peek()
	last := len(q.items) - 1
	q.items[0], q.items[last] = q.items[last], ranked[T]{}
	if q.items = q.items[:last]; last > 0 {
		heap.Fix(&q.items, 0)
	}
	return rank, item
}

// Rerank gives each item a new rank, or drops it.
func (q *Queue[T]) Rerank(rank func(old uint64, item T) (updated uint64, keep bool)) {
	kept := q.items[:0]
	for _, r := range q.items {
		var keep bool
		if r.rank, keep = rank(r.rank, r.item); keep {
			kept = append(kept, r)
		}
	}
	clear(q.items[len(kept):])
	q.items = kept
	heap.Init(&q.items)
}

type items[T any] []ranked[T]

func (h *items[T]) Len() int      { return len(*h) }
func (h *items[T]) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }

func (h *items[T]) Less(i, j int) bool {
	a, b := &(*h)[i], &(*h)[j]
	return a.rank < b.rank || a.rank == b.rank && a.order > b.order
}

// Push and Pop only complete heap.Interface.
func (h *items[T]) Push(any) {}
func (h *items[T]) Pop() any { return nil }
