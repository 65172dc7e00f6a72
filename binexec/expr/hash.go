package expr

import "math/bits"

// A Hash is a 128-bit digest. Equal hashes are taken to mean equal things.
type Hash struct{ Lo, Hi uint64 }

// Mix returns the digest of h followed by two words.
func (h Hash) Mix(x, y uint64) Hash {
	// Three Feistel rounds: a permutation, so one Mix alone never collides.
	lo, hi := h.Lo^x, h.Hi^y
	hi += fold(lo^0x243f6a8885a308d3, 0x9e3779b97f4a7c15)
	lo += fold(hi^0x13198a2e03707344, 0xc2b2ae3d27d4eb4f)
	hi += fold(lo^0xa4093822299f31d0, 0xd6e8feb86659fd93)
	return Hash{hi, lo}
}

func fold(x, y uint64) uint64 {
	high, low := bits.Mul64(x, y)
	return high ^ low
}

// spread returns an index of so many bits, to which all of x contributes.
func spread(x uint64, indexBits int) uint64 { return x * 0x9e3779b97f4a7c15 >> (64 - indexBits) }

// A Memo maps hashes to values and is emptied in constant time. It never
// forgets by itself, so a walk over a DAG that uses one is linear. The zero Memo
// is empty.
type Memo[V any] struct {
	slots []memoSlot[V]
	count int
	epoch uint64 // slots in use hold epoch+1
}

type memoSlot[V any] struct {
	value V // first, since an empty one at the end would be padded
	key   Hash
	epoch uint64
}

const (
	minMemoSlots  = 256
	keptMemoSlots = 1 << 17
)

// Len returns the number of entries.
func (m *Memo[V]) Len() int { return m.count }

// Reset removes all entries.
func (m *Memo[V]) Reset() {
	if len(m.slots) > max(keptMemoSlots, 8*m.count) { // one that was needed is likely to be so again
		m.slots = nil
	}
	m.count = 0
	m.epoch++
}

// Get returns the value stored for key.
func (m *Memo[V]) Get(key Hash) (value V, ok bool) {
	if m.count > 0 {
		if slot := m.find(key); slot.epoch > m.epoch {
			return slot.value, true
		}
	}
	return value, false
}

// Put stores a value for key.
func (m *Memo[V]) Put(key Hash, value V) {
	stored, _ := m.At(key)
	*stored = value
}

// At returns where key's value is, until the next one is added. A new key has the zero value.
func (m *Memo[V]) At(key Hash) (value *V, isNew bool) {
	if 2*m.count >= len(m.slots) {
		m.grow()
	}
	slot := m.find(key)
	if isNew = slot.epoch <= m.epoch; isNew {
		m.count++
		*slot = memoSlot[V]{key: key, epoch: m.epoch + 1}
	}
	return &slot.value, isNew
}

func (m *Memo[V]) find(key Hash) *memoSlot[V] {
	for i := key.Lo; ; i++ {
		if slot := &m.slots[i&uint64(len(m.slots)-1)]; slot.epoch <= m.epoch || slot.key == key {
			return slot
		}
	}
}

func (m *Memo[V]) grow() {
	old := m.slots
	m.slots = make([]memoSlot[V], max(minMemoSlots, 2*len(old)))
	for i := range old {
		if old[i].epoch > m.epoch {
			*m.find(old[i].key) = old[i]
		}
	}
}
