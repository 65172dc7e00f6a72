package target

import (
	"bytes"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/guest"
)

// Destinations returns the code to head for: the target's own instructions, or those that
// refer to the longest part of its text that the program holds. The rest of a text is
// often filled in by a format.
func (t *Target) Destinations(program *guest.Program) []Place {
	const shortestPart, longestPart = 4, 80
	if t.Kind == Stack {
		return t.Stack.innermost()
	}
	if t.Kind != Output {
		return t.Places
	}
	subjects := program.Subjects()
	shortest := min(len(t.Needle), max(shortestPart, min(len(t.Needle), longestPart)/3))
	for size := min(len(t.Needle), longestPart); size >= shortest; size-- {
		var places []Place
		for start := 0; start+size <= min(len(t.Needle), 2*longestPart); start++ {
			for _, m := range subjects {
				places = append(places, referencesTo(t.Needle[start:start+size], m)...)
			}
		}
		if len(places) > 0 {
			return places
		}
	}
	return nil
}

// referencesTo finds the instructions that refer to a string that holds a text.
func referencesTo(text []byte, m *guest.Module) []Place {
	const mostStrings, longestString = 32, 8192
	var addrs []uint64
	for _, segment := range m.File.Segments {
		data, _ := m.File.Bytes(segment.Addr, segment.FileSize)
		for from, strings := 0, 0; strings < mostStrings; strings++ {
			i := bytes.Index(data[from:], text)
			if i < 0 {
				break
			}
			from += i
			start := max(bytes.LastIndexByte(data[:from], 0)+1, from-longestString)
			// Go and Rust end strings with no NUL, so only the nearest reference before the text can be to it.
			for at := from; at >= start; at-- {
				if found := m.Graph().References(segment.Addr+uint64(at), 1); len(found) > 0 {
					addrs = append(addrs, found...)
					break
				}
			}
			from += len(text)
		}
	}
	slices.Sort(addrs)
	return placesIn(m, slices.Compact(addrs))
}

// EntriesAbove returns the entries of the functions that hold the target's places, and of
// those in the same module from which direct calls lead there.
func (t *Target) EntriesAbove() []machine.Site {
	var sites []machine.Site
	seen := map[*cfg.Function]bool{}
	var climb func(m *guest.Module, f *cfg.Function)
	climb = func(m *guest.Module, f *cfg.Function) {
		if !seen[f] {
			seen[f], sites = true, append(sites, m.Site(f.Addr))
			for _, call := range f.Callers {
				climb(m, call.Function)
			}
		}
	}
	for _, p := range t.Places {
		if b := p.Module.Graph().BlockAt(p.Addr); b != nil {
			climb(p.Module, b.Function)
		}
	}
	return sites
}
