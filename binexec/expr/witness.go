package expr

import "iter"

const (
	leafBits   = 6
	branchBits = 4
	leafSize   = 1 << leafBits
	branchSize = 1 << branchBits
)

// A Witness gives each input byte a value; bytes beyond its length are zero. It
// is a persistent tree, so deriving one costs the logarithm of its length.
// Witnesses that compare equal have the same bytes.
type Witness struct {
	root   *chunk
	length uint32
	height uint8 // levels of branches above the leaves
}

// A chunk is a leaf of bytes or a branch. A nil chunk is all zeros.
type chunk struct {
	children *[branchSize]*chunk
	bytes    [leafSize]byte
}

// capacity returns the number of bytes under a chunk of the given height.
func capacity(height uint8) int { return leafSize << (branchBits * height) }

func childIndex(id uint32, height uint8) uint32 {
	return id >> (leafBits + branchBits*(height-1)) % branchSize
}

// NewWitness returns a witness that holds a copy of bytes.
func NewWitness(bytes []byte) Witness {
	w := Witness{length: uint32(len(bytes))}
	for capacity(w.height) < len(bytes) {
		w.height++
	}
	w.root = newChunk(bytes, w.height)
	return w
}

func newChunk(bytes []byte, height uint8) *chunk {
	c := new(chunk)
	if height == 0 {
		copy(c.bytes[:], bytes)
		return c
	}
	c.children = new([branchSize]*chunk)
	for i := 0; len(bytes) > 0; i++ {
		size := min(len(bytes), capacity(height-1))
		c.children[i] = newChunk(bytes[:size], height-1)
		bytes = bytes[size:]
	}
	return c
}

// Len returns the number of bytes in w.
func (w Witness) Len() int { return int(w.length) }

// Byte returns the value of an input byte.
func (w Witness) Byte(id uint32) byte {
	if id < w.length {
		if leaf := w.leaf(id); leaf != nil {
			return leaf.bytes[id%leafSize]
		}
	}
	return 0
}

func (w Witness) leaf(id uint32) *chunk {
	c := w.root
	for height := w.height; height > 0 && c != nil; height-- {
		c = c.children[childIndex(id, height)]
	}
	return c
}

// With returns w with one byte changed, and lengthened to hold it if need be.
func (w Witness) With(id uint32, value byte) Witness {
	if id < w.length && w.Byte(id) == value {
		return w
	}
	for ; capacity(w.height) <= int(id); w.height++ {
		w.root = w.rootAt(w.height + 1)
	}
	return Witness{w.root.with(id, value, w.height), max(w.length, id+1), w.height}
}

func (c *chunk) with(id uint32, value byte, height uint8) *chunk {
	changed := new(chunk)
	if height == 0 {
		if c != nil {
			changed.bytes = c.bytes
		}
		changed.bytes[id%leafSize] = value
		return changed
	}
	changed.children = new([branchSize]*chunk)
	if c != nil {
		*changed.children = *c.children
	}
	child := &changed.children[childIndex(id, height)]
	*child = (*child).with(id, value, height-1)
	return changed
}

// Differences yields the bytes in which two witnesses differ, in order.
func (w Witness) Differences(other Witness) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		height := max(w.height, other.height)
		w.rootAt(height).differences(other.rootAt(height), 0, height, yield)
	}
}

// rootAt returns the root under as many more branches as make it a tree of that height.
func (w Witness) rootAt(height uint8) *chunk {
	root := w.root
	for range height - w.height {
		root = &chunk{children: &[branchSize]*chunk{root}}
	}
	return root
}

// differences passes over what the two share, and reports whether to go on.
func (c *chunk) differences(other *chunk, first uint32, height uint8, yield func(uint32) bool) bool {
	switch {
	case c == other:
	case height == 0:
		mine, theirs := c.content(), other.content()
		for i := uint32(0); mine != theirs; i++ {
			if mine[i] != theirs[i] && !yield(first+i) {
				return false
			}
			mine[i] = theirs[i]
		}
	default:
		for i := range branchSize {
			if !c.child(i).differences(other.child(i), first+uint32(i*capacity(height-1)), height-1, yield) {
				return false
			}
		}
	}
	return true
}

func (c *chunk) content() (bytes [leafSize]byte) {
	if c != nil {
		bytes = c.bytes
	}
	return bytes
}

func (c *chunk) child(i int) *chunk {
	if c == nil {
		return nil
	}
	return c.children[i]
}

// Bytes returns a copy of w's bytes.
func (w Witness) Bytes() []byte {
	bytes := make([]byte, w.length)
	for at := 0; at < len(bytes); at += leafSize {
		if leaf := w.leaf(uint32(at)); leaf != nil {
			copy(bytes[at:], leaf.bytes[:])
		}
	}
	return bytes
}
