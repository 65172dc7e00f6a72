package cfg

import "slices"

// PostDominators returns the immediate post-dominator of each of f.Blocks, or nil where
// that is the exit. Returns, tail calls, halts and calls that never return all lead to
// the exit. So does the last block of a loop that has no way out.
func (f *Function) PostDominators() []*Block {
	f.postDominatorsOnce.Do(func() { f.postDominators = findPostDominators(f.Blocks) })
	return f.postDominators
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
func findPostDominators(blocks []*Block) []*Block {
	const unknown = -1
	order, exits := reversedPostOrder(blocks)
	exit := len(order)
	rank := make([]int, len(blocks))
	for i, b := range order {
		rank[b.Position] = i
	}
	parent := slices.Repeat([]int{unknown}, len(order)) // by rank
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
		for i, b := range slices.Backward(order) {
			common := unknown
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
	result := make([]*Block, len(blocks))
	for i, b := range order {
		if parent[i] != exit {
			result[b.Position] = order[parent[i]]
		}
	}
	return result
}

// reversedPostOrder lists the blocks in post-order of a search against the edges, and marks those that lead to the exit.
func reversedPostOrder(blocks []*Block) (order []*Block, exits []bool) {
	exits = make([]bool, len(blocks))
	seen := make([]bool, len(blocks))
	var visit func(b *Block)
	visit = func(b *Block) {
		if seen[b.Position] {
			return
		}
		seen[b.Position] = true
		for _, pred := range b.Preds {
			visit(pred)
		}
		order = append(order, b)
	}
	for _, b := range blocks {
		if b.leavesFunction() {
			exits[b.Position] = true
			visit(b)
		}
	}
	for _, b := range slices.Backward(blocks) {
		if !seen[b.Position] {
			exits[b.Position] = true
			visit(b)
		}
	}
	return order, exits
}
