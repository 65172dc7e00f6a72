package distance

import (
	"slices"

	"github.com/binexec/binexec/search/internal/pqueue"
)

func sum(a, b uint32) uint32 { return min(a+b, Infinite) }

// A frontier finds shortest paths backwards, nearest block first. A great many blocks
// share each distance, so only the distances are queued.
type frontier struct {
	best    []uint32
	offered map[uint32]*[]node
	queue   pqueue.Queue[*[]node]
}

func (g *Graph) newFrontier() *frontier {
	return &frontier{best: slices.Repeat([]uint32{Infinite}, len(g.vertices)), offered: map[uint32]*[]node{}}
}

func (f *frontier) offer(n node, distance uint32) {
	if distance >= f.best[n] {
		return
	}
	nodes := f.offered[distance]
	if nodes == nil {
		nodes = new([]node)
		f.offered[distance] = nodes
		f.queue.Push(uint64(distance), nodes)
	}
	f.best[n], *nodes = distance, append(*nodes, n)
}

func (f *frontier) settle(visit func(n node, distance uint32)) []uint32 {
	for f.queue.Len() > 0 {
		rank, nodes := f.queue.Pop()
		distance := uint32(rank)
		delete(f.offered, distance)
		for _, n := range *nodes {
			if f.best[n] == distance {
				visit(n, distance)
			}
		}
	}
	return f.best
}

// callCost returns the length of the shortest way through what a block calls.
func (g *Graph) callCost(call node, toReturn []uint32) uint32 {
	v := g.vertices[call]
	if v.firstCallee == 0 || v.isUnresolved {
		return libraryCallCost
	}
	cost := uint32(Infinite)
	for i := v.firstCallee; i != 0; i = g.callees[i].next {
		cost = min(cost, toReturn[g.callees[i].entry])
	}
	return cost
}

// returns gives each block's distance to a return from its function.
func (g *Graph) returns() []uint32 {
	if g.toReturn != nil {
		return g.toReturn
	}
	f := g.newFrontier()
	for n, v := range g.vertices {
		if v.returnCost != 0 {
			f.offer(node(n), uint32(v.returnCost))
		}
	}
	// A call is settled once both its callee and the block after it are.
	g.toReturn = f.settle(func(n node, distance uint32) {
		for a := range g.arcsTo(n) {
			switch call := a.from; a.kind {
			case within, tail:
				f.offer(call, sum(distance, uint32(a.cost)))
			case overCall:
				f.offer(call, sum(sum(distance, uint32(a.cost)), g.callCost(call, f.best)))
			case entering:
				if after := g.vertices[call].afterCall; after != nowhere {
					f.offer(call, sum(sum(distance, uint32(a.cost)), f.best[after]))
				}
			}
		}
	})
	return g.toReturn
}

// toward gives each block's distance to the nearest target, on paths that may enter
// calls (unless sameFunction is set) but never return from the block's own function.
func (g *Graph) toward(targets []node, sameFunction bool) []uint32 {
	toReturn, f := g.returns(), g.newFrontier()
	for _, n := range targets {
		f.offer(n, 0)
	}
	return f.settle(func(n node, distance uint32) {
		for a := range g.arcsTo(n) {
			switch {
			case a.kind == overCall:
				f.offer(a.from, sum(sum(distance, uint32(a.cost)), g.callCost(a.from, toReturn)))
			case a.kind == within || !sameFunction:
				f.offer(a.from, sum(distance, uint32(a.cost)))
			}
		}
	})
}
