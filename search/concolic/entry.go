package concolic

import "slices"

// A class says why an input waits.
type class uint8

const (
	newEdges   class = iota // it takes an edge that none did before
	newCounts               // it takes some edge more or less often
	stepping                // it covers nothing new, but takes a branch in a new context
	revisited               // all its choices are to be flipped, whatever other inputs have done there
	descendant              // it covers nothing new, but gets further than a revisited one
	unchecked               // it has yet to be run with checks on memory
	offered                 // it has yet to be run
	rejected                // the program turns it down, and it is to be repaired
	classes
)

func (c class) isOptional() bool { return c == stepping || c == descendant || c == rejected }

// A duty is the classes that a taker takes.
type duty uint8

const (
	everything duty = iota
	running         // the owner's part, if there is a cluster
	following       // the cluster's part
)

func (d duty) takes(c class) bool {
	return d == everything || (d == running) == (c == unchecked || c == offered)
}

// weights says how the classes divide the work, while they all have entries.
func weights() [classes]float64 {
	return [...]float64{newEdges: 8, newCounts: 1, stepping: 1, revisited: 3, descendant: 3, unchecked: 1, rejected: 8}
}

// An entry is an input that waits to be followed.
type entry struct {
	class  class
	input  *blob // nil if it has a source
	length int   // that it is to be grown to
	// An offered one has an origin, and may have a name and a source.
	origin origin
	name   string
	source Source

	distance uint32 // from a target
	gain     int    // edges that it added
	serial   int
	// instructions is the length of its run, if it is unchecked or proposed.
	instructions uint64
	// course, unless nil, is the choices that it was meant to make, of which a checksum may have spoilt one.
	course *blob
	// A descendant is its ancestor as far as the choice at from. A rejected one has so many records to pass on.
	lineage *lineage
	from    int
	merit   merit // of a rejected one
	barren  int   // of a rejected one: the repairs since an ancestor with new edges
	hasRoom bool  // one with new edges has been lengthened
	// retries says that it was cut short, after it had claimed its attempts.
	retries bool
}

func (e *entry) size() int {
	size := 100 + e.input.Size
	if e.course != nil {
		size += e.course.Size
	}
	return size
}

// entries is a heap: the nearest to a target first, then those that added most, then the old.
type entries []*entry

func (h entries) Len() int      { return len(h) }
func (h entries) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *entries) Push(x any)   { *h = append(*h, x.(*entry)) }

func (h entries) Less(i, j int) bool {
	switch x, y := h[i], h[j]; {
	case x.distance != y.distance:
		return x.distance < y.distance
	case x.gain != y.gain:
		return x.gain > y.gain
	default:
		return x.serial < y.serial
	}
}

func (h *entries) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	return e
}

// patience returns the part of the budget that an entry's flips get, as a divisor. One with no new edge must not hold up the rest.
func (c class) patience() uint64 {
	if c == newEdges {
		return 1
	}
	return 16
}
