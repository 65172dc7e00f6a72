package concolic

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/binexec/binexec/search/engine"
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
}

func (h *hits) counter(e edge, isSideline bool) *uint32 {
	i, isKnown := h.indexes[e]
	if !isKnown {
		if i = len(h.edges); i%pageOfCounters == 0 {
			h.pages = append(h.pages, new([pageOfCounters]uint32))
		}
		h.edges, h.indexes[e] = append(h.edges, hit{edge: e, isSideline: isSideline}), i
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
				at := p*pageOfCounters + i
				h.taken, page[i] = append(h.taken, hit{edges[i].edge, bucket(uint8(min(count, math.MaxUint8))), at < len(h.early) && h.early[at] != 0, edges[i].isSideline}), 0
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

// coverage is what the inputs have done so far.
type coverage struct {
	mutex   sync.Mutex
	records [1 << edgeBits]struct {
		buckets uint8
		// The best of any run with the edge. An input that is accepted leads further than one that is not.
		// An edge that comes before a run's first error counts as if there were none.
		acceptance engine.Acceptance
	}
	crashed map[edge]bool // kept apart, so that a sound input that takes the same edge is still news
	edges   int
	// runs counts those that have been merged, and foundAt those before the latest edge that is of no sideline.
	runs, foundAt int
}

// A novelty is what a run adds.
type novelty struct {
	gain, bettered int // edges that are new, and those that no run as acceptable had
	isNews         bool
	defers         bool // those of sidelines are left out
}

// worth grows with the edges, but more slowly: those of one find mostly follow from each other.
func (n novelty) worth() int { return int(math.Ceil(math.Sqrt(float64(4*n.gain + n.bettered)))) }

// merge takes in a run.
func (c *coverage) merge(h *hits, acceptance engine.Acceptance) (n novelty) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	n.isNews, n.defers = c.runs == 0 && c.edges == 0, c.defersSidelines() // a program may make no choice at all
	c.runs++
	for _, taken := range h.taken {
		known := &c.records[taken.edge]
		acceptance := acceptance
		if taken.isEarly {
			acceptance = max(acceptance, 1)
		}
		isDeferred := taken.isSideline && n.defers
		switch {
		case known.buckets&taken.bucket != 0 && known.acceptance >= acceptance, known.buckets != 0 && isDeferred:
			continue
		case known.buckets == 0:
			if c.edges++; !taken.isSideline {
				c.foundAt = c.runs
			}
			if !isDeferred {
				n.gain++
			}
		case known.acceptance < acceptance:
			n.bettered++
		}
		known.buckets, known.acceptance, n.isNews = known.buckets|taken.bucket, max(known.acceptance, acceptance), true
	}
	return n
}

// news returns the edges that merge would count.
func (c *coverage) news(h *hits, acceptance engine.Acceptance) (edges []edge) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, taken := range h.taken {
		if known := c.records[taken.edge]; (known.buckets == 0 || known.acceptance < acceptance) && (!taken.isSideline || !c.defersSidelines()) {
			edges = append(edges, taken.edge)
		}
	}
	return edges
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
	return c.records[e].buckets != 0
}

// hasClean reports whether some run has taken an edge other than behind an error.
func (c *coverage) hasClean(e edge) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.records[e].acceptance > 0
}

func (c *coverage) edgeCount() int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.edges
}

// list returns the edges, each shifted left by eight bits above its buckets, and their acceptances.
func (c *coverage) list() (list []uint32, acceptances []engine.Acceptance) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for e, known := range &c.records {
		if known.buckets != 0 {
			list, acceptances = append(list, uint32(e)<<8|uint32(known.buckets)), append(acceptances, known.acceptance)
		}
	}
	return list, acceptances
}

// addList takes fewer acceptances than edges, as release 3afef9a stored none.
func (c *coverage) addList(list []uint32, acceptances []engine.Acceptance) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for i, item := range list {
		known := &c.records[item>>8]
		if known.buckets == 0 && uint8(item) != 0 {
			c.edges++
		}
		if known.buckets |= uint8(item); i < len(acceptances) {
			known.acceptance = max(known.acceptance, acceptances[i])
		}
	}
}
