package distance

// Leads returns a test of whether a call of the function at an address can get to one of some places.
// A call through an unknown pointer may go to any function whose address is taken, except the program's start.
func (g *Graph) Leads(places []uint64) func(entry uint64) bool {
	g.ready()
	leads := make([]bool, len(g.vertices))
	var queue []node
	visit := func(n node) {
		if n != nowhere && !leads[n] {
			leads[n], queue = true, append(queue, n)
		}
	}
	for _, addr := range places {
		visit(g.nodeAt(addr))
	}
	for start := g.nodeAt(g.start); len(queue) > 0; queue = queue[1:] {
		for a := range g.arcsTo(queue[0]) {
			if queue[0] != start || a.kind != supposed {
				visit(a.from)
			}
		}
	}
	return func(entry uint64) bool {
		n := g.nodeAt(entry)
		return n != nowhere && leads[n]
	}
}
