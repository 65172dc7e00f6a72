package memory

import "math/bits"

// A freeList keeps objects for reuse. They are likely to be in the processor's caches, which fresh ones are not.
type freeList[T any] []*T

func (l *freeList[T]) put(object *T) {
	const most = 1024
	if len(*l) < most {
		*l = append(*l, object)
	}
}

// copyOf returns an object with the value of another.
func (l *freeList[T]) copyOf(original *T) *T {
	last := len(*l) - 1
	if last < 0 {
		return new(*original)
	}
	object := (*l)[last]
	*l, *object = (*l)[:last], *original
	return object
}

// Recycle takes for reuse what a suspended space has written since it last forked. It must not be resumed again.
func (m *MMU) Recycle(s Space) { m.recycle(s.root, s.owner) }

func (m *MMU) recycle(p *page, of *owner) {
	if p == nil || p.owner != of {
		return
	}
	for own := p.ownChunks; own != 0; own &= own - 1 {
		m.freeChunks.put(p.chunks[bits.TrailingZeros16(own)])
	}
	for _, child := range &p.children {
		m.recycle(child, of)
	}
	*p = page{} // or it would keep what it shares alive
	m.freePages.put(p)
}
