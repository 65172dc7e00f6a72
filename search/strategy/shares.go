package strategy

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/search/internal/pqueue"
)

// A share is a group of waiting entries. Its children get equal parts of what it is charged.
type share struct {
	parent   *share
	charged  uint64
	picks    uint64
	plainest uint32 // the least generation of the entries that it has held
	queued   bool
	isKept   bool // while the tree sheds
	children pqueue.Queue[*share]
	pool     ticketList // only of a leaf
}

// A shareTree divides work fairly at each of several levels.
type shareTree struct {
	root   share
	shares map[shareKey]*share
	random *rand.Rand
}

type shareKey struct {
	parent *share
	name   uint64
}

func (t *shareTree) child(parent *share, name uint64) *share {
	sh := t.shares[shareKey{parent, name}]
	if sh == nil {
		sh = &share{parent: parent, plainest: math.MaxUint32}
		t.shares[shareKey{parent, name}] = sh
	}
	return sh
}

// add puts an entry in a leaf. A share that has held none as plain starts afresh, charged with handicap.
func (t *shareTree) add(leaf *share, e *Entry, handicap uint64) {
	leaf.pool.add(e)
	for sh := leaf; sh.parent != nil; sh = sh.parent {
		if e.generation < sh.plainest {
			if sh.plainest, sh.charged, sh.picks = e.generation, handicap, 0; sh.queued {
				sh.parent.rerank()
			}
		}
		if !sh.queued {
			sh.queued = true
			sh.parent.children.Push(sh.charged, sh)
		}
	}
}

func (sh *share) rerank() {
	sh.children.Rerank(func(_ uint64, child *share) (uint64, bool) { return child.charged, true })
}

// pick finds the least charged leaf below sh that has a waiting entry.
func (t *shareTree) pick(sh *share) (*share, *Entry) {
	if e := t.pickFrom(&sh.pool); e != nil {
		return sh, e
	}
	for sh.children.Len() > 0 {
		if rank, child := sh.children.Peek(); rank < child.charged {
			sh.children.Pop()
			sh.children.Push(child.charged, child)
		} else if leaf, e := t.pick(child); e != nil {
			return leaf, e
		} else {
			sh.children.Pop()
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

func (sh *share) charge(amount uint64) {
	for ; sh != nil; sh = sh.parent {
		sh.charged += amount
	}
}

// reward forgives a leaf, and the shares above it, half of what they have been charged.
func (sh *share) reward() {
	for ; sh != nil && sh.parent != nil; sh = sh.parent {
		sh.charged /= 2
		sh.parent.rerank()
	}
}

// shed forgets the shares in which nothing waits, but for those that have been picked again and again.
func (t *shareTree) shed() {
	t.root.dropLapsed()
	for _, sh := range t.shares {
		for matters := sh.queued || sh.picks > 1; matters && sh.parent != nil && !sh.isKept; sh = sh.parent {
			sh.isKept = true
		}
	}
	kept := map[shareKey]*share{} // a map never shrinks
	for key, sh := range t.shares {
		if sh.isKept {
			kept[key], sh.isKept = sh, false
		}
	}
	t.shares = kept
}

// dropLapsed reports whether an entry still waits in sh or below it.
func (sh *share) dropLapsed() bool {
	sh.pool = slices.DeleteFunc(sh.pool, Ticket.Lapsed)
	sh.children.Rerank(func(rank uint64, child *share) (uint64, bool) {
		child.queued = child.dropLapsed()
		return rank, child.queued
	})
	return len(sh.pool)+sh.children.Len() > 0
}
