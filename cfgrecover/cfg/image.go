package cfg

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/ehframe"
	"github.com/binexec/binexec/cfgrecover/elffile"
)

var le = binary.LittleEndian

// maxSpans bounds the lists of sections that are searched for every address.
const maxSpans = 1024

// A span is a range of addresses.
type span struct{ addr, end uint64 }

func (s span) holds(addr uint64) bool { return addr >= s.addr && addr < s.end }

// A region is a section or a segment of code.
type region struct {
	span
	code  []byte
	stubs bool    // it is a PLT
	index []index // of the instruction that was decoded at each byte
}

// An image is the file as the loader leaves it.
type image struct {
	file        *elffile.File
	regions     []region
	hasSections bool
	relro       []span // writable only while the program is loaded
	names       string // the dynamic string table

	pointers  map[uint64]uint64 // the address that each slot holds
	imports   map[uint64]string // the symbol that each slot is bound to
	resolvers map[uint64]uint64 // the function that chooses what each slot holds (IFUNC)
	inData    map[uint64]bool   // the imports that are the program's own pointers, not in the GOT
}

func newImage(file *elffile.File) *image {
	m := &image{
		file: file, pointers: map[uint64]uint64{}, imports: map[uint64]string{}, resolvers: map[uint64]uint64{}, inData: map[uint64]bool{},
	}
	if p, ok := ehframe.ProgramHeader(file, elf.PT_GNU_RELRO); ok {
		m.relro = append(m.relro, span{p.Vaddr, p.Vaddr + p.Memsz})
	}
	for _, s := range m.sections() {
		if (s.Name == ".got" || s.Name == ".data.rel.ro") && len(m.relro) < maxSpans {
			m.relro = append(m.relro, span{s.Addr, s.Addr + s.Size})
		}
	}
	m.findRegions()
	m.relocate()
	if !file.PIE {
		m.scanForPointers()
	}
	return m
}

func (m *image) sections() []*elf.Section {
	if sections := m.file.ELF(); sections != nil {
		return sections.Sections
	}
	return nil
}

func (m *image) findRegions() {
	add := func(addr, size uint64, stubs bool) {
		code, ok := m.file.Bytes(addr, size)
		overlaps := func(r region) bool { return r.addr < addr+size && addr < r.end }
		if _, _, executable := m.file.Code(addr); ok && executable && !slices.ContainsFunc(m.regions, overlaps) {
			m.regions = append(m.regions, region{span{addr, addr + size}, code, stubs, make([]index, size)})
		}
	}
	for _, s := range m.sections() {
		if s.Flags&elf.SHF_EXECINSTR != 0 && s.Size > 0 && len(m.regions) < maxSpans {
			add(s.Addr, s.Size, strings.HasPrefix(s.Name, ".plt") || s.Name == ".iplt")
		}
	}
	_, _, hasEntry := m.file.Code(m.file.Entry)
	if m.hasSections = len(m.regions) > 0 && len(m.regions) < maxSpans && (!hasEntry || m.file.Entry == 0 || m.regionAt(m.file.Entry) != nil); !m.hasSections {
		m.regions = nil
		for _, s := range m.file.Segments {
			add(s.Addr, s.FileSize, false)
		}
	}
	slices.SortFunc(m.regions, func(a, b region) int { return cmp.Compare(a.addr, b.addr) })
}

func (m *image) regionAt(addr uint64) *region {
	for i := range m.regions {
		if m.regions[i].holds(addr) {
			return &m.regions[i]
		}
	}
	return nil
}

func (m *image) relocate() {
	const dtRelrSize, dtRelr = 35, 36
	table := func(addr, size elf.DynTag) []byte {
		data, _ := m.file.Bytes(m.file.Dynamic(addr), m.file.Dynamic(size))
		return data
	}
	m.names = string(table(elf.DT_STRTAB, elf.DT_STRSZ))
	m.applyRelocations(table(elf.DT_RELA, elf.DT_RELASZ)) //nolint:misspell // ELF's name
	m.applyRelocations(table(elf.DT_JMPREL, elf.DT_PLTRELSZ))
	m.applyPackedRelocations(table(dtRelr, dtRelrSize))
	if m.file.IsDynamic() {
		return
	}
	for _, s := range m.sections() { // a static program applies these itself
		if s.Type == elf.SHT_RELA && s.Flags&elf.SHF_ALLOC != 0 { //nolint:misspell // ELF's name
			data, _ := m.file.Bytes(s.Addr, s.Size)
			m.applyRelocations(data)
		}
	}
}

func (m *image) applyRelocations(table []byte) {
	const entrySize = 24
	for ; len(table) >= entrySize; table = table[entrySize:] {
		slot, info, addend := le.Uint64(table), le.Uint64(table[8:]), le.Uint64(table[16:])
		switch elf.R_X86_64(elf.R_TYPE64(info)) {
		case elf.R_X86_64_RELATIVE:
			m.pointers[slot] = addend
		case elf.R_X86_64_IRELATIVE:
			m.resolvers[slot] = addend
		case elf.R_X86_64_64:
			m.inData[slot] = true
			fallthrough
		case elf.R_X86_64_GLOB_DAT, elf.R_X86_64_JMP_SLOT:
			m.bind(slot, uint64(elf.R_SYM64(info)), addend)
		}
	}
}

func (m *image) bind(slot, symbol, addend uint64) {
	entry, ok := m.file.Bytes(m.file.Dynamic(elf.DT_SYMTAB)+symbol*elf.Sym64Size, elf.Sym64Size)
	if !ok {
		return
	}
	const longestName = 1 << 16
	rest := m.names[min(int(le.Uint32(entry)), len(m.names)):]
	if name, _, isWhole := strings.Cut(rest[:min(len(rest), longestName)], "\x00"); isWhole {
		m.imports[slot] = name
	}
	if defined := le.Uint16(entry[6:]) != 0; defined && elf.ST_TYPE(entry[4]) != elf.STT_GNU_IFUNC {
		m.pointers[slot] = le.Uint64(entry[8:]) + addend
	}
}

// applyPackedRelocations reads DT_RELR: an even word is a slot, an odd one a bitmap of the 63 slots that follow.
func (m *image) applyPackedRelocations(table []byte) {
	relocate := func(slot uint64) {
		if word, ok := m.file.Bytes(slot, 8); ok {
			m.pointers[slot] = le.Uint64(word)
		}
	}
	var next uint64
	for ; len(table) >= 8; table = table[8:] {
		word := le.Uint64(table)
		if word&1 == 0 {
			relocate(word)
			next = word + 8
			continue
		}
		for range 63 {
			if word >>= 1; word&1 != 0 {
				relocate(next)
			}
			next += 8
		}
	}
}

// scanForPointers takes each aligned word that looks like an address for one, since
// a program at a fixed address has no relocations to say which are.
func (m *image) scanForPointers() {
	for _, s := range m.file.Segments {
		data, _ := m.file.Bytes(s.Addr, s.FileSize)
		for offset := -s.Addr & 7; offset+8 <= uint64(len(data)); offset += 8 {
			slot, value := s.Addr+offset, le.Uint64(data[offset:])
			if m.isMapped(value) && m.imports[slot] == "" && m.resolvers[slot] == 0 && (!m.hasSections || m.regionAt(slot) == nil) {
				m.pointers[slot] = value
			}
		}
	}
}

func (m *image) isMapped(addr uint64) bool {
	for _, s := range m.file.Segments {
		if addr-s.Addr < s.MemSize {
			return true
		}
	}
	return false
}

func (m *image) isRelro(addr uint64) bool {
	return slices.ContainsFunc(m.relro, func(s span) bool { return s.holds(addr) })
}

func (m *image) isReadOnly(addr uint64) bool {
	for _, s := range m.file.Segments {
		if addr-s.Addr < s.FileSize {
			return s.Flags&elf.PF_W == 0 || m.isRelro(addr)
		}
	}
	return false
}

// constant returns what a load of width bits from addr always yields.
func (m *image) constant(addr uint64, width uint8) (uint64, bool) {
	data, ok := m.file.Bytes(addr, uint64(width/8))
	if !ok || !m.isReadOnly(addr) {
		return 0, false
	}
	if width == 64 {
		if value, ok := m.pointers[addr]; ok {
			return value, true
		}
		if m.imports[addr] != "" || m.resolvers[addr] != 0 || m.isRelro(addr) {
			return 0, false // start-up code may set it before it becomes read-only
		}
	}
	var word [8]byte
	copy(word[:], data)
	return le.Uint64(word[:]), true
}
