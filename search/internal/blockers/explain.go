package blockers

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/testcase"
)

// An explainer reads the code of one module.
type explainer struct {
	module  *guest.Module
	covered *coverage.Set
	summary *testcase.Summary
}

// A reason is why a side of a branch was not taken, and the option that would help.
type reason struct{ why, option string }

func (e explainer) explain(from *cfg.Block, behind []block) testcase.Blocker {
	r, gap := e.reasonFor(from, behind[0].Block), e.gapIn(from)
	if r.why != "" && gap.why != "" {
		r.why += ", and "
	}
	b := testcase.Blocker{
		Place: e.module.Describe(from.Last), Blocks: len(behind),
		Why: r.why + gap.why, Option: cmp.Or(r.option, gap.option), Uses: firstText(behind),
	}
	if file, line, ok := e.module.Debug.LineAt(from.Last); ok {
		b.Line = fmt.Sprintf("%s:%d", path.Base(file), line)
	}
	return b
}

func (e explainer) hasRun(b *cfg.Block) bool { return e.covered.Has(e.module.Bias + b.Addr) }

func (e explainer) reasonFor(from, to *cfg.Block) reason {
	c, ok := e.conditionOf(from)
	switch {
	case from.Kind == cfg.Call:
		return reason{why: e.describeCall(from) + " never returned"}
	case from.Kind == cfg.Switch:
		return reason{why: "a case of a switch was never chosen"}
	case !ok:
		return reason{}
	case c.call != nil:
		return e.reasonInCall(c, from.Succs[0] == to)
	case c.variable != 0:
		return e.reasonInVariable(c.variable)
	}
	return reason{why: "it branches on " + c.Text(c.addr)}
}

// reasonInVariable looks for a store to the variable that has not run, best one that a call with a known purpose keeps from running.
func (e explainer) reasonInVariable(variable uint64) reason {
	g := e.module.Graph()
	r := reason{why: "it tests the variable at " + e.module.Describe(variable)}
	for _, addr := range g.References(variable, 1) {
		in, store := g.Decode(addr), g.BlockAt(addr)
		if store == nil || isComparison(in.Op) || e.hasRun(store) || locationOf(in.Args[0], addr+uint64(in.Len)).fixed != variable {
			continue
		}
		r.why = "it tests a variable that uncovered code sets at " + e.module.Describe(addr)
		if guard := e.reasonBefore(store, 4); guard.option != "" {
			return reason{"it tests a variable that is not set since " + guard.why, guard.option}
		}
	}
	return r
}

// reasonBefore looks so many blocks back from an uncovered one for a call that an option would help.
func (e explainer) reasonBefore(b *cfg.Block, depth int) (r reason) {
	for _, from := range b.Preds {
		if !e.hasRun(from) && depth > 0 {
			r = e.reasonBefore(from, depth-1)
		} else if c, ok := e.conditionOf(from); ok && c.call != nil && e.hasRun(from) {
			r = e.reasonInCall(c, from.Succs[0] == b)
		}
		if r.option != "" {
			break
		}
	}
	return r
}

func (e explainer) gapIn(b *cfg.Block) reason {
	for _, addr := range e.module.Graph().Instructions(b) {
		place := e.module.Describe(addr)
		if i := slices.IndexFunc(e.summary.Gaps, func(g testcase.Gap) bool { return g.Place == place }); i >= 0 {
			r := reason{why: "there was a gap (" + e.summary.Gaps[i].Reason + ")"}
			if strings.Contains(r.why, "solver gave up") {
				r.option = "--solver z3"
			}
			return r
		}
	}
	return reason{}
}

// describeCall names a call, with the text that its block passes.
func (e explainer) describeCall(call *cfg.Block) string {
	name := cmp.Or(nameOfCallee(call), "a call through a pointer")
	if text := textIn(block{call, e.module}); text != "" {
		return fmt.Sprintf("%s(%q)", name, text)
	}
	return name
}

func nameOfCallee(call *cfg.Block) string {
	if call.Import == "" && call.Callee != nil {
		return call.Callee.Name()
	}
	return call.Import
}

func textIn(b block) string {
	g := b.module.Graph()
	for _, addr := range g.Instructions(b.Block) {
		if text := g.Literal(addr); text != "" {
			return text
		}
	}
	return ""
}

// firstText returns the nearest text that says something.
func firstText(blocks []block) string {
	const mostBlocks, leastLetters, longest = 60, 4, 48
	for _, b := range blocks[:min(len(blocks), mostBlocks)] {
		text := strings.TrimSpace(textIn(b))
		letters := strings.Map(func(c rune) rune {
			if unicode.IsLetter(c) {
				return c
			}
			return -1
		}, text)
		if len(letters) >= leastLetters {
			return text[:min(len(text), longest)]
		}
	}
	return ""
}
