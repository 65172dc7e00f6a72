package fuzzing

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
)

// A teacher turns what inputs have asked for into inputs that have it, and into lore.
type teacher struct {
	lore
	language *language
	counts   map[uint64]int // by the hash of what has been seen or tried
	seed     maphash.Seed
	// keywords has, by their index, one more than the best acceptance of an input in which they meant something.
	keywords map[int]engine.Acceptance
}

// lore is what the inputs so far have taught. Its lists only grow, so a copy stays valid.
type lore struct {
	donors    syminput.Draft // the distinct texts of the best inputs
	inputs    [][]byte       // those inputs
	known     [][]byte       // the keywords that they have
	tokens    [][]byte       // that the input has been compared with
	variables []string
}

// isAmongFirst reports whether something has come up at most so many times.
func (t *teacher) isAmongFirst(most int, what ...string) bool {
	var hash maphash.Hash
	hash.SetSeed(t.seed)
	for _, text := range what {
		hash.WriteString(text)
		hash.WriteByte(0)
	}
	t.counts[hash.Sum64()]++
	return t.counts[hash.Sum64()] <= most
}

// addDonor takes in the texts of one of the best inputs.
func (t *teacher) addDonor(m *member, parts syminput.Parts) {
	t.inputs = append(t.inputs, m.data)
	for _, p := range parts {
		texts := &t.donors.Texts
		if p.IsString() {
			texts = &t.donors.Arguments
		}
		if p.HasText() && len(p.Data) > 0 && t.isAmongFirst(1, "text", string(rune(m.acceptance)), string(p.Data)) {
			*texts = append(*texts, slices.Repeat([][]byte{p.Data}, 1+int(m.acceptance))...)
		}
	}
}

// substitutions returns an input with each word that it was compared with, in the first few places that each gets.
func (t *teacher) substitutions(parts syminput.Parts, a *asked) (children []syminput.Parts, pairs []pair) {
	const placesPerWord = 3
	for _, found := range a.pairs {
		for i, p := range slices.Backward(parts) {
			places := placesOf(p.Data, found.text)
			if !p.HasText() || len(places) == 0 {
				continue
			}
			if pairs = append(pairs, found); t.isAmongFirst(1, "token", found.word) {
				t.tokens = append(t.tokens, []byte(found.word))
			}
			at := places[max(0, slices.IndexFunc(places, func(at int) bool { return tokenStart(p.Data, at) == at }))]
			if t.isAmongFirst(placesPerWord, "word", found.word) || t.isAmongFirst(1, "pair", found.word, string(p.Data[:at][max(0, at-2):])) {
				children = append(children, parts.WithSpan(i, at, at+len(found.text), []byte(found.word)))
			}
		}
	}
	return children, pairs
}

// A placedWord is one of the language's, in a part of an input.
type placedWord struct{ index, part, start, end int }

// newWords returns a few that are not known to be keywords, in an input as acceptable.
func (t *teacher) newWords(parts syminput.Parts, acceptance engine.Acceptance) (words []placedWord) {
	const most, longest, tests = 6, 1024, 3
	for i, p := range parts {
		for start, end := 0, 0; p.HasText() && start < min(len(p.Data), longest) && len(words) < most; start = end {
			end = tokenEnd(p.Data, start)
			index, isWord := t.language.wordIndex[string(bytes.ToLower(p.Data[start:end]))]
			if isWord && t.keywords[index] <= acceptance && t.isAmongFirst(tests, "test", string(rune(acceptance)), strconv.Itoa(index)) {
				words = append(words, placedWord{index, i, start, end})
			}
		}
	}
	return words
}

func (t *teacher) addKeyword(word placedWord, acceptance engine.Acceptance) []byte {
	text := t.language.words[word.index]
	t.known, t.keywords[word.index] = append(t.known, text), acceptance+1
	return text
}

// neighbours returns an input with a word replaced by each of those beside it in the program.
// That spreads through a table for as long as it finds something.
func (l *language) neighbours(parts syminput.Parts, word placedWord) (children []syminput.Parts) {
	const reach = 8
	for _, other := range l.words[max(0, word.index-reach):min(len(l.words), word.index+reach+1)] {
		children = append(children, parts.WithSpan(word.part, word.start, word.end, other))
	}
	return children
}

// supplies returns an inferred input with each thing that it lacked, and with each call failing that none has had fail.
func (t *teacher) supplies(parts syminput.Parts, a *asked, text func() []byte) (children []syminput.Parts) {
	const tries = 16 // for each thing, with different inputs
	add := func(more ...syminput.Part) { children = append(children, with(parts, more...)) }
	for _, lack := range a.lacks {
		if lack.Kind == world.LacksVariable && t.isAmongFirst(1, "variable", lack.Name) {
			t.variables = append(t.variables, lack.Name)
		}
		switch isDue := t.isAmongFirst(tries, string(lack.Kind), lack.Name); {
		case lack.Kind == world.LacksStdin:
			add(syminput.Part{Kind: syminput.Stdin, Data: text()})
		case lack.Kind == world.LacksFile && !strings.HasPrefix(lack.Name, "/"):
			add(file(lack.Name, regularFile, text()))
			add(file(lack.Name, directory, nil), file(lack.Name+"/A", regularFile, text()))
		case !isDue:
		case lack.Kind == world.LacksTerminal && lack.Name == world.StreamName(0):
			add(stream(0, world.Terminal))
		case lack.Kind == world.LacksTerminal:
			add(stream(1, world.Terminal))
		case lack.Kind == world.LacksVariable:
			add(variable(lack.Name, []byte("1")))
			add(variable(lack.Name, []byte("aaaa")))
		}
	}
	if t.isAmongFirst(tries, "locale") {
		add(variable("LC_ALL", []byte("C.UTF-8")))
	}
	for _, call := range a.calls {
		if t.isAmongFirst(2, "call", call.part.Name, string(binary.AppendUvarint(nil, call.stack))) {
			add(call.part)
		}
	}
	return children
}
