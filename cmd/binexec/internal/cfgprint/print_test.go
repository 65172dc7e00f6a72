package cfgprint

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func recoverProgram(t *testing.T) *cfg.Graph {
	t.Helper()
	file, err := elffile.Open(testbuild.C(t, `#include <stdlib.h>
		void die(void) { exit(1); }
		int main(int argc, char **argv) { while (argc > 2) argc--; if (argc == 1) die(); }`))
	if err != nil {
		t.Fatal(err)
	}
	return cfg.Recover(file)
}

func render(t *testing.T, g *cfg.Graph, functions []*cfg.Function, format string) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, g, functions, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestJSON(t *testing.T) {
	g := recoverProgram(t)
	var got map[string][]map[string]any
	if err := json.Unmarshal([]byte(render(t, g, g.Functions, "json")), &got); err != nil {
		t.Fatal(err)
	}
	addr := g.File.Lookup("die")[0].Addr
	die := g.FunctionAt(addr)
	text, _ := json.Marshal(got["functions"][die.Index])
	want, _ := json.Marshal(map[string]any{
		"name": "die", "address": address(addr), "returns": false, "calls": []string{"exit"},
		"blocks": []any{map[string]any{"address": address(addr), "size": die.Entry.Size, "successors": []string{}}},
	})
	if string(text) != string(want) {
		t.Errorf("got %s, want %s", text, want)
	}
}

func TestNamesStayText(t *testing.T) {
	g := recoverProgram(t)
	g.Main.Rename("<b>&\"\\\x1b[2J\n\xff")
	const escaped = `<b>&\"\\\x1b[2J\n\xff`
	for _, functions := range [][]*cfg.Function{{g.Main}, g.Functions} {
		if text := render(t, g, functions, "text"); !strings.Contains(text, escaped+" at 0x") {
			t.Errorf("the text is\n%s", text)
		}
		if dot := render(t, g, functions, "dot"); !strings.Contains(dot, `label="<b>&amp;\\\"\\\\\\x1b[2J\\n\\xff`) {
			t.Errorf("the DOT is\n%s", dot)
		}
		if text := textOfXML(t, render(t, g, functions, "svg")); !strings.Contains(text, escaped) {
			t.Errorf("the text of the SVG is\n%s", text)
		}
	}
}

func textOfXML(t *testing.T, document string) (text string) {
	t.Helper()
	for decoder := xml.NewDecoder(strings.NewReader(document)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text
		} else if err != nil {
			t.Fatal(err)
		}
		if data, ok := token.(xml.CharData); ok {
			text += string(data)
		}
	}
}

func TestAPictureHasABoxForEachBlockAndAnArrowForEachEdge(t *testing.T) {
	g := recoverProgram(t)
	picture, edges := Draw(g, g.Main), 0
	for _, b := range g.Main.Blocks {
		edges += len(b.Succs)
	}
	if len(picture.Boxes) != len(g.Main.Blocks) || len(picture.Arrows) != edges {
		t.Fatalf("%d boxes and %d arrows", len(picture.Boxes), len(picture.Arrows))
	}
	for _, a := range picture.Arrows {
		from := g.Main.Blocks[a.From]
		if n := slices.Index(from.Succs, g.Main.Blocks[a.To]); n < 0 || (a.Kind == taken) != (from.Kind == cfg.Branch && n == 0) {
			t.Errorf("%+v leaves the %s at %#x", a, from.Kind, from.Addr)
		}
	}
}

func TestNothingToPrint(t *testing.T) {
	g := recoverProgram(t)
	if text := textOfXML(t, render(t, g, nil, "svg")); strings.TrimSpace(text) != "call graph" {
		t.Errorf("the text of the SVG is %q", text)
	}
	if err := Write(io.Discard, g, nil, "png"); err == nil || !strings.Contains(err.Error(), `"png"`) {
		t.Errorf("an unknown format gives %v", err)
	}
}

func TestLayoutKeepsCellsApartAndInView(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 300 {
		var boxes []*cell
		var arrows []arrow
		for range 1 + random.IntN(20) {
			boxes = append(boxes, &cell{isBox: true, width: 20 + 200*random.Float64(), height: 20 + 100*random.Float64()})
		}
		for range random.IntN(40) {
			arrows = append(arrows, arrow{from: random.IntN(len(boxes)), to: random.IntN(len(boxes))})
		}
		l := arrange(boxes, arrows, 0)
		cells := slices.Concat(l.layers...)
		for n, a := range cells {
			if a.x < a.width/2 || a.x+a.width/2 > l.width || l.tops[a.layer]+a.height > l.height {
				t.Fatalf("%+v is out of view", *a)
			}
			if slices.ContainsFunc(cells[:n], func(b *cell) bool { return a.layer == b.layer && math.Abs(a.x-b.x) <= (a.width+b.width)/2 }) {
				t.Fatalf("%+v touches another cell", *a)
			}
		}
		for n, r := range l.routes {
			from, to := r.cells[0], r.cells[len(r.cells)-1]
			if r.upward {
				from, to = to, from
			}
			if from != boxes[arrows[n].from] || to != boxes[arrows[n].to] {
				t.Fatalf("the route of %+v has other ends", arrows[n])
			}
		}
	}
}

func TestATangledGraphIsNotDrawn(t *testing.T) {
	g, f := recoverProgram(t), new(cfg.Function)
	for n := range 1000 {
		f.Blocks = append(f.Blocks, &cfg.Block{Position: n, Function: f})
	}
	f.Entry = f.Blocks[0]
	for n, b := range f.Blocks[1:] {
		f.Blocks[n].Succs = []*cfg.Block{b}
	}
	if Draw(g, f) == nil {
		t.Error("a chain is not drawn")
	}
	for _, b := range f.Blocks {
		b.Succs = append(b.Succs, f.Entry)
	}
	if Draw(g, f) != nil {
		t.Error("half a million crossings are drawn")
	}
}
