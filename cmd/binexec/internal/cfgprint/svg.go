package cfgprint

import (
	"fmt"
	"html"
	"io"
)

// writeSVG uses no ids, scripts or style sheets, so that a page can embed several drawings.
func (d *diagram) writeSVG(w io.Writer) {
	p := d.picture()
	fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="monospace" font-size="%d">`+"\n",
		p.Width, p.Height, fontSize)
	fmt.Fprintf(w, "<title>%s</title>\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n", html.EscapeString(d.title))
	for _, a := range p.Arrows {
		dashes := ""
		if a.Kind == indirect {
			dashes = ` stroke-dasharray="5 3"`
		}
		fmt.Fprintf(w, `<path d="%s" fill="none" stroke="%s"%s/><path d="%s" fill="%[2]s"/>`+"\n", a.Path, colourOf(a.Kind), dashes, a.Head)
	}
	for n, b := range d.boxes {
		writeBox(w, b, p.Boxes[n])
	}
	fmt.Fprintln(w, "</svg>")
}

func writeBox(w io.Writer, b box, at Rectangle) {
	fmt.Fprintf(w, `<g data-address="%#x"><rect x="%d" y="%d" width="%d" height="%d" rx="4" fill="%s" stroke="#8c959f"/>`+"\n",
		b.addr, at.X, at.Y, at.Width, at.Height, b.fill)
	for n, line := range b.lines {
		fmt.Fprintf(w, `<text x="%d" y="%d" fill="#1f2328" xml:space="preserve">%s`,
			at.X+padding, at.Y+padding+n*lineHeight+fontSize-1, html.EscapeString(shorten(line)))
		if shorten(line) != line {
			fmt.Fprintf(w, "<title>%s</title>", html.EscapeString(line))
		}
		fmt.Fprintln(w, "</text>")
	}
	fmt.Fprintln(w, "</g>")
}
