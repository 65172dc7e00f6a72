// Package coredump reads the core dumps of x86-64 Linux processes: what killed the process,
// which files it ran, its call stack, and what is left of its input.
package coredump

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/binexec/binexec/posixmodel/unwind"
)

// A Dump is an open core file.
type Dump struct {
	// Signal killed the process. It is 0 in a snapshot that gdb took of a healthy one.
	Signal int
	// Sender is the process that sent the signal, if that was another.
	Sender int
	// LacksAVX says that the process ran on a processor without it.
	LacksAVX bool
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

// Mark tells the dumps of two processes apart, however each is packed. It may hold secrets.
func (d *Dump) Mark() string { return fmt.Sprint(d.regs, d.auxv, d.command) }

// wasWritable goes by the address that faulted too, since gdb may list a guard page like any other.
func (d *Dump) wasWritable(addr uint64) bool {
	s := d.memory.segmentAt(addr)
	return s != nil && s.flags&elf.PF_W != 0 && (d.fault == nil || *d.fault/pageSize != addr/pageSize)
}

func (d *Dump) parse(file io.ReaderAt, size uint64) error {
	headers, err := readHeaders(file, size)
	if err != nil {
		return err
	}
	d.memory.file, d.memory.size = file, size
	notes := noteReader{Dump: d}
	wholeSize, roomForNotes := uint64(0), min(size, maxNotes)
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
			present = min(present, roomForNotes)
			roomForNotes -= present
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
