package report

import (
	"slices"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/debuginfo"
)

// blocksAt stands the calls of a function in for it, if it lies in the C library.
func (p *program) blocksAt(places []place) (blocks []*cfg.Block) {
	for _, at := range places {
		if at.block != nil {
			blocks = append(blocks, at.block)
			continue
		}
		for _, m := range p.modules {
			for _, b := range m.graph.Blocks {
				if b.Import != "" && b.Function.Import == "" && debuginfo.Demangle(b.Import) == at.symbol {
					blocks = append(blocks, b)
				}
			}
		}
	}
	return blocks
}

func (p *program) findCallers() map[*cfg.Function][]*cfg.Block {
	callers := map[*cfg.Function][]*cfg.Block{}
	for _, m := range p.modules {
		for _, b := range m.graph.Blocks {
			if callee := p.calleeOf(b); callee != nil && b.Function.Import == "" {
				callers[callee] = append(callers[callee], b)
			}
			for _, passed := range b.FunctionArgs {
				callers[passed] = append(callers[passed], b)
			}
		}
	}
	return callers
}

// shortestWay returns the way to one of the goals that has fewest uncovered blocks, and the index of its last covered one.
// It begins at main, if covered code leads on from there.
func (p *program) shortestWay(goals []*cfg.Block) (path []*cfg.Block, stop int) {
	before := func(b *cfg.Block) []*cfg.Block {
		if b == b.Function.Entry {
			return slices.Concat(b.Preds, p.callers[b.Function])
		}
		return b.Preds
	}
	rest := searchBack(goals, before, func(b *cfg.Block) bool { return p.covered[b] })
	if rest == nil {
		return nil, 0
	}
	coveredBefore := func(b *cfg.Block) []*cfg.Block {
		return slices.DeleteFunc(slices.Clone(before(b)), func(other *cfg.Block) bool { return !p.covered[other] })
	}
	for _, start := range []*cfg.Function{p.modules[0].graph.Main, rest[0].Function} {
		if path = searchBack(rest[:1], coveredBefore, func(b *cfg.Block) bool { return b.Function == start && b == start.Entry }); path != nil {
			return append(path, rest[1:]...), len(path) - 1
		}
	}
	return rest, 0
}

// searchBack returns a shortest path from a start to one of the ends, or nil.
func searchBack(ends []*cfg.Block, before func(*cfg.Block) []*cfg.Block, isStart func(*cfg.Block) bool) (path []*cfg.Block) {
	next := map[*cfg.Block]*cfg.Block{}
	for _, b := range ends {
		next[b] = nil
	}
	for queue := slices.Clone(ends); len(queue) > 0; queue = queue[1:] {
		if b := queue[0]; isStart(b) {
			for ; b != nil; b = next[b] {
				path = append(path, b)
			}
			return path
		}
		for _, b := range before(queue[0]) {
			if _, seen := next[b]; !seen {
				next[b], queue = queue[0], append(queue, b)
			}
		}
	}
	return nil
}
