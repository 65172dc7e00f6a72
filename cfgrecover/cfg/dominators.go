package cfg

import "slices"

// PostDominators returns the immediate post-dominator of each of f.Blocks, or nil where
// that is the exit. Returns, tail calls, halts and calls that never return all lead to
// the exit. So does the last block of a loop that has no way out.
func (f *Function) PostDominators() []*Block {
	f.postDominatorsOnce.Do(func() { f.postDominators, _ = findPostDominators(f.Blocks, (*Block).leavesFunction, true) })
	return f.postDominators
}

// PostDominatorsTowards is like PostDominators, but counts only the paths that get to an end. A block's rank
// is lower than those of its post-dominators, and zero if it has no way to an end.
func (f *Function) PostDominatorsTowards(isEnd func(*Block) bool) (parents []*Block, ranks []int) {
	return findPostDominators(f.Blocks, isEnd, false)
}

// ControlDependence returns, for each of f.Blocks, the blocks whose choice of successor decides whether it runs.
func (f *Function) ControlDependence() [][]*Block {
	f.dependenceOnce.Do(func() {
		parent := f.PostDominators()
		f.dependence = make([][]*Block, len(f.Blocks))
		for _, branch := range f.Blocks {
			for _, b := range branch.Succs {
				for ; b != nil && b != parent[branch.Position]; b = parent[b.Position] {
					known := f.dependence[b.Position]
					if len(known) > 0 && known[len(known)-1] == branch {
						break
					}
					f.dependence[b.Position] = append(known, branch)
				}
			}
		}
	})
	return f.dependence
}

func (b *Block) leavesFunction() bool { return len(b.Succs) == 0 || b.Kind == TailCall }

// findPostDominators is the iteration of Cooper, Harvey and Kennedy on the reversed graph.
func findPostDominators(blocks []*Block, isEnd func(*Block) bool, endsLoops bool) (result []*Block, rank []int) {
	const unknown = 0
	order, exits := reversedPostOrder(blocks, isEnd, endsLoops)
	exit := len(order) + 1
	rank = make([]int, len(blocks))
	for i, b := range order {
		rank[b.Position] = i + 1
	}
	parent := make([]int, exit) // by rank
	meet := func(a, b int) int {
		for a != b && a != unknown {
			if a < b {
				a = parent[a]
			} else {
				b = parent[b]
			}
		}
		return b
	}
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(order) {
			i, common := rank[b.Position], unknown
			if exits[b.Position] {
				common = exit
			}
			for _, next := range b.Succs {
				if r := rank[next.Position]; parent[r] != unknown {
					common = meet(common, r)
				}
			}
			changed = changed || parent[i] != common
			parent[i] = common
		}
	}
	result = make([]*Block, len(blocks))
	for _, b := range order {
		if r := parent[rank[b.Position]]; r != exit {
			result[b.Position] = order[r-1]
		}
	}
	return result, rank
}

// reversedPostOrder lists the blocks in post-order of a search against the edges, and marks those that lead to the exit.
// Those with no way to an end are left out, unless endsLoops is set.
func reversedPostOrder(blocks []*Block, isEnd func(*Block) bool, endsLoops bool) (order []*Block, exits []bool) {
	exits = make([]bool, len(blocks))
	seen := make([]bool, len(blocks))
	type place struct {
		block *Block
		preds []*Block // yet to be visited
	}
	var stack []place
	enter := func(b *Block) {
		if !seen[b.Position] {
			seen[b.Position], stack = true, append(stack, place{b, b.Preds})
		}
	}
	visit := func(b *Block) {
		for enter(b); len(stack) > 0; {
			if top := &stack[len(stack)-1]; len(top.preds) == 0 {
				order = append(order, pop(&stack).block)
			} else {
				b, top.preds = top.preds[0], top.preds[1:]
				enter(b)
			}
		}
	}
	for _, b := range blocks {
		if isEnd(b) {
			exits[b.Position] = true
			visit(b)
		}
	}
	for _, b := range slices.Backward(blocks) {
		if endsLoops && !seen[b.Position] {
			exits[b.Position] = true
			visit(b)
		}
	}
	return order, exits
}
