package linux

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

// WithRoomToRelaunch returns the input to start a process on that Relaunch is to be used on.
func WithRoomToRelaunch(stated world.Input) world.Input {
	stated.Env = slices.Concat(stated.Env, slices.Repeat([]string{"_="}, syminput.MostVariables))
	return stated
}

// Relaunch adds packed parts to the input of a process that has a Tap and is at its entry point, which spares each run the loader.
// The tap's offsets are those in packed. The stack is not quite as a real start leaves it. It reports false if there can be no such input.
func (k *Kernel) Relaunch(m *machine.Machine, stated world.Input, packed []byte) bool {
	parts := syminput.Unpack(packed)
	in, ok := parts.Over(stated)
	if !ok {
		return false
	}
	renewed := *k.setup
	renewed.shape = syminput.Concrete(in)
	k.setup, k.tap = &renewed, tapState{isUsed: true}
	k.fs.Now, k.fs.Decider = world.FileTime().UnixNano(), m
	for fd, data := range [...][]byte{in.Stdin, nil} {
		if f := k.fileOf(fd); f != nil && (fd == 0 && parts.Count(syminput.Stdin) > 0 || in.Streams[fd] != stated.Streams[fd]) {
			k.decide(f, fd, in.Streams[fd], memory.Bytes{Data: data})
		}
	}
	if i := parts.Index(syminput.Stdin, ""); i >= 0 {
		k.tap.add(k.inputs.streams[0], parts[i].Offset, len(in.Stdin))
	}
	for _, f := range in.Files {
		if slices.ContainsFunc(stated.Files, func(given world.File) bool { return given.Path == f.Path }) {
			continue
		}
		n, err := k.fs.PopulateShared(k.process.workDir, f.Path, f.Mode, memory.Bytes{Data: f.Data})
		if err != nil {
			return false
		}
		if i := parts.Index(syminput.FilePart, f.Path); i >= 0 && parts[i].HasText() {
			k.tap.add(n, parts[i].Offset, len(f.Data))
		}
	}
	slices.SortFunc(k.tap.files, func(a, b tappedFile) int { return cmp.Compare(a.offset, b.offset) })
	k.pushCommand(m, in, parts, packed)
	return true
}

// PauseAtTap follows Relaunch. It has the run pause after the first system call that concerns a tapped file. before runs at the start of each until then.
func (k *Kernel) PauseAtTap(before func(m *machine.Machine)) {
	tap := *k.Tap
	tap.BeforeCall, tap.pauses = before, true
	k.Tap, k.tap.isUsed = &tap, false
}

// RefillParts replaces the content of the files that Relaunch has added, which have not been used, by that of like parts.
func (k *Kernel) RefillParts(parts syminput.Parts) {
	earlier := k.tap.files
	k.tap = tapState{files: make([]tappedFile, 0, len(earlier)), isUsed: true}
	for i := range parts {
		if p := &parts[i]; p.HasText() && !p.IsString() {
			n := earlier[len(k.tap.files)].node
			k.fs.Replace(n, memory.Bytes{Data: p.Data})
			k.tap.files = append(k.tap.files, tappedFile{node: n, offset: uint64(p.Offset), size: uint64(len(p.Data))})
		}
	}
}

// pushCommand lays out the arguments and the environment again, below the first.
func (k *Kernel) pushCommand(m *machine.Machine, in world.Input, parts syminput.Parts, packed []byte) {
	const auxiliarySize = 23 * 16
	mem, first, l := m.Memory(), k.process.launch, *k.process.launch
	l.argv, l.env = make([]memory.Bytes, len(in.Argv)), make([]memory.Bytes, len(in.Env))
	texts, starts := make([]byte, 0, 512), make([]int, 0, len(in.Argv)+len(in.Env))
	type placed struct{ start, part int }
	var places []placed
	add := func(text string, part int) memory.Bytes {
		start := len(texts)
		starts, texts = append(starts, start), append(texts, text...)
		if part >= 0 {
			p := &parts[part]
			places, texts = append(places, placed{len(texts) - len(p.Data), part}), append(texts, packed[p.Offset+len(p.Data):p.Offset+p.Room]...)
		}
		texts = append(texts, 0)
		return memory.Bytes{Data: texts[start : start+len(text)]}
	}
	part := -1
	for i, argument := range in.Argv {
		if i >= len(first.argv) {
			part += 1 + parts[part+1:].Index(syminput.Argument, "")
		}
		l.argv[i] = add(argument, part)
	}
	for i, entry := range in.Env {
		name, _, _ := bytes.Cut([]byte(entry), []byte("="))
		l.env[i] = add(entry, parts.Index(syminput.Variable, string(name)))
	}

	bottom := m.Reg(ir.RSP).Bits - uint64(len(texts))
	vectors := le.AppendUint64(make([]byte, 0, 8*len(starts)+24+auxiliarySize), uint64(len(in.Argv)))
	for _, group := range [...][]int{starts[:len(in.Argv)], starts[len(in.Argv):]} {
		for _, start := range group {
			vectors = le.AppendUint64(vectors, bottom+uint64(start))
		}
		vectors = le.AppendUint64(vectors, 0)
	}
	// A shared C library has kept the address of the first vector of variables.
	mem.Write(k.process.auxiliaryAddr-8*uint64(len(first.env)+1), memory.Bytes{Data: vectors[8*(len(in.Argv)+2):]})
	auxiliary, _ := mem.Read(k.process.auxiliaryAddr, auxiliarySize)
	vectors = append(vectors, auxiliary.Data...)
	sp := (bottom - uint64(len(vectors))) &^ 15
	mem.Write(sp, memory.Bytes{Data: vectors})
	mem.Write(bottom, memory.Bytes{Data: texts})
	m.SetReg(ir.RSP, memory.Concrete(sp))
	k.process.launch = &l
	for _, p := range places {
		k.Tap.OnRead(m, bottom+uint64(p.start), uint64(parts[p.part].Offset), uint64(parts[p.part].Room))
	}
}
