package strategy

import (
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/search/internal/pqueue"
)

// A group is some waiting entries. Its children get equal parts of what it is charged.
type group struct {
	parent   *group
	charged  uint64
	picks    uint64
	queued   bool
	isKept   bool // while the tree sheds
	children pqueue.Queue[*group]
	pool     ticketList // only of a leaf
}

// A shareTree divides work fairly at each of several levels.
type shareTree struct {
	root   group
	groups map[groupKey]*group
	random *rand.Rand
}

type groupKey struct {
	parent *group
	name   uint64
}

func (t *shareTree) child(parent *group, name uint64) *group {
	g := t.groups[groupKey{parent, name}]
	if g == nil {
		g = &group{parent: parent}
		t.groups[groupKey{parent, name}] = g
	}
	return g
}

// add puts an entry in a leaf.
func (g *group) add(e *Entry) {
	for g.pool.add(e); g.parent != nil && !g.queued; g = g.parent {
		g.queued = true
		g.parent.children.Push(g.charged, g)
	}
}

// pick finds the least charged leaf below g that has a waiting entry.
func (t *shareTree) pick(g *group) (*group, *Entry) {
	if e := t.pickFrom(&g.pool); e != nil {
		g.picks++
		return g, e
	}
	for g.children.Len() > 0 {
		if rank, child := g.children.Peek(); rank < child.charged {
			g.children.Pop()
			g.children.Push(child.charged, child)
		} else if leaf, e := t.pick(child); e != nil {
			return leaf, e
		} else {
			g.children.Pop()
			child.queued = false
		}
	}
	return nil, nil
}

// pickFrom takes the oldest half of the time: early forks leave most of the input free.
func (t *shareTree) pickFrom(pool *ticketList) *Entry {
	if len(*pool) > 1 && t.random.IntN(2) == 0 {
		return pool.oldest()
	}
	return pool.pick(t.random.IntN)
}

func (g *group) charge(amount uint64) {
	for ; g != nil; g = g.parent {
		g.charged += amount
	}
}

// shed forgets the groups in which nothing waits, but for those that have been picked again and again.
func (t *shareTree) shed() {
	t.root.dropLapsed()
	for _, g := range t.groups {
		for matters := g.queued || g.picks > 1; matters && g.parent != nil && !g.isKept; g = g.parent {
			g.isKept = true
		}
	}
	kept := map[groupKey]*group{} // a map never shrinks
	for key, g := range t.groups {
		if g.isKept {
			kept[key], g.isKept = g, false
		}
	}
	t.groups = kept
}

// dropLapsed reports whether an entry still waits in g or below it.
func (g *group) dropLapsed() bool {
	g.pool = slices.DeleteFunc(g.pool, Ticket.Lapsed)
	g.children.Rerank(func(rank uint64, child *group) (uint64, bool) {
		child.queued = child.dropLapsed()
		return rank, child.queued
	})
	return len(g.pool)+g.children.Len() > 0
}
