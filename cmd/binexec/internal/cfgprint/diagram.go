package cfgprint

import (
	"fmt"
	"io"
	"strings"

	"github.com/binexec/binexec/cfgrecover/cfg"
)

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
	kind     string
}

// The kinds of arrow.
const (
	plain    = "plain"
	taken    = "taken"
	notTaken = "not-taken"
	switched = "case"
	indirect = "indirect" // to a landing pad, or to a function that is passed as an argument
)

func colourOf(kind string) string {
	switch kind {
	case taken:
		return "#1a7f37"
	case notTaken:
		return "#cf222e"
	case switched:
		return "#0969da"
	}
	return "#57606a"
}

const libraryFill = "#ffffff"

func fillOf(isEntry, isDeadEnd bool) string {
	switch {
	case isEntry:
		return "#ddf4ff"
	case isDeadEnd:
		return "#fff1e5"
	}
	return "#f6f8fa"
}

func draw(g *cfg.Graph, functions []*cfg.Function) *diagram {
	if len(functions) == 1 {
		return drawBlocks(g, functions[0])
	}
	return drawCalls(g, functions)
}

func drawBlocks(g *cfg.Graph, f *cfg.Function) *diagram {
	d := &diagram{title: printable(f.Name()), root: f.Entry.Position}
	for _, b := range f.Blocks {
		lines := Disassembly(g, b)
		if b == f.Entry {
			lines = append([]string{d.title + ":"}, lines...)
		}
		deadEnd := len(b.Succs) == 0 && (b.Kind == cfg.Call || b.Kind == cfg.Halt)
		d.boxes = append(d.boxes, box{b.Addr, lines, fillOf(b == f.Entry, deadEnd)})
		for n, next := range b.Succs {
			kind := plain
			switch {
			case next == b.LandingPad:
				kind = indirect
			case b.Kind == cfg.Switch:
				kind = switched
			case b.Kind == cfg.Branch && n == 0:
				kind = taken
			case b.Kind == cfg.Branch:
				kind = notTaken
			}
			d.arrows = append(d.arrows, arrow{b.Position, next.Position, kind})
		}
	}
	return d
}

// drawCalls draws functions and what they call.
func drawCalls(g *cfg.Graph, functions []*cfg.Function) *diagram {
	c := callDiagram{diagram: diagram{title: "call graph"}, main: g.Main, known: map[any]int{}}
	drawn := map[arrow]bool{}
	for _, f := range functions {
		if f.Import != "" {
			continue
		}
		from := c.functionBox(f)
		connect := func(to int, kind string) {
			if a := (arrow{from, to, kind}); !drawn[a] {
				drawn[a], c.arrows = true, append(c.arrows, a)
			}
		}
		for _, b := range f.Blocks {
			if b.Import != "" {
				connect(c.boxFor(b.Import, box{lines: []string{printable(calleeName(b))}, fill: libraryFill}), plain)
			} else if b.Callee != nil {
				connect(c.functionBox(b.Callee), plain)
			}
			for _, passed := range b.FunctionArgs {
				connect(c.functionBox(passed), indirect)
			}
		}
	}
	c.root = c.known[g.Main]
	return &c.diagram
}

type callDiagram struct {
	diagram
	main  *cfg.Function
	known map[any]int // by function, or by the name of an import
}

func (c *callDiagram) functionBox(f *cfg.Function) int {
	return c.boxFor(f, box{f.Addr, []string{printable(f.Name())}, fillOf(f == c.main, !f.Returns)})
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
		fmt.Fprintf(w, "  n%d [label=\"%s\", fillcolor=\"%s\"];\n", n, label.String(), b.fill)
	}
	for _, a := range d.arrows {
		line := "solid"
		if a.kind == indirect {
			line = "dashed"
		}
		fmt.Fprintf(w, "  n%d -> n%d [color=\"%s\", style=%s];\n", a.from, a.to, colourOf(a.kind), line)
	}
	fmt.Fprintln(w, "}")
}
