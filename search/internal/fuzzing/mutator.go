package fuzzing

import (
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/posixmodel/syminput"
)

// A mutator makes the mutants of a stream, on one worker.
type mutator struct {
	commandEditor       // whose parts are the mutant in hand
	used          []int // its edits, as the bandit numbers them

	textEdits    []textEdit
	commandEdits []commandEdit
	// The bandits choose among those edits, which they number in that order. The second is for binary data.
	bandits [2]bandit
	bandit  *bandit
}

func newMutator(stream Stream, l *language, dictionary [][]byte, random *rand.Rand, editsCommand bool) *mutator {
	m := &mutator{commandEditor: commandEditor{material: &material{language: l, stream: stream}}, textEdits: textEdits()}
	m.editor = editor{vocabulary: &vocabulary{words: l.words, wordIndex: l.wordIndex, dictionary: dictionary}, random: random}
	m.donor = func() *syminput.Draft { return &m.donors }
	for _, path := range []string{"-", ".", "/", "A", "A", "B", "A/A", "", "--", "..", "/dev/null"} {
		m.paths = append(m.paths, []byte(path))
	}
	if editsCommand {
		m.commandEdits = commandEdits()
	} else if stream.Infers() {
		m.commandEdits = worldEdits()
	}
	for i := range m.bandits {
		var weights []float64
		for _, e := range m.textEdits {
			weights = append(weights, [...]float64{e.inText, e.inBinary}[i])
		}
		for _, e := range m.commandEdits {
			weights = append(weights, e.weight)
		}
		m.bandits[i] = newBandit(weights)
	}
	return m
}

// mutant makes a few changes to a parent, mostly to one of its texts. The result lasts until the next.
func (m *mutator) mutant(parent *member, parts syminput.Parts) syminput.Parts {
	m.parts, m.pairs, m.used = append(m.parts[:0], parts...), parent.pairs, m.used[:0]
	if parent.wantsStdin && m.random.IntN(2) == 0 {
		m.parts = with(m.parts, syminput.Part{Kind: syminput.Stdin, Data: m.newText()})
	}
	// Inputs that differ only in a file share the start of their runs, which may be nearly all of them.
	const dearStart = 8
	keepsStart := m.random.Float64()*float64(parent.instructions) > dearStart*parent.weight()
	focus := m.anyText(parent, keepsStart)
	if m.bandit = &m.bandits[0]; focus >= 0 && !looksLikeText(m.parts[focus].Data) {
		m.bandit = &m.bandits[1]
	}
	for range [...]int{1, 1, 1, 2, 2, 3, 3, 4, 8}[m.random.IntN(9)] {
		edit := m.bandit.draw(m.random)
		if edit >= len(m.textEdits) && (keepsStart || len(m.used) > 0 && m.used[0] < len(m.textEdits)) {
			continue
		}
		switch m.used = append(m.used, edit); {
		case edit >= len(m.textEdits):
			m.commandEdits[edit-len(m.textEdits)].apply(&m.commandEditor)
			focus = m.anyText(parent, false)
		case focus >= 0:
			p := &m.parts[focus]
			m.isArgument = p.IsString()
			p.Data = m.editValue(m.textEdits[edit], p)
		}
	}
	return m.parts
}

// editValue leaves the name of an option alone, as a rule.
func (m *mutator) editValue(edit textEdit, p *syminput.Part) []byte {
	name := 0
	if p.Kind == syminput.Argument && m.random.IntN(4) > 0 {
		name = m.nameLength(p.Data)
	}
	value := edit.apply(textEditor{m.material}, slices.Clone(p.Data[name:]))
	if name == 0 {
		return value
	}
	return append(p.Data[:name:name], value...)
}

// nameLength returns that of the option with which an argument starts, if a value follows.
func (m *mutator) nameLength(argument []byte) int {
	if isShortOption(argument) && m.takesValue(argument[:2]) {
		return 2
	} else if len(argument) > 0 && argument[0] == '-' {
		return slices.Index(argument, '=') + 1
	}
	return 0
}

// anyText returns the index of a part that is worth editing, or -1. Options that take no value seldom are, nor are files that go unread.
func (m *mutator) anyText(parent *member, onlyFiles bool) int {
	chosen, total := -1, 0
	for i := range m.parts {
		p, weight := &m.parts[i], 8
		switch {
		case !p.HasText(), onlyFiles && p.IsString():
			continue
		case !p.IsString() && (p.Offset == 0 || slices.Contains(parent.read, p.Offset)):
			weight = 32
		case !p.IsString():
			weight = 1
		case p.Kind == syminput.Variable:
		case m.parts.Index(syminput.FilePart, string(p.Data)) >= 0, len(p.Data) > 1 && p.Data[0] == '-' && m.nameLength(p.Data) == 0:
			weight = 2
		default:
			weight = 24
		}
		if total += weight; m.random.IntN(total) < weight {
			chosen = i
		}
	}
	return chosen
}
