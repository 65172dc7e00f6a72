// Package elffile reads x86-64 executables and shared libraries. Like the kernel
// and the dynamic loader, it needs only their program headers to be sound.
package elffile

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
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
}

// Open reads the file at path.
func Open(path string) (*File, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: no such file (%w)", path, fs.ErrNotExist)
	case err != nil:
		return nil, unreadable(path, err)
	case info.IsDir():
		return nil, fmt.Errorf("%s: is a directory, not a program", path)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: is not a regular file; copy the program to one", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	return Parse(path, data)
}

func unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: cannot be read: %w", path, err)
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
	for _, s := range f.Segments {
		if s.Flags&elf.PF_X != 0 && addr-s.Addr < s.FileSize {
			code, ok = slice(f.Data, s.Offset, s.FileSize)
			return code, s.Addr, ok
		}
	}
	return nil, 0, false
}

// FileOffset returns where in the file the byte at addr is.
func (f *File) FileOffset(addr uint64) (uint64, bool) {
	s, ok := f.segmentAt(addr)
	return s.Offset + addr - s.Addr, ok
}

// ELF returns the file's sections and debugging data, or nil if its section headers are damaged.
func (f *File) ELF() *elf.File {
	f.sectionsOnce.Do(func() {
		defer func() { _ = recover() }() // debug/elf is not hardened against hostile files
		f.sections, _ = elf.NewFile(bytes.NewReader(f.Data))
	})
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

// stringAt returns a string of a string table, or nothing if offset is outside it.
func stringAt(table []byte, offset uint64) string {
	if offset >= uint64(len(table)) {
		return ""
	}
	text, _, _ := bytes.Cut(table[offset:], []byte{0})
	return string(text)
}
