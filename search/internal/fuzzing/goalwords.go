package fuzzing

import (
	"bytes"
	"slices"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/target"
)

// tokensOf returns the user's dictionary, the texts that the program is to print, and the goal words.
func tokensOf(s *engine.Search, goalWords [][]byte) [][]byte {
	tokens := slices.Clone(s.Options.Dictionary)
	for _, g := range s.Goals {
		if g.Kind == target.Output {
			tokens = append(tokens, g.Needle)
		}
	}
	return append(tokens, goalWords...)
}

// goalWords returns the names of what leads to the targets, the innermost first.
func goalWords(s *engine.Search) (words [][]byte) {
	data := map[*guest.Module]tables{}
	for _, g := range s.Goals {
		places := g.Sites
		if g.Kind == target.Stack {
			places = slices.Concat(g.Frames(s.Program)...)
		}
		for _, p := range places {
			b := p.Module.Graph().BlockAt(p.Addr)
			if b == nil {
				continue
			}
			if data[p.Module].module == nil {
				data[p.Module] = dataOf(s.Program, p.Module)
			}
			for _, name := range namesOf(data[p.Module], handlersAbove(b.Function)) {
				if !slices.ContainsFunc(words, func(word []byte) bool { return bytes.Equal(word, name) }) {
					words = append(words, name)
				}
			}
		}
	}
	return words
}

// withGoalWords returns an input with each of some words in each slot, and as one more argument if it may have one.
func withGoalWords(words [][]byte, parts syminput.Parts, slots []slot, addsArgument bool) (children []child) {
	const most = 8
	for _, word := range words[:min(len(words), most)] {
		if addsArgument {
			children = append(children, child{parts: slices.Insert(slices.Clone(parts), 0, argument(word))})
		}
		for _, s := range slots {
			children = append(children, spliced(parts, s.part, s.start, s.end, word))
		}
	}
	return children
}

// handlersAbove returns the nearest functions that are called through a pointer, and from which direct calls lead to one.
func handlersAbove(f *cfg.Function) (handlers []uint64) {
	const mostFunctions = 64
	queue := []*cfg.Function{f}
	for i := 0; i < min(len(queue), mostFunctions); i++ {
		if queue[i].AddressTaken {
			handlers = append(handlers, queue[i].Addr)
			continue
		}
		for _, call := range queue[i].Callers {
			if !slices.Contains(queue, call.Function) {
				queue = append(queue, call.Function)
			}
		}
	}
	return handlers
}

// namesOf returns the words beside some functions in a module's tables. A row may have its name first or last, so both are taken.
func namesOf(data tables, functions []uint64) (names [][]byte) {
	const widestRow, mostNames = 4, 16
	for at, pointer := range data.pointers {
		if !slices.Contains(functions, pointer) {
			continue
		}
		for _, step := range [...]int{-1, 1} {
			for i := at + step; i >= 0 && i < len(data.pointers) && (i-at)*step <= widestRow; i += step {
				if word := data.wordAt(i); word != nil {
					names = append(names, word)
					break
				}
			}
		}
	}
	return names[:min(len(names), mostNames)]
}
