package race

import "slices"

const (
	lineSize = 64
	fanBits  = 3
	fanOut   = 1 << fanBits
)

// A Key names a thing that has 64 parts, such as a line of memory.
type Key struct{ Space, Index uint64 }

// A History holds the accesses that later ones may yet conflict with. The zero value is empty.
type History struct {
	root  *node
	count uint64
	owner *owner // of the nodes that may change in place

	isContested bool
}

type owner struct{ _ byte }

// Nodes form a digital search tree, which copies of a history share.
type node struct {
	key      Key
	owner    *owner
	past     []record
	children [fanOut]*node
}

func (k Key) digits() uint64 { return k.Index + k.Space*0x9e3779b97f4a7c15 }

// Copy returns a history that can change without affecting h. From then on h must not change.
func (h *History) Copy() History {
	return History{root: h.root, count: h.count, isContested: h.isContested}
}

func (h *History) find(key Key) *node {
	n := h.root
	for digits := key.digits(); n != nil && n.key != key; digits >>= fanBits {
		n = n.children[digits%fanOut]
	}
	return n
}

// own returns the node of a key in a form that may be changed.
func (h *History) own(key Key) *node {
	if h.owner == nil {
		h.owner = new(owner)
	}
	link := &h.root
	for digits := key.digits(); ; digits >>= fanBits {
		switch n := *link; {
		case n == nil:
			*link = &node{key: key, owner: h.owner}
			h.count++
		case n.owner != h.owner:
			*link = &node{n.key, h.owner, slices.Clone(n.past), n.children}
		}
		if (*link).key == key {
			return *link
		}
		link = &(*link).children[digits%fanOut]
	}
}

// Add records an access that a task makes when its clock reads now, and reports whether it conflicts with another.
func (h *History) Add(key Key, a Access, now Clock) (conflicts bool) {
	n := h.own(key)
	conflicts = a.conflicts(n.past, now)
	h.isContested = h.isContested || a.contests(n.past, now)
	n.past = a.addTo(n.past, now)
	return conflicts
}

// Size returns about how many bytes of memory have been accessed.
func (h *History) Size() uint64 { return h.count * lineSize }

// IsContested reports whether two writes were in no order, so that a read may conflict even though it follows both.
func (h *History) IsContested() bool { return h.isContested }

// A Range is some bytes of a space.
type Range struct{ Space, Start, Size uint64 }

// parts returns the bytes of r in a line that it overlaps.
func (r Range) parts(line uint64) uint64 {
	start := line * lineSize
	first, last := max(r.Start, start)-start, min(r.Start+r.Size-1, start+lineSize-1)-start
	return ^uint64(0) >> (lineSize - 1 - last + first) << first
}

func (r Range) lines() (first, last uint64) {
	return r.Start / lineSize, (r.Start + r.Size - 1) / lineSize
}

// AddRange is like Add, for each byte of a range.
func (h *History) AddRange(r Range, a Access, now Clock) (conflicts bool) {
	for line, last := r.lines(); r.Size > 0 && line <= last; line++ {
		a.Parts = r.parts(line)
		conflicts = h.Add(Key{r.Space, line}, a, now) || conflicts
	}
	return conflicts
}

// AddWhereUsed is like AddRange, but leaves out the lines that nothing has accessed. So the range may be vast.
func (h *History) AddWhereUsed(r Range, a Access, now Clock) (conflicts bool) {
	for _, key := range h.usedWithin(r) {
		a.Parts = r.parts(key.Index)
		conflicts = h.Add(key, a, now) || conflicts
	}
	return conflicts
}

// Forget drops the accesses to a range that is given a new use.
func (h *History) Forget(r Range) {
	for _, key := range h.usedWithin(r) {
		n := h.own(key)
		for i := range n.past {
			n.past[i].Parts &^= r.parts(key.Index)
		}
	}
}

// ForgetThing drops the accesses to a key that is given a new meaning.
func (h *History) ForgetThing(key Key) { h.own(key).past = nil }

func (h *History) usedWithin(r Range) (keys []Key) {
	first, last := r.lines()
	var visit func(n *node)
	visit = func(n *node) {
		if n == nil {
			return
		}
		if n.key.Space == r.Space && first <= n.key.Index && n.key.Index <= last {
			keys = append(keys, n.key)
		}
		for _, child := range n.children {
			visit(child)
		}
	}
	switch {
	case r.Size == 0:
	case last-first >= h.count:
		visit(h.root)
	default:
		for line := first; line <= last; line++ {
			if n := h.find(Key{r.Space, line}); n != nil {
				keys = append(keys, n.key)
			}
		}
	}
	return keys
}
