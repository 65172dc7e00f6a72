package concolic

import (
	"math"
	"math/bits"
	"slices"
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

// hits counts the edges of one run. The counters are dense, so that a run's are quick to find, and never move, since a machine counts in them.
type hits struct {
	pages   []*[pageOfCounters]uint32
	edges   []edge // by counter
	indexes map[edge]int
	taken   []hit // once they have been collected
}

const pageOfCounters = 1024

// A hit is an edge that a run took, with the bucket of how often.
type hit struct {
	edge
	bucket uint8
}

func (h *hits) counter(e edge) *uint32 {
	i, isKnown := h.indexes[e]
	if !isKnown {
		if i = len(h.edges); i%pageOfCounters == 0 {
			h.pages = append(h.pages, new([pageOfCounters]uint32))
		}
		h.edges, h.indexes[e] = append(h.edges, e), i
	}
	return &h.pages[i/pageOfCounters][i%pageOfCounters]
}

// collect follows a run, and clears the counters for the next.
func (h *hits) collect() {
	h.taken = h.taken[:0]
	for p, page := range h.pages {
		edges := h.edges[p*pageOfCounters:]
		for i, count := range page[:min(len(edges), pageOfCounters)] {
			if count != 0 {
				h.taken, page[i] = append(h.taken, hit{edges[i], bucket(uint8(min(count, math.MaxUint8)))}), 0
			}
		}
	}
}

func (h *hits) has(e edge) bool {
	return slices.ContainsFunc(h.taken, func(taken hit) bool { return taken.edge == e })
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
	crashed map[edge]bool // kept apart, so that a sound input that takes the same edge is still news
	edges   int
}

// merge takes in a run. It returns how many edges were new, and whether anything was.
func (c *coverage) merge(h *hits) (gain int, isNews bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, taken := range h.taken {
		known := &c.buckets[taken.edge]
		if *known == 0 {
			gain++
		}
		isNews = isNews || *known&taken.bucket == 0
		*known |= taken.bucket
	}
	c.edges += gain
	return gain, isNews
}

// mergeCrash reports whether a run that crashed took an edge that no such run had.
func (c *coverage) mergeCrash(h *hits, end edge) (isNews bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.crashed == nil {
		c.crashed = map[edge]bool{}
	}
	for _, taken := range append(h.taken, hit{edge: end}) {
		isNews, c.crashed[taken.edge] = isNews || !c.crashed[taken.edge], true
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
