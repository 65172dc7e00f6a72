package concolic

import (
	"maps"
	"slices"
	"syscall"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
)

// wholeInput is the form of an inferred input: packed syminput.Parts.
type wholeInput struct {
	program *guest.Program
	options *Options
	stated  world.Input
}

func (f *wholeInput) input(data []byte) world.Input {
	in, _ := syminput.Unpack(data).Over(f.stated)
	return in
}

func (f *wholeInput) runToInput(host *engine.Worker, config machine.Config) (latest, end *machine.State) {
	const slice = 1_000_000
	hooks := map[machine.Site][]machine.Hook{}
	maps.Copy(hooks, config.Hooks)
	hooks[f.program.EntrySite()], config.Hooks = []machine.Hook{(*machine.Machine).Pause}, hooks
	m := machine.New(config)
	s := f.program.StartTapped(m, linux.WithRoomToRelaunch(f.stated), lazyTap())
	for !host.IsStopped() {
		switch m.Run(s, slice) {
		case machine.Paused:
			return s, nil
		case machine.Ended:
			return nil, s
		}
	}
	return nil, nil
}

func (f *wholeInput) fill(m *machine.Machine, data []byte) bool {
	return m.OS().(*linux.Kernel).Relaunch(m, f.stated, data)
}

func (*wholeInput) unpack(data []byte) syminput.Parts { return syminput.Unpack(data) }

func (*wholeInput) pack(parts syminput.Parts) []byte { return parts.Pack() }

// offers returns the forms of a given input. One that is only standard input may be meant as a file.
func (f *wholeInput) offers(in world.Input) [][]byte {
	parts := syminput.PartsOf(in, f.stated)
	if len(parts) == 1 && parts[0].Kind == syminput.Stdin {
		return f.formsOf(in.Stdin)
	}
	return [][]byte{parts.Pack()}
}

func (f *wholeInput) formsOf(text []byte) [][]byte {
	forms := [][]byte{syminput.Parts{{Kind: syminput.Stdin, Data: text}}.Pack()}
	if f.options.KeepsCommand {
		return forms
	}
	return append(forms, asOperand(text).Pack())
}

func asOperand(text []byte) syminput.Parts {
	return syminput.Parts{{Kind: syminput.Argument, Data: []byte("A")}, {Kind: syminput.FilePart, Name: "A", Number: syscall.S_IFREG | 0o644, Data: text}}
}

// blanks start small. What the program then asks for is added by mutants.
func (f *wholeInput) blanks() (blanks [][]byte) {
	if blanks = [][]byte{nil}; !f.options.KeepsCommand {
		blanks = append(blanks, asOperand(nil)[:1].Pack())
	}
	return slices.Concat(blanks, f.formsOf([]byte("aaaa\n")), f.formsOf(make([]byte, blankSize)))
}

// grown lengthens standard input and the files, each by the same factor.
func (f *wholeInput) grown(data []byte, size int) []byte {
	parts, factor := syminput.Unpack(data), min(size, f.options.MaxSize)/max(1, len(data))
	for i := range parts {
		if p := &parts[i]; isFile(*p) {
			p.Data = padded(p.Data, factor*len(p.Data))
		}
	}
	return parts.Pack()
}

func (*wholeInput) textAt(data []byte, offset int) (start, end int) {
	parts := syminput.Unpack(data)
	if i := indexOfText(parts, offset); i >= 0 {
		return parts[i].Offset, parts[i].Offset + len(parts[i].Data)
	}
	return offset, offset
}

func (*wholeInput) withText(data []byte, offset int, text []byte) []byte {
	parts := syminput.Unpack(data)
	if i := indexOfText(parts, offset); i >= 0 {
		parts[i].Data = text
	}
	return parts.Pack()
}

func indexOfText(parts syminput.Parts, offset int) int {
	return slices.IndexFunc(parts, func(p syminput.Part) bool { return p.HasText() && p.Offset <= offset && offset <= p.Offset+p.Room })
}
