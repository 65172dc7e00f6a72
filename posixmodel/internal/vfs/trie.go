package vfs

const (
	trieBits = 2
	trieFan  = 1 << trieBits
)

// A trie is a persistent map: a search tree on the digits of its keys, lowest first.
// The nil trie is empty.
type trie[V any] struct {
	key      uint64
	value    V
	children [trieFan]*trie[V]
}

func (t *trie[V]) get(key uint64) (value V, ok bool) {
	for digits := key; t != nil; digits >>= trieBits {
		if t.key == key {
			return t.value, true
		}
		t = t.children[digits%trieFan]
	}
	return value, false
}

func (t *trie[V]) with(key uint64, value V) *trie[V] {
	root := t
	for link, digits := &root, key; ; digits >>= trieBits {
		node := &trie[V]{key: key}
		if *link != nil {
			*node = **link
		}
		*link = node
		if node.key == key {
			node.value = value
			return root
		}
		link = &node.children[digits%trieFan]
	}
}

func (t *trie[V]) each(visit func(key uint64, value V)) {
	if t == nil {
		return
	}
	visit(t.key, t.value)
	for _, child := range t.children {
		child.each(visit)
	}
}
