package concolic

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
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
	edges   []hit // by counter
	indexes map[edge]int
	taken   []hit // once they have been collected
	// progress counts the landmarks that they lead to.
	progress uint8
	// early holds the counters as they were at the run's first error, if it has had one.
	early []uint32
}

const pageOfCounters = 1024

// A hit is an edge that a run took, with the bucket of how often.
type hit struct {
	edge
	bucket     uint8
	isEarly    bool // it came before an error
	isSideline bool
	landmark   uint8 // the number of the one that it leads to, from one
}

func (h *hits) counter(of hit) *uint32 {
	i, isKnown := h.indexes[of.edge]
	if !isKnown {
		if i = len(h.edges); i%pageOfCounters == 0 {
			h.pages = append(h.pages, new([pageOfCounters]uint32))
		}
		h.edges, h.indexes[of.edge] = append(h.edges, of), i
	}
	return &h.pages[i/pageOfCounters][i%pageOfCounters]
}

// collect follows a run, and clears the counters for the next.
func (h *hits) collect() {
	h.taken, h.progress = h.taken[:0], 0
	passed := [math.MaxUint8 + 1]bool{true}
	for p, page := range h.pages {
		edges := h.edges[p*pageOfCounters:]
		for i, count := range page[:min(len(edges), pageOfCounters)] {
			if count != 0 {
				at, taken := p*pageOfCounters+i, edges[i]
				taken.bucket, taken.isEarly = bucket(uint8(min(count, math.MaxUint8))), at < len(h.early) && h.early[at] != 0
				if h.taken, page[i] = append(h.taken, taken), 0; !passed[taken.landmark] {
					h.progress, passed[taken.landmark] = h.progress+1, true
				}
			}
		}
	}
	h.early = h.early[:0]
}

// noteError is called when the run writes to standard error.
func (h *hits) noteError() {
	if len(h.early) == 0 {
		for _, page := range h.pages {
			h.early = append(h.early, page[:]...)
		}
	}
}

// A count is that of one counter.
type count struct {
	counter *uint32
	value   uint32
}

// counts returns those of the run so far.
func (h *hits) counts() (counts []count) {
	for _, page := range h.pages {
		for i, value := range page {
			if value != 0 {
				counts = append(counts, count{&page[i], value})
			}
		}
	}
	return counts
}

// preset comes before a run.
func (*hits) preset(counts []count) {
	for _, c := range counts {
		*c.counter = c.value
	}
}

// countEarly returns the number of edges before the first error. If there is none it counts them all.
func (h *hits) countEarly() (count int) {
	for _, taken := range h.taken {
		if taken.isEarly {
			count++
		}
	}
	return cmp.Or(count, len(h.taken))
}

func (h *hits) has(e edge) bool {
	return slices.ContainsFunc(h.taken, func(taken hit) bool { return taken.edge == e })
}

// hasAll takes edges that are in the order of their counters.
func (h *hits) hasAll(edges []edge) bool {
	for _, taken := range h.taken {
		if len(edges) > 0 && taken.edge == edges[0] {
			edges = edges[1:]
		}
	}
	return len(edges) == 0
}

func (h *hits) list(withSidelines bool) []uint32 {
	edges := make([]uint32, 0, len(h.taken))
	for _, taken := range h.taken {
		if withSidelines || !taken.isSideline {
			edges = append(edges, uint32(taken.edge))
		}
	}
	return edges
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
