package blockers

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/testcase"
)

const (
	mostBlockers = 10
	leastBlocks  = 10
	// mostNodes bounds the time on a large program. The code that is nearest to what has run comes first.
	mostNodes = 100_000
)

// A block is one of a module's.
type block struct {
	*cfg.Block
	module *guest.Module
}

// A node is an uncovered block that a candidate leads to.
type node struct {
	block
	from    *cfg.Block // a covered block that it follows, or nil
	next    []int32
	reaches sample
	isTaken bool // by a blocker
}

// A sample is a set of some chosen nodes.
type sample [4]uint64

type finder struct {
	covered *coverage.Set
	modules []*guest.Module
	nodes   []node
	indexes map[*cfg.Block]int32
}

// Find returns the blockers, largest first, in the counted modules that have a graph.
func Find(program *guest.Program, covered *coverage.Set, summary *testcase.Summary) (found []testcase.Blocker) {
	f := &finder{covered: covered, indexes: map[*cfg.Block]int32{}}
	f.modules = slices.DeleteFunc(program.Counted(), func(m *guest.Module) bool { return !m.HasGraph() })
	f.addCandidates()
	candidates := len(f.nodes)
	for i := 0; i < len(f.nodes); i++ {
		f.addSuccessors(i)
	}
	f.spreadSample()
	var taken sample
	for range min(mostBlockers, candidates) {
		best := f.largest(candidates, taken)
		taken.add(best.reaches)
		if behind := f.take(best); len(behind) >= leastBlocks {
			found = append(found, explainer{best.module, covered, summary}.explain(best.from, behind))
		}
	}
	slices.SortStableFunc(found, func(a, b testcase.Blocker) int { return cmp.Compare(b.Blocks, a.Blocks) })
	return found
}

func (f *finder) hasRun(b block) bool { return f.covered.Has(b.module.Bias + b.Addr) }

func (f *finder) addCandidates() {
	for _, m := range f.modules {
		for _, b := range f.covered.CoveredBlocks(m) {
			for _, next := range b.Succs {
				if next == b.LandingPad {
					continue
				}
				if i, ok := f.add(block{next, m}); ok {
					f.nodes[i].from = b
				}
			}
		}
	}
}

func (f *finder) add(b block) (index int32, ok bool) {
	if index, ok = f.indexes[b.Block]; ok || len(f.nodes) == mostNodes || f.hasRun(b) {
		return index, ok
	}
	index = int32(len(f.nodes))
	f.indexes[b.Block], f.nodes = index, append(f.nodes, node{block: b})
	return index, true
}

func (f *finder) addSuccessors(i int) {
	b := f.nodes[i].block
	link := func(next block) {
		if index, ok := f.add(next); ok {
			f.nodes[i].next = append(f.nodes[i].next, index)
		}
	}
	for _, next := range b.Succs {
		link(block{next, b.module})
	}
	for _, passed := range b.FunctionArgs {
		link(block{passed.Entry, b.module})
	}
	if b.Import != "" {
		if entry, ok := f.exported(b.Import); ok {
			link(entry)
		}
	} else if b.Callee != nil {
		link(block{b.Callee.Entry, b.module})
	}
}

func (f *finder) exported(name string) (block, bool) {
	for _, m := range f.modules {
		for _, symbol := range m.File.Lookup(name) {
			if function := m.Graph().FunctionAt(symbol.Addr); function != nil {
				return block{function.Entry, m}, true
			}
		}
	}
	return block{}, false
}

// spreadSample tells each node which of the sampled ones it leads to.
func (f *finder) spreadSample() {
	const mostPasses = 64
	size := min(64*len(sample{}), len(f.nodes))
	for i := range size {
		f.nodes[i*len(f.nodes)/size].reaches[i/64] |= 1 << (i % 64)
	}
	for pass, grew := 0, true; grew && pass < mostPasses; pass++ {
		grew = false
		for i := len(f.nodes) - 1; i >= 0; i-- {
			n := &f.nodes[i]
			before := n.reaches
			for _, next := range n.next {
				n.reaches.add(f.nodes[next].reaches)
			}
			grew = grew || n.reaches != before
		}
	}
}

func (s *sample) add(other sample) {
	for i := range s {
		s[i] |= other[i]
	}
}

// largest returns the one of the first nodes that leads to most of the sample that is not taken.
func (f *finder) largest(candidates int, taken sample) (best *node) {
	most := -1
	for i := range candidates {
		size := 0
		for j, word := range f.nodes[i].reaches {
			size += bits.OnesCount64(word &^ taken[j])
		}
		if size > most {
			best, most = &f.nodes[i], size
		}
	}
	return best
}

// take returns the blocks behind a node that are still to be had, nearest first.
func (f *finder) take(first *node) (behind []block) {
	for todo := []*node{first}; len(todo) > 0; todo = todo[1:] {
		if n := todo[0]; !n.isTaken {
			n.isTaken, behind = true, append(behind, n.block)
			for _, next := range n.next {
				todo = append(todo, &f.nodes[next])
			}
		}
	}
	return behind
}
