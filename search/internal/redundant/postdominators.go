package redundant

import (
	"slices"

	"github.com/binexec/binexec/cfgrecover/cfg"
)

// A postDominatorTree is a function's. Unlike the graph's own, it ignores the paths that halt:
// else one check that ends in abort would keep all the branches around it from ever meeting again.
type postDominatorTree struct {
	// By the position of a block.
	next   []*cfg.Block // nil at the function's end, and where there is no way to it
	rank   []int        // higher nearer the end; zero where there is no way to it
	isJoin []bool

	returns bool // the function may; if not, its end is a call of exit
}

func (c *code) postDominatorsOf(f *cfg.Function) *postDominatorTree {
	if c.postDominators[f] == nil {
		c.postDominators[f] = newPostDominatorTree(f)
	}
	return c.postDominators[f]
}

// mayReturn reports whether there is a way from a block to its function's caller.
func (c *code) mayReturn(b *cfg.Block) bool {
	d := c.postDominatorsOf(b.Function)
	return d.returns && d.rank[b.Position] > 0
}

// postDominates reports whether every path from b to its function's end goes on through later.
func (c *code) postDominates(later, b *cfg.Block) bool {
	d := c.postDominatorsOf(b.Function)
	if later.Function != b.Function || d.rank[b.Position] == 0 {
		return false
	}
	b = d.next[b.Position]
	for b != nil && d.rank[b.Position] < d.rank[later.Position] {
		b = d.next[b.Position]
	}
	return b == later
}

func newPostDominatorTree(f *cfg.Function) *postDominatorTree {
	d := &postDominatorTree{isJoin: make([]bool, len(f.Blocks)), returns: slices.ContainsFunc(f.Blocks, returns)}
	isEnd := returns
	if !d.returns {
		isEnd = func(b *cfg.Block) bool { return b.Import == "exit" }
	}
	d.next, d.rank = f.PostDominatorsTowards(isEnd)
	for _, b := range f.Blocks {
		if next := d.next[b.Position]; next != nil && (b.Kind == cfg.Branch || b.Kind == cfg.Switch) {
			d.isJoin[next.Position] = true
		} else if next := continuation(b); next != nil && b.Kind == cfg.Call {
			d.isJoin[next.Position] = true
		}
	}
	return d
}
