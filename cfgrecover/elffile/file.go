// Package elffile reads x86-64 executables and shared libraries. Like the kernel
// and the dynamic loader, it needs only their program headers to be sound.
package elffile

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/binexec/binexec/cfgrecover/hostfile"
)

// MaxSize bounds a file, and what its compressed sections unpack to.
const MaxSize = 4 << 30

const (
	maxProgramHeaders = 65536 / programHeaderSize // as in Linux
	maxOverlap        = 8                         // the segments, or the sections, hold at most so many times the file
	maxPacking        = 100                       // compressed sections unpack to at most so many times the file
)

// A Segment is a part of the file that is mapped into memory (PT_LOAD).
type Segment struct {
	Addr, MemSize, Offset, FileSize, Align uint64
	Flags                                  elf.ProgFlag
}

// A File is an executable or a library. Addresses are as objdump prints them.
// Its methods are safe for concurrent use, and their results must not be changed.
type File struct {
	Path        string
	Data        []byte
	Entry       uint64
	PIE         bool // of type ET_DYN, as libraries are too
	Interpreter string
	Segments    []Segment

	HeaderAddr  uint64 // of the program headers, for AT_PHDR
	HeaderCount int

	DynamicAddr, DynamicSize uint64
	ExecStack                bool
	Needed                   []string
	Soname                   string
	RPath, RunPath           string // lists of directories, separated by colons
	BuildID                  []byte

	dynamic map[elf.DynTag]uint64

	sectionsOnce sync.Once
	sections     *elf.File
	symbolsOnce  sync.Once
	symbols      symbolIndex
	digestOnce   sync.Once
	digest       string
}

// Digest returns the file's SHA-256, in hexadecimal.
func (f *File) Digest() string {
	f.digestOnce.Do(func() { f.digest = fmt.Sprintf("%x", sha256.Sum256(f.Data)) })
	return f.digest
}

// Open reads the file at path. Of one that is no program it reads only the start.
func Open(path string) (*File, error) {
	return openWith(path, func(file *os.File, size int64) (*File, error) {
		data, err := hostfile.ReadStart(file, size)
		f := &File{Path: path, Data: data}
		if err == nil {
			err = f.parse()
		}
		return f, err
	})
}

// OpenHeaders is Open for a caller that needs no contents: it copies none, and leaves Data nil.
func OpenHeaders(path string) (*File, error) {
	return openWith(path, func(file *os.File, size int64) (*File, error) {
		f := &File{Path: path}
		return f, hostfile.Inspect(file, size, func(data []byte) error {
			f.Data = data
			err := f.parse()
			f.Data, f.BuildID = nil, bytes.Clone(f.BuildID)
			return err
		})
	})
}

func explain(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s: no such file (%w)", path, fs.ErrNotExist)
	case errors.Is(err, hostfile.ErrDirectory):
		return fmt.Errorf("%s: %w, not a program", path, err)
	case errors.Is(err, hostfile.ErrIrregular):
		return fmt.Errorf("%s: %w; copy the program to one", path, err)
	case errors.Is(err, hostfile.ErrTooLarge):
		return fmt.Errorf("%s: %w; if it is a program, strip it", path, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}

func openWith(path string, read func(file *os.File, size int64) (*File, error)) (f *File, err error) {
	file, size, err := hostfile.Open(path, MaxSize)
	if err != nil {
		return nil, explain(path, err)
	}
	defer file.Close()
	start, err := hostfile.ReadStart(file, min(size, startSize))
	if err == nil {
		_, err = (&File{Data: start}).readHeader()
	}
	if err == nil {
		f, err = read(file, size)
	}
	if err != nil {
		return nil, explain(path, err)
	}
	return f, nil
}

// Parse reads a file from data, which it keeps. Errors start with name.
func Parse(name string, data []byte) (*File, error) {
	f := &File{Path: name, Data: data}
	if err := f.parse(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

// Bytes returns the n bytes at addr, if one segment takes them all from the file.
func (f *File) Bytes(addr, n uint64) ([]byte, bool) {
	rest, ok := f.from(addr)
	if !ok {
		return nil, false
	}
	return slice(rest, 0, n)
}

// Code returns the contents and the address of the executable segment around addr.
func (f *File) Code(addr uint64) (code []byte, base uint64, ok bool) {
	s, ok := f.codeSegment(addr)
	if ok {
		code, ok = slice(f.Data, s.Offset, s.FileSize)
	}
	return code, s.Addr, ok
}

func (f *File) codeSegment(addr uint64) (Segment, bool) {
	for _, s := range f.Segments {
		if s.Flags&elf.PF_X != 0 && addr-s.Addr < s.FileSize {
			return s, true
		}
	}
	return Segment{}, false
}

// IsCode reports whether there is code at addr. Zero is what a linker leaves for the code that it has discarded.
func (f *File) IsCode(addr uint64) bool {
	_, ok := f.codeSegment(addr)
	return ok && addr != 0
}

// FileOffset returns where in the file the byte at addr is.
func (f *File) FileOffset(addr uint64) (uint64, bool) {
	s, ok := f.segmentAt(addr)
	return s.Offset + addr - s.Addr, ok
}

// Dynamic returns the value of a dynamic entry, or zero.
func (f *File) Dynamic(tag elf.DynTag) uint64 { return f.dynamic[tag] }

// IsDynamic reports whether the file has any dynamic entry.
func (f *File) IsDynamic() bool { return len(f.dynamic) > 0 }

// ELF returns the file's sections and debugging data, or nil if its section headers are damaged.
func (f *File) ELF() *elf.File {
	f.sectionsOnce.Do(func() { f.sections = ReadSections(bytes.NewReader(f.Data), int64(len(f.Data))) })
	return f.sections
}

func (f *File) segmentAt(addr uint64) (Segment, bool) {
	for _, s := range f.Segments {
		if addr-s.Addr < s.FileSize {
			return s, true
		}
	}
	return Segment{}, false
}

// from returns the bytes from addr to the end of its segment.
func (f *File) from(addr uint64) ([]byte, bool) {
	s, ok := f.segmentAt(addr)
	if !ok {
		return nil, false
	}
	skip := addr - s.Addr
	return slice(f.Data, s.Offset+skip, s.FileSize-skip)
}

func slice(data []byte, offset, n uint64) ([]byte, bool) {
	if size := uint64(len(data)); offset > size || n > size-offset {
		return nil, false
	}
	return data[offset : offset+n : offset+n], true
}
