package elffile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

const (
	startSize         = 128 // enough to tell what a file is
	programHeaderSize = 56
	dynamicEntrySize  = 16
	noteHeaderSize    = 12
	noteBuildID       = 3
	machineOffset     = 18
)

var le = binary.LittleEndian

func (f *File) parse() error {
	header, err := f.readHeader()
	if err != nil {
		return err
	}
	f.Entry, f.PIE, f.HeaderCount = header.Entry, elf.Type(header.Type) == elf.ET_DYN, int(header.Phnum)

	tableSize := uint64(header.Phnum) * programHeaderSize
	table, ok := slice(f.Data, header.Phoff, tableSize)
	if !ok {
		return f.cutShort("its program headers")
	}
	programs := make([]elf.Prog64, header.Phnum)
	if _, err := binary.Decode(table, le, programs); err != nil {
		return err
	}
	for _, p := range programs {
		if err := f.readProgramHeader(p); err != nil {
			return err
		}
	}
	if len(f.Segments) == 0 {
		return errors.New("is damaged: it has no segment to load")
	}
	var mapped uint64
	for _, s := range f.Segments {
		if mapped += s.FileSize; header.Phoff-s.Offset < s.FileSize {
			f.HeaderAddr = s.Addr + header.Phoff - s.Offset
		}
	}
	if mapped > maxOverlap*uint64(len(f.Data)) {
		return fmt.Errorf("is damaged: its segments map it more than %d times over", maxOverlap)
	}
	f.readDynamic()
	return nil
}

func (f *File) cutShort(part string) error {
	return fmt.Errorf("is cut short (truncated): it ends after %d bytes, before the end of %s; copy or build it again",
		len(f.Data), part)
}

func (f *File) readHeader() (h elf.Header64, err error) {
	if err := checkMagic(f.Data); err != nil {
		return h, err
	}
	if len(f.Data) >= machineOffset+2 {
		if err := checkProcessor(f.Data); err != nil {
			return h, err
		}
	}
	if _, err := binary.Decode(f.Data, le, &h); err != nil {
		return h, f.cutShort("its ELF header")
	}
	switch kind := elf.Type(h.Type); {
	case kind == elf.ET_REL:
		return h, errors.New("is an object file, not an executable or library; link it first")
	case kind == elf.ET_CORE:
		return h, errors.New("is a core dump, not an executable or library; name the program that crashed")
	case kind != elf.ET_EXEC && kind != elf.ET_DYN:
		return h, fmt.Errorf("has ELF type %#x, so it is not an executable or library", h.Type)
	case h.Phentsize != programHeaderSize:
		return h, fmt.Errorf("is damaged: its program headers have %d bytes each, not %d", h.Phentsize, programHeaderSize)
	case h.Phnum > maxProgramHeaders:
		return h, fmt.Errorf("is damaged: it has %d program headers, and Linux's limit is %d", h.Phnum, maxProgramHeaders)
	}
	return h, nil
}

func checkMagic(data []byte) error {
	switch {
	case len(data) == 0:
		return errors.New("is empty")
	case bytes.HasPrefix([]byte(elf.ELFMAG), data[:min(len(data), len(elf.ELFMAG))]):
		return nil
	case bytes.HasPrefix(data, []byte("#!")):
		line, _, _ := bytes.Cut(data[2:min(len(data), startSize)], []byte("\n"))
		return fmt.Errorf("is not an ELF file but a script for %q; name the binary that it runs", bytes.TrimSpace(line))
	case bytes.HasPrefix(data, []byte("MZ")):
		return errors.New("is not an ELF file; it looks like a Windows program, and only Linux programs are supported")
	}
	return errors.New("is not an ELF file; name a compiled x86-64 Linux program")
}

func checkProcessor(data []byte) error {
	var order binary.ByteOrder = le
	if elf.Data(data[elf.EI_DATA]) == elf.ELFDATA2MSB {
		order = binary.BigEndian
	}
	machine := elf.Machine(order.Uint16(data[machineOffset:]))
	switch class := elf.Class(data[elf.EI_CLASS]); {
	case machine != elf.EM_X86_64 && machine != elf.EM_386:
		return fmt.Errorf("is for another processor, %s; only x86-64 is supported", ProcessorName(machine))
	case class == elf.ELFCLASS32 || machine == elf.EM_386:
		return errors.New("is a 32-bit program; only 64-bit x86-64 is supported, so build it with -m64")
	case class != elf.ELFCLASS64 || elf.Data(data[elf.EI_DATA]) != elf.ELFDATA2LSB:
		return errors.New("is damaged: its ELF header gives an impossible word size or byte order")
	}
	return nil
}

// ProcessorName names a processor for a message.
func ProcessorName(machine elf.Machine) string {
	names := map[elf.Machine]string{
		elf.EM_386: "32-bit x86 (i386)", elf.EM_AARCH64: "AArch64 (64-bit ARM)", elf.EM_ARM: "32-bit ARM", elf.EM_RISCV: "RISC-V",
		elf.EM_PPC64: "64-bit PowerPC", elf.EM_S390: "s390", elf.EM_LOONGARCH: "LoongArch",
	}
	if name, known := names[machine]; known {
		return name
	}
	if name, known := strings.CutPrefix(machine.String(), "EM_"); known && !strings.Contains(name, "+") {
		return name
	}
	return fmt.Sprintf("number %d", uint16(machine))
}

func (f *File) readProgramHeader(p elf.Prog64) error {
	contents, present := slice(f.Data, p.Off, p.Filesz)
	switch elf.ProgType(p.Type) {
	case elf.PT_LOAD:
		if !present && p.Filesz > 0 {
			return f.cutShort(fmt.Sprintf("its segment at %#x", p.Vaddr))
		}
		if p.Filesz > p.Memsz || p.Vaddr+p.Memsz < p.Vaddr {
			return fmt.Errorf("is damaged: its segment at %#x has an impossible size", p.Vaddr)
		}
		f.Segments = append(f.Segments, Segment{
			Addr: p.Vaddr, MemSize: p.Memsz, Offset: p.Off, FileSize: p.Filesz,
			Align: p.Align, Flags: elf.ProgFlag(p.Flags),
		})
	case elf.PT_INTERP:
		if !present {
			return f.cutShort("the name of its interpreter")
		}
		const longestPath = 4096
		if f.Interpreter = newStringTable(contents[:min(len(contents), longestPath)], 1).at(0); f.Interpreter == "" {
			return errors.New("names no interpreter: it is damaged, or holds only debugging data")
		}
	case elf.PT_DYNAMIC:
		f.DynamicAddr, f.DynamicSize = p.Vaddr, p.Memsz
	case elf.PT_GNU_STACK:
		f.ExecStack = elf.ProgFlag(p.Flags)&elf.PF_X != 0
	case elf.PT_NOTE:
		const mostSearched = 1 << 20
		if f.BuildID == nil {
			f.BuildID = FindBuildID(contents[:min(len(contents), mostSearched)], p.Align)
		}
	}
	return nil
}

// FindBuildID returns the build id in a segment of notes, or nil.
func FindBuildID(notes []byte, align uint64) []byte {
	if align != 8 {
		align = 4
	}
	pad := func(n uint64) uint64 { return (n + align - 1) &^ (align - 1) }
	for len(notes) >= noteHeaderSize {
		nameSize, size := uint64(le.Uint32(notes)), uint64(le.Uint32(notes[4:]))
		start := pad(noteHeaderSize + nameSize)
		contents, ok := slice(notes, start, size)
		if !ok {
			break
		}
		if le.Uint32(notes[8:]) == noteBuildID && string(notes[noteHeaderSize:][:nameSize]) == "GNU\x00" {
			return contents
		}
		notes = notes[min(pad(start+size), uint64(len(notes))):]
	}
	return nil
}

func (f *File) readDynamic() {
	if f.DynamicSize == 0 {
		return
	}
	f.dynamic = make(map[elf.DynTag]uint64)
	var needed []uint64
	entries, _ := f.from(f.DynamicAddr)
	for ; len(entries) >= dynamicEntrySize; entries = entries[dynamicEntrySize:] {
		tag, value := elf.DynTag(le.Uint64(entries)), le.Uint64(entries[8:])
		if tag == elf.DT_NULL {
			break
		}
		if tag == elf.DT_NEEDED {
			needed = append(needed, value)
		}
		f.dynamic[tag] = value
	}
	names := newStringTable(f.dynamicTable(elf.DT_STRTAB), len(needed))
	for _, offset := range needed {
		if name := names.at(offset); name != "" {
			f.Needed = append(f.Needed, name)
		}
	}
	text := func(tag elf.DynTag) string {
		if offset, ok := f.dynamic[tag]; ok {
			return names.at(offset)
		}
		return ""
	}
	f.Soname, f.RPath, f.RunPath = text(elf.DT_SONAME), text(elf.DT_RPATH), text(elf.DT_RUNPATH)
}

// dynamicTable returns the table that a dynamic entry points to, and whatever follows it.
func (f *File) dynamicTable(tag elf.DynTag) []byte {
	addr, ok := f.dynamic[tag]
	if !ok {
		return nil
	}
	table, _ := f.from(addr)
	return table
}
