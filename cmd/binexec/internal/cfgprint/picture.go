package cfgprint

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/binexec/binexec/cfgrecover/cfg"
)

// The measures of text in a box, in pixels.
const (
	fontSize   = 12
	charWidth  = 7.25 // monospace fonts are about 0.6 em wide
	lineHeight = 15
	padding    = 7
	headSize   = 8
	maxColumns = 90
)

// A Picture is a graph that has been laid out, in pixels.
type Picture struct {
	Width  int         `json:"width"`
	Height int         `json:"height"`
	Boxes  []Rectangle `json:"boxes"`
	Arrows []Arrow     `json:"arrows,omitempty"`
}

// A Rectangle is given by its top left corner and its size.
type Rectangle struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

// An Arrow leads from one box to another. Its Path and Head are SVG paths.
type Arrow struct {
	From int    `json:"from"`
	To   int    `json:"to"`
	Kind string `json:"kind"` // plain, taken, not-taken, case or indirect
	Path string `json:"path"`
	Head string `json:"head"`
}

// Draw lays out a function. Each block's box has room for its Disassembly, and the entry's for the function's name above that.
// It returns nil if the graph is too large or tangled to be worth drawing.
func Draw(g *cfg.Graph, f *cfg.Function) *Picture {
	const mostBlocks, mostCrossings = 1500, 100_000
	if len(f.Blocks) > mostBlocks {
		return nil
	}
	d := drawBlocks(g, f)
	if d.crossings() > mostCrossings {
		return nil
	}
	return d.picture()
}

// crossings counts the layers that arrows pass through. A layout's time and size go by that.
func (d *diagram) crossings() (count int) {
	l := new(layout)
	for range d.boxes {
		l.boxes = append(l.boxes, new(cell))
	}
	l.assignLayers(d.arrows, d.root)
	for _, a := range d.arrows {
		span := l.boxes[a.to].layer - l.boxes[a.from].layer
		count += max(span, -span)
	}
	return count
}

func (d *diagram) picture() *Picture {
	cells := make([]*cell, len(d.boxes))
	for n, b := range d.boxes {
		columns := 0
		for _, line := range b.lines {
			columns = max(columns, utf8.RuneCountInString(shorten(line)))
		}
		cells[n] = &cell{isBox: true, width: float64(columns)*charWidth + 2*padding, height: float64(len(b.lines)*lineHeight + 2*padding)}
	}
	l := arrange(cells, d.arrows, d.root)
	p := &Picture{Width: round(l.width), Height: round(l.height)}
	for _, c := range cells {
		p.Boxes = append(p.Boxes, Rectangle{round(c.x - c.width/2), round(l.tops[c.layer]), round(c.width), round(c.height)})
	}
	for n, a := range d.arrows {
		path, head := l.trace(l.routes[n])
		p.Arrows = append(p.Arrows, Arrow{a.from, a.to, a.kind, path, head})
	}
	return p
}

func round(length float64) int { return int(math.Round(length)) }

func shorten(line string) string {
	if runes := []rune(line); len(runes) > maxColumns {
		return string(runes[:maxColumns-1]) + "…"
	}
	return line
}

// trace returns the path of an arrow and that of its head. It runs straight through layers and bends only between them.
func (l *layout) trace(r route) (path, head string) {
	first, last := r.cells[0], r.cells[len(r.cells)-1]
	y := round(l.tops[first.layer] + first.height)
	if first == last {
		right, upper := round(first.x+first.width/2), round(l.tops[first.layer])+padding
		return fmt.Sprintf("M%d %dH%dV%dH%[1]d", right, y-padding, right+loopRoom-padding/2, upper),
			fmt.Sprintf("M%d %dl%d %dv%[3]dz", right, upper, headSize, -headSize/2)
	}
	start := round(first.port(first.below, r.cells[1], r.upward))
	x := start
	var b strings.Builder
	fmt.Fprintf(&b, "M%d %d", x, y)
	for n, c := range r.cells[1:] {
		from, to, next := round(l.bottoms[c.layer-1])+headSize, round(l.tops[c.layer])-headSize, round(c.x)
		if c == last {
			next = round(c.port(c.above, r.cells[n], r.upward))
		}
		if next != x {
			fmt.Fprintf(&b, "V%dc0 %d %d %[2]d %[3]d %d", from, (to-from)/2, next-x, to-from)
		}
		x = next
	}
	end := round(l.tops[last.layer])
	fmt.Fprintf(&b, "V%d", end)
	tail := headSize
	if !r.upward {
		start, y, tail = x, end, -headSize
	}
	return b.String(), fmt.Sprintf("M%d %dl%d %dh%dz", start, y, -headSize/2, tail, headSize)
}
