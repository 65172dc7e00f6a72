package concolic

import (
	"math"
	"sync"

	"github.com/binexec/binexec/search/engine"
)

// coverage is what the inputs have done so far.
type coverage struct {
	mutex   sync.Mutex
	records [1 << edgeBits]struct {
		buckets uint8
		// The best of any run with the edge. An input that is accepted leads further than one that is not.
		// An edge that comes before a run's first error counts as if there were none.
		acceptance engine.Acceptance
		progress   uint8 // the most of any run with the edge, as far as that was at the front
	}
	// front is the most progress of any run. What leads to a target is often a combination of edges that are each known,
	// so an edge is news again in the first run at the front that takes it.
	front   uint8
	atFront int           // the runs that have been news there
	crashed map[edge]bool // kept apart, so that a sound input that takes the same edge is still news
	edges   int
	// runs counts those that have been merged, and foundAt those before the latest edge that is of no sideline.
	runs, foundAt int
}

// A novelty is what a run adds.
type novelty struct {
	gain, bettered int // edges that are new, and those that no run as acceptable had
	isNews         bool
	placeAtFront   int  // among the runs that have been news there, from one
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
	if h.progress > c.front {
		c.front, c.atFront = h.progress, 0
	}
	for _, taken := range h.taken {
		known := &c.records[taken.edge]
		if c.liftsToFront(taken.edge, h.progress) {
			known.progress, n.isNews = h.progress, true
			if known.buckets != 0 {
				n.bettered++
				known.buckets = taken.bucket // and so are its counts
			}
		}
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
	if n.isNews && h.progress == c.front && c.front > 0 {
		c.atFront++
		n.placeAtFront = c.atFront
	}
	return n
}

func (c *coverage) liftsToFront(e edge, progress uint8) bool {
	return progress >= c.front && c.records[e].progress < progress
}

func (c *coverage) frontProgress() uint8 {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.front
}

// isNewAtFront reports whether a run with some progress would be the first at the front to take an edge.
func (c *coverage) isNewAtFront(e edge, progress uint8) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.liftsToFront(e, progress)
}

func (c *coverage) isEmpty() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.edges == 0
}

// news returns the edges that merge would count.
func (c *coverage) news(h *hits, acceptance engine.Acceptance) (edges []edge) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, taken := range h.taken {
		if known := c.records[taken.edge]; (known.buckets == 0 || known.acceptance < acceptance || c.liftsToFront(taken.edge, h.progress)) && (!taken.isSideline || !c.defersSidelines()) {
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
