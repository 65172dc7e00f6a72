package repro

import (
	"bytes"
	"slices"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase/corpus"
)

const inferredName = "inferred input"

// inferredStage adds to an input's arguments and environment whatever the program asks for. Workers have no part in it.
func (p *planner) inferredStage(start world.Input) stage {
	const turns = 30
	if p.holdsCommand() && p.mayNeedUTF8(start) {
		start = withUTF8(start)
	}
	stated := world.Input{Argv: start.Argv, Env: start.Env, Streams: world.DefaultStreams()}
	for _, word := range p.namedFiles(start) {
		stated = p.moveIn(stated, word)
	}
	return stage{name: inferredName, recipe: recipe{Start: &stated, Infers: true}, share: turns * turn, hints: p.hintsFor(start)}
}

// hints are what a core tells a search with no shape.
type hints struct {
	inputs []corpus.Input
	tokens [][]byte
	// keepsCommand says that the arguments and the environment are known.
	keepsCommand bool
}

func (p *planner) hintsFor(start world.Input) (h hints) {
	const mostTexts, longestToken = 8, 256
	add := func(_ string, in world.Input) bool {
		h.inputs = append(h.inputs, corpus.Input{Input: in})
		return true
	}
	h.keepsCommand = p.holdsEnvironment()
	add("", start)
	texts := p.texts()
	for _, text := range texts[:min(len(texts), mostTexts)] {
		p.guessData("", start, text, add)
		for line := range bytes.Lines(text) {
			if len(line) <= longestToken {
				h.tokens = append(h.tokens, line)
			}
		}
		h.tokens = append(h.tokens, text[:min(len(text), longestToken)])
	}
	if p.holdsCommand() {
		for _, argument := range p.held.Argv[1:] {
			p.guessData("", start, []byte(argument), add)
		}
		h.tokens = append(h.tokens, p.held.Numerals...)
	}
	return h
}

func (h hints) addTo(options *engine.Options) {
	options.KeepsCommand, options.ChecksEveryRun = h.keepsCommand, options.Crash.HeapAbort
	options.Infers, options.Given, options.Dictionary = true, h.inputs, slices.Concat(options.Dictionary, h.tokens)
}
