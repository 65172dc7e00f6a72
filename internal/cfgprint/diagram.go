package cfgprint

import (
	"fmt"
	"io"
	"strings"

	"github.com/binexec/binexec/internal/cfg"
)

// Colours give the fill of each box as a CSS colour. Nil, or an empty result, leaves the usual one.
type Colours struct {
	Block    func(*cfg.Block) string
	Function func(*cfg.Function) string
}

// A diagram is what DOT and SVG both draw. Its text is printable.
type diagram struct {
	title  string
	boxes  []box
	arrows []arrow
	root   int // the box to start from
}

type box struct {
	addr  uint64 // zero for a library function
	lines []string
	fill  string
}

type arrow struct {
	from, to int
	style    style
}

type style struct {
	colour string
	dashed bool
}

const (
	plainColour    = "#57606a"
	takenColour    = "#1a7f37"
	notTakenColour = "#cf222e"
	caseColour     = "#0969da"

	usualFill   = "#f6f8fa"
	entryFill   = "#ddf4ff"
	deadEndFill = "#fff1e5"
	libraryFill = "#ffffff"
)

func draw(g *cfg.Graph, functions []*cfg.Function, colours Colours) *diagram {
	if len(functions) == 1 {
		return drawBlocks(g, functions[0], colours.Block)
	}
	return drawCalls(g, functions, colours.Function)
}

func chooseFill[T any](choose func(T) string, subject T, entry, deadEnd bool) string {
	if choose != nil {
		if fill := choose(subject); fill != "" {
			return fill
		}
	}
	switch {
	case entry:
		return entryFill
	case deadEnd:
		return deadEndFill
	}
	return usualFill
}

func drawBlocks(g *cfg.Graph, f *cfg.Function, colour func(*cfg.Block) string) *diagram {
	d := &diagram{title: printable(f.Name), root: f.Entry.Position}
	for _, b := range f.Blocks {
		lines := disassembly(g, b)
		if b == f.Entry {
			lines = append([]string{d.title + ":"}, lines...)
		}
		deadEnd := len(b.Succs) == 0 && (b.Kind == cfg.Call || b.Kind == cfg.Halt)
		d.boxes = append(d.boxes, box{b.Addr, lines, chooseFill(colour, b, b == f.Entry, deadEnd)})
		for n, next := range b.Succs {
			s := style{colour: plainColour, dashed: next == b.LandingPad}
			switch {
			case b.Kind == cfg.Switch:
				s.colour = caseColour
			case b.Kind == cfg.Branch && n == 0:
				s.colour = takenColour
			case b.Kind == cfg.Branch:
				s.colour = notTakenColour
			}
			d.arrows = append(d.arrows, arrow{b.Position, next.Position, s})
		}
	}
	return d
}

// drawCalls draws functions and what they call. A dashed arrow leads to a function that is passed as an argument.
func drawCalls(g *cfg.Graph, functions []*cfg.Function, colour func(*cfg.Function) string) *diagram {
	c := callDiagram{diagram: diagram{title: "call graph"}, main: g.Main, colour: colour, known: map[any]int{}}
	drawn := map[arrow]bool{}
	for _, f := range functions {
		if f.Import != "" {
			continue
		}
		from := c.functionBox(f)
		connect := func(to int, dashed bool) {
			if a := (arrow{from, to, style{plainColour, dashed}}); !drawn[a] {
				drawn[a], c.arrows = true, append(c.arrows, a)
			}
		}
		for _, b := range f.Blocks {
			if b.Import != "" {
				connect(c.boxFor(b.Import, box{lines: []string{printable(calleeName(b))}, fill: libraryFill}), false)
			} else if b.Callee != nil {
				connect(c.functionBox(b.Callee), false)
			}
			for _, passed := range b.FunctionArgs {
				connect(c.functionBox(passed), true)
			}
		}
	}
	c.root = c.known[g.Main]
	return &c.diagram
}

type callDiagram struct {
	diagram
	main   *cfg.Function
	colour func(*cfg.Function) string
	known  map[any]int // by function, or by the name of an import
}

func (c *callDiagram) functionBox(f *cfg.Function) int {
	return c.boxFor(f, box{f.Addr, []string{printable(f.Name)}, chooseFill(c.colour, f, f == c.main, !f.Returns)})
}

func (c *callDiagram) boxFor(key any, b box) int {
	n, ok := c.known[key]
	if !ok {
		n = len(c.boxes)
		c.known[key], c.boxes = n, append(c.boxes, b)
	}
	return n
}

func (d *diagram) writeDOT(w io.Writer) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	fmt.Fprintf(w, "digraph \"%s\" {\n  node [shape=box, style=filled, fontname=monospace];\n", escape(d.title))
	for n, b := range d.boxes {
		var label strings.Builder
		for _, line := range b.lines {
			label.WriteString(escape(line) + `\l`)
		}
		fmt.Fprintf(w, "  n%d [label=\"%s\", fillcolor=\"%s\"];\n", n, label.String(), escape(b.fill))
	}
	for _, a := range d.arrows {
		line := "solid"
		if a.style.dashed {
			line = "dashed"
		}
		fmt.Fprintf(w, "  n%d -> n%d [color=\"%s\", style=%s];\n", a.from, a.to, a.style.colour, line)
	}
	fmt.Fprintln(w, "}")
}
