package distance

import "slices"

func (g *Graph) entryOf(n node) uint64 {
	i := slices.IndexFunc(g.parts, func(p part) bool { return int(n-p.first) < len(p.Graph().Blocks) })
	return g.parts[i].Bias + g.blocks[n].Function.Addr
}

// FunctionOf returns the entry of the function around an address of a run.
func (g *Graph) FunctionOf(addr uint64) (entry uint64, ok bool) {
	g.ready()
	n := g.nodeAt(addr)
	if n == nowhere {
		return 0, false
	}
	return g.entryOf(n), true
}

// Callers returns the entries of the functions that call the one at entry, or pass it to another.
func (g *Graph) Callers(entry uint64) []uint64 {
	g.ready()
	var callers []uint64
	for a := range g.arcsTo(g.nodeAt(entry)) {
		if a.kind >= entering && a.from != g.anyAddress() {
			callers = append(callers, g.entryOf(a.from))
		}
	}
	slices.Sort(callers)
	return slices.Compact(callers)
}
