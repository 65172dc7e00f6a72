// Package core reads the core dumps of x86-64 Linux processes: what killed the process,
// which files it ran, its call stack, and what is left of its input.
package core

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/binexec/binexec/internal/unwind"
	"github.com/binexec/binexec/internal/world"
)

// A Dump is an open core file.
type Dump struct {
	// Signal killed the process. It is 0 in a snapshot that gdb took of a healthy one.
	Signal int
	// Sender is the process that sent the signal, if that was another.
	Sender int
	// Missing says in plain sentences what a damaged core lacks.
	Missing []string

	path     string
	file     *os.File
	memory   memory
	regs     unwind.Registers // of the faulting thread
	fault    *uint64          // the address, if the signal has one
	auxv     map[uint64]uint64
	mappings []mapping
	command  string // the start of the command line, with spaces between the words
}

const (
	headerSize        = 64
	programHeaderSize = 56
	maxSegments       = 1 << 20
)

// Open reads a core of the kernel's or of gdb's. It may be compressed, or inside an apport report.
func Open(path string) (*Dump, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	d := &Dump{path: path, file: file}
	size, err := d.unpack()
	if err == nil {
		err = d.parse(d.file, uint64(size))
	}
	if err != nil {
		d.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

// Close releases the file. Processes located from the dump stop working.
func (d *Dump) Close() { d.file.Close() }

// MayHaveOverflowed is false if the fault is known to lie far from the end of the stack, however deep that is.
func (d *Dump) MayHaveOverflowed() bool {
	sp := d.stackPointer()
	return d.fault == nil || max(*d.fault, sp)-min(*d.fault, sp) <= world.MaxStack
}

func (d *Dump) parse(file io.ReaderAt, size uint64) error {
	headers, err := readHeaders(file, size)
	if err != nil {
		return err
	}
	d.memory.file = file
	notes := noteReader{Dump: d}
	var wholeSize uint64
	for _, h := range headers {
		if h.Off+h.Filesz < h.Off || h.Vaddr+h.Memsz < h.Vaddr {
			return errors.New("is damaged: a segment's size is impossible")
		}
		if h.Filesz > 0 {
			wholeSize = max(wholeSize, h.Off+h.Filesz)
		}
		present := min(h.Filesz, size-min(h.Off, size))
		switch elf.ProgType(h.Type) {
		case elf.PT_NOTE:
			notes.read(io.NewSectionReader(file, int64(min(h.Off, size)), int64(present)))
		case elf.PT_LOAD:
			d.memory.segments = append(d.memory.segments, segment{
				addr: h.Vaddr, end: h.Vaddr + h.Memsz, offset: h.Off,
				present: min(present, h.Memsz), cut: present < h.Filesz, flags: elf.ProgFlag(h.Flags),
			})
		}
	}
	slices.SortFunc(d.memory.segments, func(x, y segment) int { return cmp.Compare(x.addr, y.addr) })
	switch {
	case notes.threads == 0 && size < wholeSize:
		return fmt.Errorf("is cut short at %d of %d bytes, before the signal and the registers; nothing can be had without them", size, wholeSize)
	case notes.threads == 0:
		return errors.New("holds no registers of an x86-64 Linux thread: it is damaged, or from another system")
	case size < wholeSize:
		d.describeCut(size, wholeSize)
	}
	notes.settleSignal()
	if len(d.mappings) == 0 {
		d.Missing = append(d.Missing, "The core has no list of mapped files, so its libraries are unknown.")
	}
	return nil
}

// readHeaders checks that the file is a core of our processor, and returns its program headers.
func readHeaders(file io.ReaderAt, size uint64) ([]elf.Prog64, error) {
	start := make([]byte, headerSize)
	n, _ := file.ReadAt(start, 0)
	switch {
	case size == 0:
		return nil, errors.New("is empty; was the limit on core files 0 (ulimit -c), or the disk full?")
	case !bytes.HasPrefix(start, []byte(elf.ELFMAG)):
		return nil, errors.New("is not a core dump: it is not an ELF file, a compressed one or an apport report")
	case n < headerSize:
		return nil, errors.New("is cut short inside its ELF header")
	}
	var order binary.ByteOrder = binary.LittleEndian
	if elf.Data(start[elf.EI_DATA]) == elf.ELFDATA2MSB {
		order = binary.BigEndian
	}
	var h elf.Header64
	_, _ = binary.Decode(start, order, &h) // the length is right
	switch {
	case elf.Type(h.Type) != elf.ET_CORE:
		return nil, errors.New("is not a core dump, but a program, library or object file")
	case elf.Machine(h.Machine) != elf.EM_X86_64:
		return nil, fmt.Errorf("is a core from another processor, %s; only x86-64 is supported", processorName(elf.Machine(h.Machine)))
	case elf.Class(start[elf.EI_CLASS]) != elf.ELFCLASS64:
		return nil, errors.New("is the core of a 32-bit (x32) program; only x86-64 is supported")
	case h.Phentsize != programHeaderSize || order != binary.LittleEndian:
		return nil, errors.New("is damaged: its ELF header is wrong")
	}
	count := uint64(h.Phnum)
	if count == 0xffff { // PN_XNUM: the count is in the first section header
		var first elf.Section64
		if binary.Read(io.NewSectionReader(file, int64(min(h.Shoff, size)), headerSize), order, &first) != nil {
			return nil, errors.New("is cut short before the count of its segments")
		}
		count = uint64(first.Info)
	}
	if count > maxSegments {
		return nil, fmt.Errorf("is damaged: it claims %d segments", count)
	}
	if h.Phoff > size || count*programHeaderSize > size-h.Phoff {
		return nil, fmt.Errorf("is cut short at %d bytes, inside its table of segments; nothing can be had from it", size)
	}
	headers := make([]elf.Prog64, count)
	return headers, binary.Read(io.NewSectionReader(file, int64(h.Phoff), int64(count*programHeaderSize)), order, headers)
}

func processorName(m elf.Machine) string {
	names := map[elf.Machine]string{
		elf.EM_386: "32-bit x86 (i386)", elf.EM_AARCH64: "AArch64 (arm64)", elf.EM_ARM: "32-bit ARM", elf.EM_RISCV: "RISC-V",
		elf.EM_PPC64: "64-bit PowerPC", elf.EM_S390: "s390", elf.EM_MIPS: "MIPS", elf.EM_LOONGARCH: "LoongArch",
	}
	return cmp.Or(names[m], m.String())
}

func (d *Dump) describeCut(size, wholeSize uint64) {
	say := func(sentence string) { d.Missing = append(d.Missing, sentence) }
	say(fmt.Sprintf("The core is cut short: it has %d of %d bytes.", size, wholeSize))
	stack, top := d.memory.segmentAt(d.stackPointer()), d.memory.segmentAt(d.auxv[atExecFn])
	if stack == nil { // it overflowed
		stack = top
	}
	if stack != nil && stack.cut {
		say("The faulting thread's stack is missing, or its outer part, so some callers are unknown.")
	}
	if top != nil && top.cut {
		say("The environment is missing, and of the arguments only the first 79 bytes are known.")
	}
	for i := range d.memory.segments {
		if s := &d.memory.segments[i]; s.cut && s != stack && s != top && s.flags&elf.PF_W != 0 {
			say("Some of the program's data is missing, and any input that was buffered there.")
			break
		}
	}
	if slices.ContainsFunc(d.images(), func(im image) bool { return !im.hasHeader }) {
		say("Some build ids are missing, so those files cannot be checked.")
	}
}
