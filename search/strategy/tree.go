package strategy

import (
	"iter"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
)

// A node of the fork tree is a living entry, or a fork with living entries on both sides.
type node struct {
	parent   *node
	children [2]*node
	second   *expr.Expr // the condition that leads to the second child
	entry    *Entry
	// idle marks a fork below which no entry waits for a strategy. So are all the forks below it.
	idle bool
}

// A Tree holds an entry and all that fork from it.
type Tree struct{ root *node }

// Tree returns the tree that holds a living entry.
func (e *Entry) Tree() Tree { return Tree{e.root} }

// IsEmpty reports whether all the entries have retired.
func (t Tree) IsEmpty() bool { return t.root.children[0] == nil && t.root.entry == nil }

// Entries yields the living entries, with relatives side by side, and how many forks lie above each.
func (t Tree) Entries() iter.Seq2[*Entry, int] {
	return func(yield func(*Entry, int) bool) { t.root.visit(0, yield) }
}

func (n *node) visit(depth int, yield func(*Entry, int) bool) (goOn bool) {
	for ; n.children[0] != nil; n = n.children[0] {
		if depth++; !n.children[1].visit(depth, yield) {
			return false
		}
	}
	return n.entry == nil || yield(n.entry, depth)
}

// Descend returns the only living entry that an input may belong to, or nil. holds evaluates a condition on that input.
func (t Tree) Descend(holds func(*expr.Expr) bool) *Entry {
	n := t.root
	if n == nil {
		return nil
	}
	for n.children[0] != nil {
		if n.second != nil && holds(n.second) {
			n = n.children[1]
		} else {
			n = n.children[0]
		}
	}
	return n.entry
}

// Fork returns the entry of a state that forked from e's.
func (e *Entry) Fork(s *machine.State) *Entry {
	fork := e.leaf
	other := &Entry{State: s, Owner: e.Owner, Lineage: e.Lineage, root: e.root, turning: e.turning}
	e.leaf, other.leaf = &node{parent: fork, entry: e}, &node{parent: fork, entry: other}
	fork.entry, fork.children, fork.second = nil, [2]*node{e.leaf, other.leaf}, s.Pending()
	fork.idle = true
	return other
}

// Retire takes an entry that is not waiting out of the fork tree, and lets go of its state.
func (e *Entry) Retire() {
	leaf, fork := e.leaf, e.leaf.parent
	e.State, e.root, e.leaf, leaf.entry = nil, nil, nil, nil
	if fork == nil {
		return
	}
	// The other side moves up into the fork's node, so that a root stays a root.
	heir := fork.children[0]
	if heir == leaf {
		heir = fork.children[1]
	}
	fork.entry, fork.children, fork.second = heir.entry, heir.children, heir.second
	if fork.idle = heir.idle; heir.entry != nil {
		heir.entry.leaf = fork
	} else {
		heir.children[0].parent, heir.children[1].parent = fork, fork
	}
}
