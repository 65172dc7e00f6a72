package cfgprint

import (
	"cmp"
	"slices"
)

// The measures of a drawing, in pixels.
const (
	margin   = 16.0
	boxGap   = 24.0
	laneGap  = 8.0
	layerGap = 40.0
	loopRoom = 20.0
)

// A cell is a box, or the place where an arrow crosses a layer.
type cell struct {
	x, width, height float64 // x is the middle
	layer            int
	isBox            bool
	above, below     []*cell
}

// A route is the cells that an arrow passes, from the top down.
type route struct {
	cells  []*cell
	upward bool
}

// A layout arranges a graph in layers so that most arrows point down and few cross (Sugiyama's method).
type layout struct {
	boxes         []*cell
	routes        []route // for each arrow
	layers        [][]*cell
	tops, bottoms []float64 // of each layer
	width, height float64
}

// arrange lays out boxes whose sizes are set.
func arrange(boxes []*cell, arrows []arrow, root int) *layout {
	l := &layout{boxes: boxes}
	l.assignLayers(arrows, root)
	for _, a := range arrows {
		l.addRoute(boxes[a.from], boxes[a.to])
	}
	const sweeps = 6
	for sweep := range 2 * sweeps {
		l.sweep(sweep%2 == 0, sweep < sweeps)
	}
	l.measure()
	return l
}

// assignLayers puts each box below all that lead to it, but for the arrows that close loops.
func (l *layout) assignLayers(arrows []arrow, root int) {
	succs := make([][]int, len(l.boxes))
	for _, a := range arrows {
		succs[a.from] = append(succs[a.from], a.to)
	}
	finished := make([]int, len(l.boxes)) // the place in post-order, from one
	var order []int
	var visit func(n int)
	visit = func(n int) {
		if finished[n] != 0 {
			return
		}
		finished[n] = -1
		for _, next := range succs[n] {
			visit(next)
		}
		order = append(order, n)
		finished[n] = len(order)
	}
	for n := range l.boxes {
		visit((root + n) % len(l.boxes))
	}
	for _, n := range slices.Backward(order) {
		for _, next := range succs[n] {
			if finished[next] < finished[n] {
				l.boxes[next].layer = max(l.boxes[next].layer, l.boxes[n].layer+1)
			}
		}
		l.add(l.boxes[n])
	}
}

func (l *layout) add(c *cell) {
	for len(l.layers) <= c.layer {
		l.layers = append(l.layers, nil)
	}
	l.layers[c.layer] = append(l.layers[c.layer], c)
}

func (l *layout) addRoute(top, bottom *cell) {
	r := route{upward: top.layer > bottom.layer}
	if r.upward {
		top, bottom = bottom, top
	}
	r.cells = []*cell{top}
	for layer := top.layer + 1; layer <= bottom.layer; layer++ {
		previous, next := r.cells[len(r.cells)-1], bottom
		if layer < bottom.layer {
			next = &cell{layer: layer}
			l.add(next)
		}
		previous.below, next.above = append(previous.below, next), append(next.above, previous)
		r.cells = append(r.cells, next)
	}
	l.routes = append(l.routes, r)
}

// sweep moves the cells of each layer in turn toward their neighbours in the one before.
func (l *layout) sweep(down, reorder bool) {
	for n := range l.layers {
		if !down {
			n = len(l.layers) - 1 - n
		}
		layer := l.layers[n]
		for _, c := range layer {
			c.x = c.wish(down, !reorder)
		}
		if reorder {
			slices.SortStableFunc(layer, func(a, b *cell) int { return cmp.Compare(a.x, b.x) })
		}
		spread(layer)
	}
}

// wish returns the mean place of the cell's neighbours on one side, or on both.
func (c *cell) wish(above, both bool) float64 {
	var sum, count float64
	for side, neighbours := range [][]*cell{c.above, c.below} {
		if both || (side == 0) == above {
			for _, other := range neighbours {
				sum, count = sum+other.x, count+1
			}
		}
	}
	if count == 0 {
		return c.x
	}
	return sum / count
}

// spread moves cells apart, in their order and by the least squared distance, by pooling those that collide.
func spread(layer []*cell) {
	type pool struct {
		sum   float64
		count int
	}
	mean := func(p pool) float64 { return p.sum / float64(p.count) }
	offsets := make([]float64, len(layer)) // from the first cell, if all were packed tight
	var pools []pool
	for n, c := range layer {
		if n > 0 {
			left, gap := layer[n-1], laneGap
			if left.isBox || c.isBox {
				gap = boxGap
			}
			offsets[n] = offsets[n-1] + (left.width+c.width)/2 + gap
		}
		p := pool{c.x - offsets[n], 1}
		for ; len(pools) > 0 && mean(pools[len(pools)-1]) > mean(p); pools = pools[:len(pools)-1] {
			p = pool{p.sum + pools[len(pools)-1].sum, p.count + pools[len(pools)-1].count}
		}
		pools = append(pools, p)
	}
	n := 0
	for _, p := range pools {
		for range p.count {
			layer[n].x = mean(p) + offsets[n]
			n++
		}
	}
}

// measure moves the drawing into view, and stacks the layers with more room where arrows run far sideways.
func (l *layout) measure() {
	var left float64
	for n, layer := range l.layers {
		if edge := layer[0].x - layer[0].width/2; n == 0 || edge < left {
			left = edge
		}
	}
	y := margin
	for _, layer := range l.layers {
		var height, sideways float64
		for _, c := range layer {
			for _, next := range c.below {
				sideways = max(sideways, next.x-c.x, c.x-next.x)
			}
			c.x += margin - left
			height, l.width = max(height, c.height), max(l.width, c.x+c.width/2+loopRoom+margin)
		}
		l.tops, l.bottoms, l.height = append(l.tops, y), append(l.bottoms, y+height), y+height+margin
		y += height + min(max(layerGap, sideways/10), 6*layerGap)
	}
}

// port returns where on the edge of c the arrow to a neighbour attaches, so that arrows leave in the order of their ends.
func (c *cell) port(neighbours []*cell, toward *cell, upward bool) float64 {
	before := 0
	for _, other := range neighbours {
		if other.x < toward.x {
			before++
		}
	}
	step := min(c.width/float64(len(neighbours)+1), 2*boxGap)
	x := c.x + step*(float64(before)-float64(len(neighbours)-1)/2)
	if upward {
		x += step / 2 // clear of an arrow the other way
	}
	return x
}
