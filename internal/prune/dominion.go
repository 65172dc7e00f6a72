package prune

import (
	"slices"

	"github.com/binexec/binexec/internal/cfg"
)

// A dominion is a function's tree of post-dominators. Unlike the graph's own, it ignores the paths that halt:
// else one check that ends in abort would keep all the branches around it from ever meeting again.
type dominion struct {
	// By the position of a block.
	next   []*cfg.Block // nil at the function's end, and where there is no way to it
	rank   []int        // higher nearer the end; zero where there is no way to it
	isJoin []bool

	returns bool // the function may; if not, its end is a call of exit
}

func (c *code) dominionOf(f *cfg.Function) *dominion {
	if c.dominion[f] == nil {
		c.dominion[f] = newDominion(f)
	}
	return c.dominion[f]
}

// mayReturn reports whether there is a way from a block to its function's caller.
func (c *code) mayReturn(b *cfg.Block) bool {
	d := c.dominionOf(b.Function)
	return d.returns && d.rank[b.Position] > 0
}

// postDominates reports whether every path from b to its function's end goes on through later.
func (c *code) postDominates(later, b *cfg.Block) bool {
	d := c.dominionOf(b.Function)
	if later.Function != b.Function || d.rank[b.Position] == 0 {
		return false
	}
	b = d.next[b.Position]
	for b != nil && d.rank[b.Position] < d.rank[later.Position] {
		b = d.next[b.Position]
	}
	return b == later
}

func newDominion(f *cfg.Function) *dominion {
	count := len(f.Blocks)
	d := &dominion{make([]*cfg.Block, count), make([]int, count), make([]bool, count), slices.ContainsFunc(f.Blocks, returns)}
	isEnd := returns
	if !d.returns {
		isEnd = func(b *cfg.Block) bool { return b.Import == "exit" }
	}
	order := d.rankBlocks(f, isEnd)
	isPlaced := make([]bool, count)
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(order) {
			var next *cfg.Block
			hasNext := isEnd(b)
			for _, succ := range b.Succs {
				if isPlaced[succ.Position] && hasNext {
					next = d.meet(next, succ)
				} else if isPlaced[succ.Position] {
					next, hasNext = succ, true
				}
			}
			changed = changed || !isPlaced[b.Position] || next != d.next[b.Position]
			d.next[b.Position], isPlaced[b.Position] = next, true
		}
	}
	for _, b := range f.Blocks {
		if next := d.next[b.Position]; next != nil && (b.Kind == cfg.Branch || b.Kind == cfg.Switch) {
			d.isJoin[next.Position] = true
		} else if next := continuation(b); next != nil && b.Kind == cfg.Call {
			d.isJoin[next.Position] = true
		}
	}
	return d
}

// rankBlocks returns the blocks that lead to an end, in the post-order of a search backwards from there.
func (d *dominion) rankBlocks(f *cfg.Function, isEnd func(*cfg.Block) bool) (order []*cfg.Block) {
	seen := make([]bool, len(f.Blocks))
	var visit func(b *cfg.Block)
	visit = func(b *cfg.Block) {
		if seen[b.Position] {
			return
		}
		seen[b.Position] = true
		for _, pred := range b.Preds {
			visit(pred)
		}
		order = append(order, b)
		d.rank[b.Position] = len(order)
	}
	for _, b := range f.Blocks {
		if isEnd(b) {
			visit(b)
		}
	}
	return order
}

// meet returns the nearest block that post-dominates two, or nil.
func (d *dominion) meet(x, y *cfg.Block) *cfg.Block {
	for x != y && x != nil && y != nil {
		if d.rank[x.Position] < d.rank[y.Position] {
			x = d.next[x.Position]
		} else {
			y = d.next[y.Position]
		}
	}
	if x != y {
		return nil
	}
	return x
}
