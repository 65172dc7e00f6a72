package fuzzing

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

// A teacher turns what inputs have asked for into inputs that have it, and into lore.
type teacher struct {
	lore
	language  *language
	goalWords [][]byte
	counts    map[uint64]int // by the hash of what has been seen or tried
	seed      maphash.Seed
	isKeyword map[int]bool // by the index of a word
	batches   batches
}

func newTeacher() teacher {
	return teacher{counts: map[uint64]int{}, seed: maphash.MakeSeed(), isKeyword: map[int]bool{}, batches: batches{records: map[string]*record{}}}
}

// lore is what the inputs so far have taught. Its lists only grow, so a copy stays valid.
type lore struct {
	donors    syminput.Draft // the distinct texts of the best inputs
	inputs    [][]byte       // those inputs
	known     [][]byte       // the keywords that they have
	tokens    [][]byte       // that the input has been compared with
	variables []string
	// echoes are the files of inputs together with what those runs wrote. A program can often read what it writes.
	echoes []syminput.Parts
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

// addEchoes takes in the output and the new files of a run that has succeeded, if they are of a new form.
func (t *teacher) addEchoes(parts syminput.Parts, result *world.Result) {
	const longest = 16 << 10
	written := [][]byte{result.Stdout}
	for _, f := range result.Files {
		if f.Type() == syscall.S_IFREG && !slices.ContainsFunc(parts, func(p syminput.Part) bool { return bytes.Equal(p.Data, f.Data) }) {
			written = append(written, f.Data)
		}
	}
	files := slices.DeleteFunc(slices.Clone(parts), func(p syminput.Part) bool { return p.Kind != syminput.FilePart })
	for _, text := range written {
		if result.Outcome.Status == 0 && len(text) > 0 && len(text) <= longest && t.isAmongFirst(2, "echo", outline(text)) {
			t.echoes = append(t.echoes, with(files, syminput.Part{Kind: syminput.Stdin, Data: text}))
		}
	}
}

// substitutions returns an input with each word that it was compared with, in the first few places that each gets.
func (t *teacher) substitutions(parts syminput.Parts, a *asked) (children []child, pairs []pair) {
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
				children = append(children, spliced(parts, i, at, at+len(found.text), []byte(found.word)))
			}
		}
	}
	return children, pairs
}

// untested returns the slots whose words may be keywords, and have not been tested often.
func (t *teacher) untested(slots []slot) []slot {
	const tests = 3
	return slices.DeleteFunc(slices.Clone(slots), func(s slot) bool {
		return s.index < 0 || t.isKeyword[s.index] || !t.isAmongFirst(tests, "test", strconv.Itoa(s.index))
	})
}

// quoted matches how a complaint names what it expects.
var quoted = regexp.MustCompile("['`\"]([^'`\"\\s]{1,16})['\"]")

// repairs returns an input with each token that its complaint quotes after its last, and in the place of that.
func repairs(parts syminput.Parts, a *asked) (children []child) {
	const most, longest = 4, 256
	for _, match := range quoted.FindAllSubmatch(a.result.Stderr[:min(len(a.result.Stderr), longest)], most) {
		for i, p := range parts {
			text := bytes.TrimRight(p.Data, " \n")
			if last := tokenBefore(text, len(text)); p.HasText() && len(text) > 0 && !bytes.Equal(last, match[1]) && (p.IsString() || slices.Contains(a.read, p.Offset)) {
				token := append([]byte{' '}, match[1]...)
				children = append(children, spliced(parts, i, len(text), len(text), token), spliced(parts, i, len(text)-len(last), len(text), token))
			}
		}
	}
	return children
}

// triesPerLack is how many inputs get each terminal or variable.
const triesPerLack = 16

// supplies returns an inferred input with each file or stream that it lacked.
func (t *teacher) supplies(parts syminput.Parts, a *asked, text func() []byte) (children []child) {
	add := func(more ...syminput.Part) { children = append(children, child{parts: with(parts, more...)}) }
	for _, lack := range a.lacks {
		switch {
		case lack.Kind == world.LacksPeer:
			add(syminput.Part{Kind: syminput.Socket, Data: text()})
		case lack.Kind == world.LacksStdin:
			add(syminput.Part{Kind: syminput.Stdin, Data: text()})
		case lack.Kind == world.LacksFile && !strings.HasPrefix(lack.Name, "/"):
			add(file(lack.Name, regularFile, text()))
			add(file(lack.Name, directory, nil), file(lack.Name+"/A", regularFile, text()))
		case lack.Kind != world.LacksTerminal || !t.isAmongFirst(triesPerLack, "terminal", lack.Name):
		case lack.Name == world.StreamName(0):
			add(stream(0, world.Terminal))
		default:
			add(stream(1, world.Terminal))
		}
	}
	return children
}

// settings returns an inferred input with each variable that it lacked, and in UTF-8.
func (t *teacher) settings(parts syminput.Parts, a *asked) (children []child) {
	add := func(name, value string) {
		children = append(children, child{parts: with(parts, variable(name, []byte(value)))})
	}
	for _, lack := range a.lacks {
		if lack.Kind != world.LacksVariable {
			continue
		}
		if t.isAmongFirst(1, "variable", lack.Name) {
			t.variables = append(t.variables, lack.Name)
		}
		if t.isAmongFirst(triesPerLack, "setting", lack.Name) {
			add(lack.Name, "1")
			add(lack.Name, "aaaa")
		}
	}
	add("LC_ALL", "C.UTF-8")
	return children
}

// failures returns an input with each call failing that has seldom been made to, under its stack.
func (t *teacher) failures(parts syminput.Parts, a *asked) (children []child) {
	for _, call := range a.calls {
		if t.isAmongFirst(2, "call", call.part.Name, string(binary.AppendUvarint(nil, call.stack))) {
			children = append(children, child{parts: with(parts, call.part)})
		}
	}
	return children
}
