package elffile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"strings"
)

// ReadSections is elf.NewFile for a file of anyone's. debug/elf believes the sizes that it is told, and copies a name for
// each use, so the result is nil unless all that it can be asked for is in proportion to the file. Symbols get no versions.
func ReadSections(content io.ReaderAt, size int64) (file *elf.File) {
	defer func() {
		if recover() != nil {
			file = nil
		}
	}()
	if !hasSoundSectionNames(content, uint64(size)) {
		return nil
	}
	file, err := elf.NewFile(content)
	if err != nil || !hasSoundSizes(file, uint64(size)) || !hasSoundDynamicNames(file) {
		return nil
	}
	for _, s := range file.Sections {
		if s.Type == elf.SHT_GNU_VERSYM { // without it, debug/elf does not follow the chains of versions, which may overlap
			s.Type = elf.SHT_PROGBITS
		}
	}
	return file
}

func hasSoundSectionNames(content io.ReaderAt, size uint64) bool {
	const headerSize = 64
	read := func(offset, n uint64) []byte {
		if offset > size || n > size-offset {
			return nil
		}
		data := make([]byte, n)
		got, _ := content.ReadAt(data, int64(offset))
		return data[:got]
	}
	var h elf.Header64
	if _, err := binary.Decode(read(0, headerSize), le, &h); err != nil || checkProcessor(read(0, headerSize)) != nil {
		return false
	}
	if h.Shnum == 0 {
		return h.Shoff == 0 // else there are over 65,279, as only object files have
	}
	headers := make([]elf.Section64, h.Shnum)
	if _, err := binary.Decode(read(h.Shoff, uint64(h.Shnum)*headerSize), le, headers); err != nil || h.Shentsize != headerSize || h.Shstrndx >= h.Shnum {
		return false
	}
	table := headers[h.Shstrndx]
	names := newStringTable(read(table.Off, table.Size), len(headers))
	for _, s := range headers {
		names.bytesAt(uint64(s.Name))
	}
	return elf.SectionFlag(table.Flags)&elf.SHF_COMPRESSED == 0 && !names.isSpent()
}

// hasSoundSizes refuses sections that overlap many times over, and those that unpack to far more than debugging data does.
func hasSoundSizes(file *elf.File, size uint64) bool {
	stored, unpacked, mostUnpacked := uint64(0), uint64(0), min(16<<20+maxPacking*size, MaxSize)
	for _, s := range file.Sections {
		if s.Type == elf.SHT_NOBITS {
			continue
		}
		if strings.HasPrefix(s.Name, ".zdebug") {
			s.Open() // which learns its Size
		}
		if stored += min(s.FileSize, size); s.Size != s.FileSize {
			unpacked += min(s.Size, mostUnpacked+1)
		}
	}
	return stored <= maxOverlap*size && unpacked <= mostUnpacked
}

func hasSoundDynamicNames(file *elf.File) bool {
	entries, names := symbolSection(file, elf.SHT_DYNSYM)
	table := newStringTable(names, len(entries)/elf.Sym64Size)
	for ; len(entries) >= elf.Sym64Size; entries = entries[elf.Sym64Size:] {
		table.bytesAt(uint64(le.Uint32(entries)))
	}
	return !table.isSpent()
}

// symbolSection returns the entries of a file's table of symbols, and their names.
func symbolSection(file *elf.File, kind elf.SectionType) (entries, names []byte) {
	section := file.SectionByType(kind)
	if section == nil || int(section.Link) >= len(file.Sections) {
		return nil, nil
	}
	entries, _ = section.Data()
	names, _ = file.Sections[section.Link].Data()
	return entries, names
}

// A stringTable gives out strings that end in a NUL. They may share their ends, and so add up to the
// square of the table's size. It therefore gives only empty ones once they are far more than any linker's.
type stringTable struct {
	data []byte
	left int
}

func newStringTable(data []byte, uses int) *stringTable {
	const perByte, perUse = 8, 256
	return &stringTable{data, perByte*len(data) + perUse*uses}
}

func (t *stringTable) isSpent() bool { return t.left < 0 }

func (t *stringTable) at(offset uint64) string { return string(t.bytesAt(offset)) }

func (t *stringTable) bytesAt(offset uint64) []byte {
	if t.isSpent() || offset >= uint64(len(t.data)) {
		return nil
	}
	text, _, _ := bytes.Cut(t.data[offset:], []byte{0})
	t.left -= len(text)
	return text
}
