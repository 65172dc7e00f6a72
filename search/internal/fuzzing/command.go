package fuzzing

import (
	"slices"
	"strings"
	"syscall"

	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

// A commandEditor changes which parts an inferred input has.
type commandEditor struct {
	*material
	parts syminput.Parts
}

type commandEdit struct {
	apply  func(m *commandEditor)
	weight float64
}

// worldEdits leave the arguments and the environment as they are.
func worldEdits() []commandEdit {
	return []commandEdit{
		{(*commandEditor).borrowWorld, 4},
		{(*commandEditor).feedBack, 3},
		{(*commandEditor).dropPart, 2},
		{(*commandEditor).replaceStdin, 3},
		{(*commandEditor).reshapeFile, 3},
	}
}

func commandEdits() []commandEdit {
	return append(worldEdits(), []commandEdit{
		{(*commandEditor).addOption, 14},
		{(*commandEditor).addOperand, 5},
		{(*commandEditor).addValue, 4},
		{(*commandEditor).borrowArguments, 12},
		{(*commandEditor).swapArguments, 1},
		{(*commandEditor).setVariable, 1},
	}...)
}

const regularFile, directory, symlink = syscall.S_IFREG | 0o644, syscall.S_IFDIR | 0o755, syscall.S_IFLNK | 0o777

func argument(data []byte) syminput.Part { return syminput.Part{Kind: syminput.Argument, Data: data} }

func file(name string, mode uint16, data []byte) syminput.Part {
	return syminput.Part{Kind: syminput.FilePart, Name: name, Number: mode, Data: data}
}

// with returns parts that have some more, in the place of any of the same names.
func with(parts syminput.Parts, more ...syminput.Part) syminput.Parts {
	parts = slices.Clone(parts)
	for _, p := range more {
		if i := parts.Index(p.Kind, p.Name); i >= 0 && p.Kind != syminput.Argument && p.Kind != syminput.Stream {
			parts[i] = p
		} else {
			parts = append(parts, p)
		}
	}
	return parts
}

// anyPart returns the index of one of a kind, or -1.
func (m *commandEditor) anyPart(parts syminput.Parts, kind syminput.PartKind) int {
	chosen, seen := -1, 0
	for i := range parts {
		if parts[i].Kind == kind {
			if seen++; m.random.IntN(seen) == 0 {
				chosen = i
			}
		}
	}
	return chosen
}

// insertArguments puts them first, last or before any other, with odds of so many in eight for the first.
func (m *commandEditor) insertArguments(oddsOfFirst int, arguments ...syminput.Part) {
	at := len(m.parts)
	if roll := m.random.IntN(8); roll < oddsOfFirst {
		at = 0
	} else if i := m.anyPart(m.parts, syminput.Argument); i >= 0 && m.random.IntN(3) == 0 {
		at = i
	}
	m.parts = slices.Insert(m.parts, at, arguments...)
}

func (m *commandEditor) addOption() {
	options := m.options
	if len(options) == 0 || len(m.language.options) > 0 && m.random.IntN(8) == 0 {
		options = m.language.options
	}
	if len(options) == 0 {
		m.insertArguments(4, argument(append([]byte{'-'}, m.word(nil, nil)...)))
		return
	}
	switch o := pick(m.random, options); {
	case !o.takesValue || m.random.IntN(8) == 0:
		m.insertArguments(4, argument([]byte(o.name)))
	case m.random.IntN(3) == 0 || o.isLong() && !strings.HasPrefix(o.name, "--"):
		m.insertArguments(4, argument([]byte(o.name)), argument(m.operand()))
	case o.isLong():
		m.insertArguments(4, argument(append([]byte(o.name+"="), m.operand()...)))
	default:
		m.insertArguments(4, argument(append([]byte(o.name), m.operand()...)))
	}
}

// operand draws an argument, and may add the file that it names.
func (m *commandEditor) operand() []byte {
	switch roll := m.random.IntN(8); {
	case roll == 0:
		return []byte(m.anyFile())
	case roll == 1 && len(m.donors.Arguments) > 0:
		return pick(m.random, m.donors.Arguments)
	case roll == 2:
		return m.word(nil, nil)
	}
	return m.value(m.random)
}

func (m *commandEditor) addValue() { m.insertArguments(1, argument(m.operand())) }

func (m *commandEditor) addOperand() {
	for range 1 + m.random.IntN(3)/2 {
		m.insertArguments(0, argument([]byte(m.anyFile())))
	}
}

// anyFile returns the name of one that the input has, or adds one. Their names are those of --sym-files.
func (m *commandEditor) anyFile() string {
	i := m.anyPart(m.parts, syminput.FilePart)
	if i >= 0 && m.random.IntN(3) == 0 {
		return m.parts[i].Name
	}
	name := "A"
	for m.parts.Index(syminput.FilePart, name) >= 0 && name < "Z" {
		name = string(rune(name[0] + 1))
	}
	m.makeFile(name)
	return name
}

// makeFile gives a name any type, mode and content.
func (m *commandEditor) makeFile(name string) {
	r := m.random
	other := m.anyPart(m.parts, syminput.FilePart)
	made := file(name, regularFile, nil)
	switch roll := r.IntN(16); {
	case roll < 3:
		if made.Number = directory; r.IntN(3) > 0 && strings.Count(name, "/") < 3 {
			defer m.makeFile(name + "/" + pick(r, []string{"A", "B", "A.c", ".A"}))
		}
	case roll < 5:
		if made.Number, made.Data = symlink, pick(r, m.paths); other >= 0 && r.IntN(3) > 0 {
			made.Data = []byte(m.parts[other].Name)
		}
	case roll == 5 && r.IntN(4) == 0:
		made.Number = syscall.S_IFIFO | 0o644
	case roll < 9 && other >= 0 && m.parts[other].HasText():
		made.Data = m.editText(slices.Clone(m.parts[other].Data))
	default:
		made.Data = m.newText()
	}
	if r.IntN(6) == 0 && made.Number != symlink {
		made.Number ^= pick(r, []uint16{0o644, 0o111, 0o200, 0o400, uint16(r.IntN(0o10000))})
	}
	m.parts = slices.DeleteFunc(with(m.parts, made), func(p syminput.Part) bool {
		return p.Kind == syminput.FilePart && made.Number&syscall.S_IFMT != syscall.S_IFDIR && strings.HasPrefix(p.Name, name+"/")
	})
}

func (m *commandEditor) reshapeFile() {
	switch i := m.anyPart(m.parts, syminput.FilePart); {
	case i < 0:
		m.makeFile("A")
	case m.parts[i].Number&syscall.S_IFMT == syscall.S_IFDIR && m.random.IntN(2) == 0:
		m.makeFile(m.parts[i].Name + "/" + pick(m.random, []string{"A", "B", "C", "a b"}))
	default:
		m.makeFile(m.parts[i].Name)
	}
}

// borrowArguments takes some that follow each other in another input, with the files that they name.
func (m *commandEditor) borrowArguments() {
	donor := m.donorParts()
	first := m.anyPart(donor, syminput.Argument)
	var arguments syminput.Parts
	for _, p := range donor[max(first, 0):] {
		if p.Kind != syminput.Argument {
			continue
		}
		arguments = append(arguments, p)
		for _, f := range donor {
			if root, _, _ := strings.Cut(f.Name, "/"); f.Kind == syminput.FilePart && strings.HasSuffix(string(p.Data), root) && m.parts.Index(f.Kind, f.Name) < 0 {
				m.parts = append(m.parts, f)
			}
		}
		if m.random.IntN(2) == 0 {
			break
		}
	}
	if len(arguments) > 0 && !slices.Equal(arguments[0].Data[:min(1, len(arguments[0].Data))], []byte("-")) {
		m.insertArguments(1, arguments...)
	} else {
		m.insertArguments(4, arguments...)
	}
}

// borrowWorld takes the files, variables and streams of another input.
func (m *commandEditor) borrowWorld() {
	m.parts = with(m.parts, slices.DeleteFunc(m.donorParts(), func(p syminput.Part) bool {
		return p.Kind == syminput.Argument || p.Kind == syminput.FailingCall
	})...)
}

// feedBack gives the program what it has written, in the place of standard input or a file, with the files that it had then.
func (m *commandEditor) feedBack() {
	if len(m.echoes) == 0 {
		m.replaceStdin()
		return
	}
	echo := pick(m.random, m.echoes)
	if i := m.anyPart(m.parts, syminput.FilePart); i >= 0 && m.parts[i].HasText() && m.random.IntN(2) == 0 {
		echo = with(echo[:len(echo)-1], file(m.parts[i].Name, regularFile, echo[len(echo)-1].Data))
	}
	m.parts = with(m.parts, echo...)
}

func (m *commandEditor) dropPart() {
	if len(m.parts) > 0 {
		i := m.random.IntN(len(m.parts))
		m.parts = slices.Delete(m.parts, i, i+1)
	}
}

func (m *commandEditor) swapArguments() {
	if i, j := m.anyPart(m.parts, syminput.Argument), m.anyPart(m.parts, syminput.Argument); i >= 0 {
		m.parts[i], m.parts[j] = m.parts[j], m.parts[i]
	}
}

func (m *commandEditor) replaceStdin() {
	if m.random.IntN(8) == 0 {
		m.parts = with(m.parts, stream(m.random.IntN(2), pick(m.random, []world.StreamKind{world.Pipe, world.RegularFile, world.Terminal})))
	} else {
		m.parts = with(m.parts, syminput.Part{Kind: syminput.Stdin, Data: m.newText()})
	}
}

func stream(fd int, kind world.StreamKind) syminput.Part {
	return syminput.Part{Kind: syminput.Stream, Name: string(kind), Number: uint16(fd)}
}

func variable(name string, value []byte) syminput.Part {
	return syminput.Part{Kind: syminput.Variable, Name: name, Data: value}
}

func (m *commandEditor) setVariable() {
	if len(m.variables) > 0 {
		m.parts = with(m.parts, variable(pick(m.random, m.variables), m.operand()))
	}
}
