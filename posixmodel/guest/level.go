package guest

import (
	"bytes"
	"debug/buildinfo"
	"debug/elf"
	"encoding/binary"
	"runtime/debug"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/world"
)

// levelNeeded returns the processor that a program and its libraries insist on.
// glibc's loader and Go's runtime refuse to start on a lesser one.
// Where there are builds for newer processors, it is one that gets them.
func levelNeeded(view *world.View, files []*elffile.File) machine.Level {
	const baseline = 1
	if view.UsesHWCaps {
		return machine.Level3
	}
	for _, file := range files {
		if isaNeeded(file)&^baseline != 0 || isGoAboveBaseline(file) {
			return machine.Level3
		}
	}
	return machine.Baseline
}

// levelsFor shows libc no more than it needs, and the program as much as the host can confirm.
func levelsFor(needed machine.Level, lacksAVX bool) machine.Levels {
	levels := machine.Levels{Libc: needed, Program: needed}
	if x := &cpu.X86; x.HasAVX2 && x.HasBMI1 && x.HasBMI2 && x.HasFMA && !lacksAVX {
		levels.Program = machine.Level3
	}
	return levels
}

// isaNeeded returns a bit for each level of the ABI that the file's property note asks for.
func isaNeeded(file *elffile.File) uint32 {
	const (
		noteHeaderSize     = 16 // with the name, "GNU"
		propertyHeaderSize = 8
		x86ISANeeded       = 0xc0008002
	)
	parsed := file.ELF()
	if parsed == nil {
		return 0
	}
	i := slices.IndexFunc(parsed.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_GNU_PROPERTY })
	if i < 0 {
		return 0
	}
	note, _ := file.Bytes(parsed.Progs[i].Vaddr, parsed.Progs[i].Filesz)
	word := func(at uint64) uint32 { return binary.LittleEndian.Uint32(note[at:]) }
	for at := uint64(noteHeaderSize); at+propertyHeaderSize+4 <= uint64(len(note)); {
		if word(at) == x86ISANeeded {
			return word(at + propertyHeaderSize)
		}
		at += propertyHeaderSize + (uint64(word(at+4))+7)&^7
	}
	return 0
}

func isGoAboveBaseline(file *elffile.File) bool {
	if file.ELF() == nil {
		return false
	}
	info, err := buildinfo.Read(bytes.NewReader(file.Data))
	return err == nil && slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "GOAMD64" && s.Value != "v1"
	})
}
