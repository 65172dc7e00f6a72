package report

import (
	"slices"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/debuginfo"
)

// A stripped program's functions are best known by their strings and by the library functions that they call.

// literalsOf returns the strings whose addresses a block takes, by the index of the instruction.
func literalsOf(g *cfg.Graph, b *cfg.Block) map[int]string {
	const longest = 80
	literals := map[int]string{}
	for i, addr := range g.Instructions(b) {
		if text := g.Literal(addr); text != "" {
			literals[i] = `"` + visibleUpTo(text, longest) + `"`
		}
	}
	return literals
}

// importsOf returns the first few library functions that a function calls.
func importsOf(f *cfg.Function) (names []string) {
	const most = 8
	for _, b := range f.Blocks {
		if b.Import == "" || b.Import == "__stack_chk_fail" || len(names) == most {
			continue
		}
		if name := visible(debuginfo.Demangle(b.Import)); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
