package coredump

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/binexec/binexec/cfgrecover/elffile"
)

const (
	headerSize        = 64
	programHeaderSize = 56
	manySegments      = 0xffff // PN_XNUM: the count is in the first section header
	maxSegments       = 1 << 20
)

// readHeader checks that the file is a core of our processor.
func readHeader(file io.ReaderAt, size uint64) (h elf.Header64, err error) {
	start := make([]byte, headerSize)
	n, _ := file.ReadAt(start, 0)
	switch {
	case size == 0:
		return h, errors.New("is empty; was the limit on core files 0 (ulimit -c), or the disk full?")
	case !bytes.HasPrefix(start, []byte(elf.ELFMAG)):
		return h, errors.New("is not a core dump: it is not an ELF file, a compressed one or an apport report")
	case n < headerSize:
		return h, errors.New("is cut short inside its ELF header")
	}
	var order binary.ByteOrder = binary.LittleEndian
	if elf.Data(start[elf.EI_DATA]) == elf.ELFDATA2MSB {
		order = binary.BigEndian
	}
	_, _ = binary.Decode(start, order, &h) // the length is right
	switch {
	case elf.Type(h.Type) != elf.ET_CORE:
		return h, errors.New("is not a core dump, but a program, library or object file")
	case elf.Machine(h.Machine) != elf.EM_X86_64:
		return h, fmt.Errorf("is a core from another processor, %s; only x86-64 is supported", elffile.ProcessorName(elf.Machine(h.Machine)))
	case elf.Class(start[elf.EI_CLASS]) != elf.ELFCLASS64:
		return h, errors.New("is the core of a 32-bit (x32) program; only x86-64 is supported")
	case h.Phentsize != programHeaderSize || order != binary.LittleEndian:
		return h, errors.New("is damaged: its ELF header is wrong")
	}
	return h, nil
}

// readHeaders returns the program headers of a core.
func readHeaders(file io.ReaderAt, size uint64) ([]elf.Prog64, error) {
	h, err := readHeader(file, size)
	if err != nil {
		return nil, err
	}
	count := uint64(h.Phnum)
	if count == manySegments {
		var first elf.Section64
		if binary.Read(io.NewSectionReader(file, int64(min(h.Shoff, size)), headerSize), binary.LittleEndian, &first) != nil {
			return nil, errors.New("is cut short before the count of its segments")
		}
		count = uint64(first.Info)
	}
	if count > maxSegments {
		return nil, fmt.Errorf("claims %d segments, and the limit is %d", count, maxSegments)
	}
	if h.Phoff > size || count*programHeaderSize > size-h.Phoff {
		return nil, fmt.Errorf("is cut short at %d bytes, inside its table of segments; nothing can be had from it", size)
	}
	headers := make([]elf.Prog64, count)
	return headers, binary.Read(io.NewSectionReader(file, int64(h.Phoff), int64(count*programHeaderSize)), binary.LittleEndian, headers)
}
