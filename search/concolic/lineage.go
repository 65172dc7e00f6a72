package concolic

import "sync"

// A lineage is a kept input with the descendants that get further, though they cover nothing new.
// What the program does next may depend on state that the input has set up, so
// a lineage tries each choice again, whatever other inputs have done there.
type lineage struct {
	mutex sync.Mutex
	tried map[key]bool
	size  int
}

func newLineage() *lineage { return &lineage{tried: map[key]bool{}} }

// claim notes a side that a member takes, and reports whether the other one is still to be tried.
func (l *lineage) claim(k key) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	isOpen := !l.tried[k^1]
	l.tried[k], l.tried[k^1] = true, true
	return isOpen
}

// rank adds a member whose run takes some number of edges. Those that do much come first, but no lineage for ever.
func (l *lineage) rank(edges int) int {
	const membersPerEdge = 2
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.size++
	return edges - l.size/membersPerEdge
}

// A lineageRecord is a lineage as a checkpoint and a task hold it.
type lineageRecord struct {
	Tried []uint64 // one side of each choice
	Size  int
}

func (l *lineage) record() lineageRecord {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	r := lineageRecord{Size: l.size}
	for k := range l.tried {
		if k&1 == 0 {
			r.Tried = append(r.Tried, uint64(k))
		}
	}
	return r
}

func (l *lineage) merge(r lineageRecord) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.size = max(l.size, r.Size)
	for _, k := range r.Tried {
		l.tried[key(k)], l.tried[key(k^1)] = true, true
	}
}
