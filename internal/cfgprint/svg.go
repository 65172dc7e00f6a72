package cfgprint

import (
	"fmt"
	"html"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/binexec/binexec/internal/cfg"
)

const (
	fontSize   = 12
	charWidth  = 7.25 // monospace fonts are about 0.6 em wide
	lineHeight = 15.0
	padding    = 7.0
	headSize   = 7.0
	maxColumns = 90
)

// SVG draws the blocks of one function, or the call graph of any other number. The drawing has no ids,
// scripts or style sheets, so that a page can embed several. Each box is a group with a data-address.
func SVG(w io.Writer, g *cfg.Graph, functions []*cfg.Function, colours Colours) error {
	return buffered(w, draw(g, functions, colours).writeSVG)
}

func (d *diagram) writeSVG(w io.Writer) {
	cells := make([]*cell, len(d.boxes))
	for n, b := range d.boxes {
		columns := 0
		for _, line := range b.lines {
			columns = max(columns, utf8.RuneCountInString(shorten(line)))
		}
		cells[n] = &cell{isBox: true, width: float64(columns)*charWidth + 2*padding, height: float64(len(b.lines))*lineHeight + 2*padding}
	}
	l := arrange(cells, d.arrows, d.root)
	fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" font-family="monospace" font-size="%d">`+"\n",
		l.width, l.height, fontSize)
	fmt.Fprintf(w, "<title>%s</title>\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n", html.EscapeString(d.title))
	for n, a := range d.arrows {
		l.writeArrow(w, l.routes[n], a.style)
	}
	for n, b := range d.boxes {
		writeBox(w, b, cells[n], l.tops[cells[n].layer])
	}
	fmt.Fprintln(w, "</svg>")
}

func shorten(line string) string {
	if runes := []rune(line); len(runes) > maxColumns {
		return string(runes[:maxColumns-1]) + "…"
	}
	return line
}

func writeBox(w io.Writer, b box, c *cell, top float64) {
	left := c.x - c.width/2
	fmt.Fprintf(w, `<g data-address="%#x"><rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="4" fill="%s" stroke="#8c959f"/>`+"\n",
		b.addr, left, top, c.width, c.height, html.EscapeString(b.fill))
	for n, line := range b.lines {
		fmt.Fprintf(w, `<text x="%.1f" y="%.1f" fill="#1f2328" xml:space="preserve">%s`,
			left+padding, top+padding+float64(n)*lineHeight+fontSize-1, html.EscapeString(shorten(line)))
		if shorten(line) != line {
			fmt.Fprintf(w, "<title>%s</title>", html.EscapeString(line))
		}
		fmt.Fprintln(w, "</text>")
	}
	fmt.Fprintln(w, "</g>")
}

func (l *layout) writeArrow(w io.Writer, r route, s style) {
	path, head := l.trace(r)
	dashes := ""
	if s.dashed {
		dashes = ` stroke-dasharray="5 3"`
	}
	fmt.Fprintf(w, `<path d="%s" fill="none" stroke="%s"%s/><path d="%s" fill="%[2]s"/>`+"\n", path, s.colour, dashes, head)
}

// trace returns the path of an arrow and that of its head. It runs straight through layers and bends only between them.
func (l *layout) trace(r route) (path, head string) {
	first, last := r.cells[0], r.cells[len(r.cells)-1]
	y := l.tops[first.layer] + first.height
	if first == last {
		right, upper, lower := first.x+first.width/2, y-first.height+padding, y-padding
		return fmt.Sprintf("M%.1f %.1fH%.1fV%.1fH%.1[1]f", right, lower, right+loopRoom-padding/2, upper),
			fmt.Sprintf("M%.1f %.1fl%g %gv%gz", right, upper, headSize, -headSize/2, headSize)
	}
	start := first.port(first.below, r.cells[1], r.upward)
	x := start
	var b strings.Builder
	fmt.Fprintf(&b, "M%.1f %.1f", x, y)
	for n, c := range r.cells[1:] {
		from, to, next := l.bottoms[c.layer-1]+headSize, l.tops[c.layer]-headSize, c.x
		if c == last {
			next = c.port(c.above, r.cells[n], r.upward)
		}
		fmt.Fprintf(&b, "V%.1fC%.1f %.1f %.1f %.1[3]f %.1[4]f %.1[5]f", from, x, (from+to)/2, next, to)
		x = next
	}
	fmt.Fprintf(&b, "V%.1f", l.tops[last.layer])
	tail := headSize
	if !r.upward {
		start, y, tail = x, l.tops[last.layer], -headSize
	}
	return b.String(), fmt.Sprintf("M%.1f %.1fl%g %gh%gz", start, y, -headSize/2, tail, headSize)
}
