package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cmd/binexec/internal/cfgprint"
	"github.com/binexec/binexec/search/testcase"
)

// Limits on what the page holds of a large program.
const (
	mostFunctions    = 20_000
	mostCodeBytes    = 8 << 20
	mostInstructions = 30_000 // of one function
	mostCallers      = 30
)

// codeData is what the scripts read.
type codeData struct {
	Files     []string       `json:"files"`
	Targets   []string       `json:"targets"`
	Functions []functionData `json:"functions"`
}

type functionData struct {
	ID      string          `json:"id"`
	File    int             `json:"file"`
	Name    string          `json:"name"`
	Address string          `json:"address"`
	Blocks  int             `json:"blocks"`
	Covered int             `json:"covered"`
	Imports []string        `json:"imports,omitempty"`
	Marks   []mark          `json:"marks,omitempty"`
	Body    json.RawMessage `json:"body,omitempty"` // a body, unless it was left out
}

// A body is a function's code.
type body struct {
	Blocks  []blockData       `json:"blocks"`
	Entry   int               `json:"entry"`
	Picture *cfgprint.Picture `json:"picture,omitempty"`
	Source  []sourceRow       `json:"source,omitempty"`
	Callers []link            `json:"callers,omitempty"`
}

type blockData struct {
	Code     []string       `json:"code"`
	Literals map[int]string `json:"literals,omitempty"` // by instruction
	Rows     []int          `json:"rows,omitempty"`     // for each instruction, its index in the source or -1
	Covered  bool           `json:"covered,omitempty"`
	Ways     []int          `json:"ways,omitempty"` // the targets on whose way it lies
	Callee   string         `json:"callee,omitempty"`
}

type deadView struct {
	At   link
	Text string
}

// addFunctions comes last, since the functions that the rest of the page refers to have the first claim to room.
func (b *builder) addFunctions() {
	p := b.program
	if b.addDeadCode(); len(p.modules) == 0 {
		return
	}
	data := &codeData{Targets: []string{}, Functions: []functionData{}}
	for _, t := range b.page.Targets {
		data.Targets = append(data.Targets, t.Text)
	}
	for _, m := range p.modules {
		covered, total := p.coveredOf(m.graph.Blocks), len(m.graph.Blocks)
		data.Files = append(data.Files, visible(m.name))
		if !b.isCounted(m) {
			continue
		}
		b.page.Files = append(b.page.Files, share{link{Name: visible(m.name)}, fraction(covered, total), count(covered) + " of " + count(total)})
	}
	b.page.Remark = b.whoseCoverage()
	functions := p.byImportance()
	b.omit(len(functions)-mostFunctions, "more function", "that binexec cfg lists")
	room, crowdedOut, idle := mostCodeBytes, 0, 0
	for _, f := range functions[:min(len(functions), mostFunctions)] {
		row := functionData{
			ID: p.idOf(f), File: slices.Index(p.modules, p.owners[f]), Name: visible(f.Name()), Address: fmt.Sprintf("%#x", f.Addr),
			Blocks: len(f.Blocks), Covered: p.coveredOf(f.Blocks), Marks: p.marks[f], Imports: importsOf(f),
		}
		switch {
		case p.rankOf(f) == idleLibraryCode:
			idle++
		case room <= 0 || instructionsOf(f) > mostInstructions:
			crowdedOut++
		default:
			row.Body, _ = json.Marshal(b.bodyOf(f)) // none of its types can fail
			room -= len(row.Body)
		}
		data.Functions = append(data.Functions, row)
	}
	b.omit(crowdedOut, "function", "with no room for the code, which binexec cfg --function prints")
	b.omit(idle, "library function", "that never ran, listed without code")
	b.page.Code, b.page.Sources = data, b.sources.quoted()
	b.warnOfSources()
}

// isCounted takes a summary without modules to count all.
func (b *builder) isCounted(m *module) bool {
	return len(b.summary.Modules) == 0 || slices.ContainsFunc(b.summary.Modules, func(counted testcase.Module) bool { return counted.Name == m.name })
}

func (b *builder) whoseCoverage() string {
	switch {
	case b.commandName() == "repro":
		return "These bars, and the colours of the code, show what the case runs."
	case b.summary.Seeds != nil:
		return "This is what the seeds and cases run."
	case b.summary.Compared != nil:
		return "This is what the new build ran, on all the inputs that were compared."
	case len(b.summary.Targets) > 0:
		return "This is what the search ran, on all its paths."
	}
	return "This is what the cases run."
}

func instructionsOf(f *cfg.Function) (total int) {
	for _, b := range f.Blocks {
		total += b.Count
	}
	return total
}

// The claims of a function to room on the page, best first.
const (
	linkedCode = iota
	coveredCode
	coveredLibraryCode
	idleCode
	idleLibraryCode
)

func (p *program) rankOf(f *cfg.Function) int {
	switch ran, isOwn := p.coveredOf(f.Blocks) > 0, p.owners[f].index == 0; {
	case p.linked[f]:
		return linkedCode
	case ran && isOwn:
		return coveredCode
	case ran:
		return coveredLibraryCode
	case isOwn:
		return idleCode
	}
	return idleLibraryCode
}

// byImportance leaves out the PLT stubs, unless a link leads to one.
func (p *program) byImportance() (functions []*cfg.Function) {
	ranks := map[*cfg.Function]int{}
	for _, m := range p.modules {
		for _, f := range m.graph.Functions {
			if f.Import == "" || p.linked[f] {
				functions, ranks[f] = append(functions, f), p.rankOf(f)
			}
		}
	}
	slices.SortStableFunc(functions, func(f, g *cfg.Function) int { return cmp.Compare(ranks[f], ranks[g]) })
	return functions
}

func (b *builder) bodyOf(f *cfg.Function) body {
	p := b.program
	m := p.owners[f]
	code := body{Entry: f.Entry.Position, Picture: cfgprint.Draw(m.graph, f)}
	var rows [][]int
	code.Source, rows = b.sources.of(m, f)
	for i, block := range f.Blocks {
		lines := cfgprint.Disassembly(m.graph, block)
		data := blockData{Covered: p.covered[block], Literals: literalsOf(m.graph, block)}
		for _, line := range lines {
			data.Code = append(data.Code, visible(line))
		}
		if rows != nil {
			data.Rows = rows[i]
		}
		for target, way := range p.ways {
			if way[block] {
				data.Ways = append(data.Ways, target)
			}
		}
		if callee := p.calleeOf(block); callee != nil {
			data.Callee = p.href(callee.Entry, callee.Addr)
		}
		code.Blocks = append(code.Blocks, data)
	}
	for _, call := range p.callers[f][:min(len(p.callers[f]), mostCallers)] {
		code.Callers = append(code.Callers, link{Name: nameOf(call, call.Last), Href: p.href(call, call.Last)})
	}
	return code
}

func (b *builder) addDeadCode() {
	const mostDead, mostPlaces = 100, 6
	for _, f := range firstOf(b, b.summary.Dead, mostDead, "dead function") {
		v := deadView{At: link{Name: visible(f.Function)}}
		if program := b.summary.Program; program != nil && len(f.Ranges) > 0 {
			v.At.Href = b.program.link(b.program.locate(program.Name + "+" + f.Ranges[0].Address)).Href
		}
		f.Function = ""
		v.Text = visible(f.Describe(mostPlaces, filepath.Base))
		b.page.Dead = append(b.page.Dead, v)
	}
}
