package report

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/debuginfo"
)

// A stripped program's functions are best known by their strings and by the library functions that they call.

var relativeAddress = regexp.MustCompile(`^\S+  lea .*\[rip([+-]0x[0-9a-f]+)\]$`)

// literalsOf returns the strings whose addresses a block takes, by the index of the instruction in its disassembly.
func literalsOf(g *cfg.Graph, b *cfg.Block, disassembly []string) map[int]string {
	literals := map[int]string{}
	ends := append(g.Instructions(b)[1:], b.Addr+b.Size)
	for i, line := range disassembly {
		if match := relativeAddress.FindStringSubmatch(line); match != nil {
			distance, _ := strconv.ParseInt(match[1], 0, 64)
			if text := stringAt(g, ends[i]+uint64(distance)); text != "" {
				literals[i] = text
			}
		}
	}
	return literals
}

func stringAt(g *cfg.Graph, addr uint64) string {
	const shortest, longest = 2, 80
	var text []byte
	for len(text) <= longest {
		next, ok := g.File.Bytes(addr+uint64(len(text)), 1)
		if !ok || next[0] == 0 {
			break
		}
		text = append(text, next[0])
	}
	isBinary := func(c rune) bool { return c > '~' || c < ' ' && c != '\n' && c != '\t' }
	if len(text) < shortest || bytes.ContainsFunc(text, isBinary) || g.BlockAt(addr) != nil {
		return ""
	}
	return `"` + visibleUpTo(string(text), longest) + `"`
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
