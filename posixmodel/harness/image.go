package harness

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/binexec/binexec/cfgrecover/elffile"
)

const (
	pageSize    = 4096
	codeSection = ".text.entry"
)

// An image is an ELF file that gains two segments: a writable one for the slots of new imports and the
// dynamic section, and then one for code and the loader's tables. Nothing that was there moves.
type image struct {
	file     *elffile.File
	data     []byte
	header   elf.Header64
	programs []elf.Prog64
	sections []elf.Section64
	linking

	shift    uint64 // an address less its offset, in the first segment and the new ones
	dataAddr uint64
	dataSize uint64
}

var errDamaged = errors.New("has damaged headers")

func newImage(file *elffile.File) (*image, error) {
	const mostAddresses = 1 << 30 // calls reach 2 GiB
	if file.ELF() == nil || len(file.ELF().Sections) == 0 {
		return nil, errors.New("has no section headers; use a build that has them")
	}
	img := &image{file: file, data: slices.Clone(file.Data)}
	if !img.decode(0, &img.header) {
		return nil, errDamaged
	}
	img.programs, img.sections = make([]elf.Prog64, img.header.Phnum), make([]elf.Section64, img.header.Shnum)
	if !img.decode(img.header.Phoff, img.programs) || !img.decode(img.header.Shoff, img.sections) || int(img.header.Shstrndx) >= len(img.sections) {
		return nil, errDamaged
	}
	// Linux before 5.18 finds the program headers by the first segment's shift, so the new segments keep that.
	img.shift = file.Segments[0].Addr - file.Segments[0].Offset
	end := uint64(len(file.Data))
	for _, s := range file.Segments {
		end = max(end, s.Addr+s.MemSize-img.shift)
	}
	if end > mostAddresses {
		return nil, errors.New("takes more than 1 GiB, which is too much to add code to")
	}
	img.dataAddr = img.shift + roundUp(end, pageSize)
	err := img.readLinking()
	img.dataSize = roundUp(slotsSize+uint64(len(img.dynamic)+mostNewTags)*16, pageSize)
	return img, err
}

func roundUp(n, unit uint64) uint64 { return (n + unit - 1) &^ (unit - 1) }

func (img *image) decode(offset uint64, into any) bool {
	_, err := binary.Decode(img.data[min(offset, uint64(len(img.data))):], le, into)
	return err == nil
}

func encode(value any) []byte {
	data, _ := binary.Append(nil, le, value) // ELF's records all have fixed sizes
	return data
}

func (img *image) codeAddr() uint64 { return img.dataAddr + img.dataSize }

func (img *image) patch(addr uint64, with []byte) {
	if offset, ok := img.file.FileOffset(addr); ok {
		copy(img.data[offset:], with)
	}
}

// add appends to the file, and returns the address that this would have.
func (img *image) add(data []byte) uint64 {
	img.growTo(roundUp(uint64(len(img.data)), 8))
	img.data = append(img.data, data...)
	return img.shift + uint64(len(img.data)-len(data))
}

func (img *image) growTo(size uint64) {
	img.data = append(img.data, make([]byte, size-uint64(len(img.data)))...)
}

func (img *image) segment(kind elf.ProgType, flags elf.ProgFlag, addr, size, align uint64) elf.Prog64 {
	return elf.Prog64{Type: uint32(kind), Flags: uint32(flags), Off: addr - img.shift, Vaddr: addr, Paddr: addr, Filesz: size, Memsz: size, Align: align}
}

func (img *image) dropSegments(kind elf.ProgType) {
	img.programs = slices.DeleteFunc(img.programs, func(p elf.Prog64) bool { return p.Type == uint32(kind) })
}

// finish returns the file, with code at codeAddr.
func (img *image) finish(code []byte) []byte {
	img.growTo(img.codeAddr() - img.shift)
	img.add(code)
	img.writeLinking()
	img.writePrograms()
	img.writeSections(uint64(len(code)))
	copy(img.data, encode(img.header))
	return img.data
}

func (img *image) writePrograms() {
	const added = 3
	img.dropSegments(elf.PT_PHDR)
	addr, size := img.add(nil), uint64((len(img.programs)+added)*binary.Size(elf.Prog64{}))
	img.programs = slices.Concat([]elf.Prog64{img.segment(elf.PT_PHDR, elf.PF_R, addr, size, 8)}, img.programs, []elf.Prog64{
		img.segment(elf.PT_LOAD, elf.PF_R|elf.PF_W, img.dataAddr, img.dataSize, pageSize),
		img.segment(elf.PT_LOAD, elf.PF_R|elf.PF_X, img.codeAddr(), addr+size-img.codeAddr(), pageSize),
	})
	img.header.Phoff, img.header.Phnum = img.add(encode(img.programs))-img.shift, uint16(len(img.programs))
}

// writeSections tells static analysis where the new code is, and that the slots never change.
func (img *image) writeSections(codeSize uint64) {
	names, _ := img.file.ELF().Sections[img.header.Shstrndx].Data() // the file would not have parsed
	section := func(name string, flags elf.SectionFlag, addr, size uint64) {
		img.sections = append(img.sections, elf.Section64{
			Name: uint32(len(names)), Type: uint32(elf.SHT_PROGBITS), Flags: uint64(elf.SHF_ALLOC | flags),
			Addr: addr, Off: addr - img.shift, Size: size, Addralign: 8,
		})
		names = append(append(names, name...), 0)
	}
	section(".got", elf.SHF_WRITE, img.dataAddr, slotsSize)
	section(codeSection, elf.SHF_EXECINSTR, img.codeAddr(), codeSize)
	table := &img.sections[img.header.Shstrndx]
	table.Off, table.Size = img.add(names)-img.shift, uint64(len(names))
	img.header.Shoff, img.header.Shnum = img.add(encode(img.sections))-img.shift, uint16(len(img.sections))
}

// table returns a copy of the bytes at an address.
func (img *image) table(addr, size uint64) ([]byte, bool) {
	data, ok := img.file.Bytes(addr, size)
	return slices.Clone(data), ok || size == 0
}
