package heuristic

import (
	"sync"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/coverage"
)

// goals is a set of branches that have an uncovered side. Those whose addresses hash alike share a bit.
type goals uint64

func goalAt(addr uint64) goals { return 1 << (mix(addr, 0) % 64) }

// A location is an aligned word of memory or, within the first page, a register.
type location uint64

const firstAddress = 1 << 12

func (l location) register() (r ir.Reg, ok bool) { return ir.Reg(l), l < firstAddress }

// A relevance says what a location has been seen to bear on.
type relevance struct {
	location
	bytes uint8 // which of the word's
	goals goals
	path  int // the latest path on which it did, by its point's count
}

// A point is a place of forks in one calling context.
type point struct {
	relevant []relevance
	index    map[location]int
	paths    int // that have been learnt from
	seen     map[uint64]struct{}
}

// A Table is what a search's workers have learnt. It is safe for concurrent use.
type Table struct {
	program *guest.Program
	covered *coverage.Set

	mutex      sync.Mutex
	sites      map[uint64]bool
	points     map[uint64]*point
	signatures int
}

// NewTable returns an empty table for a search that is after whatever covered lacks.
func NewTable(program *guest.Program, covered *coverage.Set) *Table {
	return &Table{program: program, covered: covered, sites: map[uint64]bool{}, points: map[uint64]*point{}}
}

func mix(a, b uint64) uint64 {
	h := (a ^ b<<32 ^ b>>32) * 0x9e3779b97f4a7c15
	h = (h ^ h>>29) * 0xbf58476d1ce4e5b9
	return h ^ h>>32
}

func pointKey(site uint64, calls *machine.Frame) uint64 {
	const deepest = 32
	for i := 0; calls != nil && i < deepest; i, calls = i+1, calls.Caller {
		site = mix(site, calls.Return)
	}
	return site
}

// beginPath forgets the locations that recent paths have not borne out, such as those of goals that are now covered.
func (p *point) beginPath() {
	const mostPathsAgo = 16
	if p.paths++; p.paths%(mostPathsAgo/2) != 0 {
		return
	}
	old := p.relevant
	p.relevant = p.relevant[:0]
	clear(p.index)
	for _, r := range old {
		if p.paths-r.path <= mostPathsAgo {
			p.index[r.location], p.relevant = len(p.relevant), append(p.relevant, r)
		}
	}
}

func (p *point) note(l location, bytes uint8, g goals) {
	i, known := p.index[l]
	if !known {
		i, p.index[l] = len(p.relevant), len(p.relevant)
		p.relevant = append(p.relevant, relevance{location: l})
	}
	r := &p.relevant[i]
	r.bytes, r.goals, r.path = r.bytes|bytes, r.goals|g, p.paths
}
