package concolic

import (
	"math/bits"
	"sync"
)

// An edge is the hash of a branch or a computed jump, and of where it went.
type edge uint32

const edgeBits = 20

func mix(x, y uint64) uint64 {
	high, low := bits.Mul64(x^0x9e3779b97f4a7c15, y^0xd1b54a32d192ed03)
	return high ^ low
}

func edgeOf(from, to uint64) edge { return edge(mix(from, to) >> (64 - edgeBits)) }

// hits counts the edges of one run.
type hits struct {
	counts [1 << edgeBits]uint8
	taken  []edge
}

// add reports whether the run takes an edge for the first time.
func (h *hits) add(e edge) bool {
	count := h.counts[e]
	if count == 0 {
		h.taken = append(h.taken, e)
	}
	if count < 255 {
		h.counts[e]++
	}
	return count == 0
}

func (h *hits) has(e edge) bool { return h.counts[e] > 0 }

func (h *hits) reset() {
	for _, e := range h.taken {
		h.counts[e] = 0
	}
	h.taken = h.taken[:0]
}

// bucket returns a bit for each range of counts that AFL tells apart.
func bucket(count uint8) uint8 {
	switch {
	case count <= 3:
		return 1 << (count - 1)
	case count < 32:
		return 1 << bits.Len8(count)
	case count < 128:
		return 1 << 6
	}
	return 1 << 7
}

// coverage is what the inputs have done so far.
type coverage struct {
	mutex   sync.Mutex
	buckets [1 << edgeBits]uint8
	crashed [1 << edgeBits]bool // kept apart, so that a sound input that takes the same edge is still news
	edges   int
}

// merge takes in a run. It returns how many edges were new, and whether anything was.
func (c *coverage) merge(h *hits) (gain int, isNews bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, e := range h.taken {
		if c.buckets[e] == 0 {
			gain++
		}
		bit := bucket(h.counts[e])
		isNews = isNews || c.buckets[e]&bit == 0
		c.buckets[e] |= bit
	}
	c.edges += gain
	return gain, isNews
}

// mergeCrash reports whether a run that crashed took an edge that no such run had.
func (c *coverage) mergeCrash(h *hits, end edge) (isNews bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, e := range append(h.taken, end) {
		isNews, c.crashed[e] = isNews || !c.crashed[e], true
	}
	return isNews
}

func (c *coverage) has(e edge) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.buckets[e] != 0
}

func (c *coverage) edgeCount() int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.edges
}

// list returns the edges, each shifted left by eight bits above its buckets.
func (c *coverage) list() (list []uint32) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for e, buckets := range &c.buckets {
		if buckets != 0 {
			list = append(list, uint32(e)<<8|uint32(buckets))
		}
	}
	return list
}

func (c *coverage) addList(list []uint32) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, item := range list {
		if c.buckets[item>>8] == 0 && uint8(item) != 0 {
			c.edges++
		}
		c.buckets[item>>8] |= uint8(item)
	}
}
