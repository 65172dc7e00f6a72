package linux

import (
	"debug/elf"
	"unsafe"

	"github.com/binexec/binexec/binexec/memory"
)

// vdsoImage is a shared library that defines nothing, so that libc makes the system calls.
type vdsoImage struct {
	header   elf.Header64
	segments [2]elf.Prog64
	dynamic  [10]elf.Dyn64
	symbols  [1]elf.Sym64
	hash     [4]uint32         // one empty bucket, and one chain
	version  versionDefinition // Go's runtime needs one
	versions [2]uint16         // of the symbols
	names    [24]byte
}

// A versionDefinition is an Elf64_Verdef and its one Elf64_Verdaux.
type versionDefinition struct {
	revision, flags, index, count uint16
	_, namesOffset, _, name, _    uint32
}

func newVDSO() (v vdsoImage) {
	copy(v.header.Ident[:], elf.ELFMAG+"\x02\x01\x01") // 64 bits, little-endian, version 1
	copy(v.names[1:], "linux-vdso.so.1")
	h := &v.header
	h.Type, h.Machine, h.Version = uint16(elf.ET_DYN), uint16(elf.EM_X86_64), uint32(elf.EV_CURRENT)
	h.Ehsize, h.Phoff = uint16(unsafe.Sizeof(*h)), uint64(unsafe.Offsetof(v.segments))
	h.Phentsize, h.Phnum = uint16(unsafe.Sizeof(v.segments[0])), uint16(len(v.segments))
	segment := func(kind elf.ProgType, offset, size uintptr, align uint64) elf.Prog64 {
		at := uint64(offset)
		return elf.Prog64{Type: uint32(kind), Flags: uint32(elf.PF_R), Off: at, Vaddr: at, Paddr: at, Filesz: uint64(size), Memsz: uint64(size), Align: align}
	}
	v.segments = [...]elf.Prog64{
		segment(elf.PT_LOAD, 0, unsafe.Sizeof(v), memory.PageSize),
		segment(elf.PT_DYNAMIC, unsafe.Offsetof(v.dynamic), unsafe.Sizeof(v.dynamic), 8),
	}
	entry := func(tag elf.DynTag, value uintptr) elf.Dyn64 { return elf.Dyn64{Tag: int64(tag), Val: uint64(value)} }
	v.dynamic = [...]elf.Dyn64{
		entry(elf.DT_SONAME, 1), entry(elf.DT_HASH, unsafe.Offsetof(v.hash)),
		entry(elf.DT_STRTAB, unsafe.Offsetof(v.names)), entry(elf.DT_STRSZ, unsafe.Sizeof(v.names)),
		entry(elf.DT_SYMTAB, unsafe.Offsetof(v.symbols)), entry(elf.DT_SYMENT, unsafe.Sizeof(v.symbols[0])),
		entry(elf.DT_VERDEF, unsafe.Offsetof(v.version)), entry(elf.DT_VERDEFNUM, 1), entry(elf.DT_VERSYM, unsafe.Offsetof(v.versions)), {},
	}
	v.hash = [...]uint32{1, 1, 0, 0}
	v.version = versionDefinition{revision: 1, flags: uint16(elf.VER_FLG_BASE), index: 1, count: 1, namesOffset: uint32(unsafe.Offsetof(v.version.name)), name: 1}
	return v
}

// mapVDSO takes as much room as Linux's vDSO and its data do, so that libraries land where they do natively.
func mapVDSO(mem *memory.MMU) (addr uint64) {
	const dataSize, codeSize = 6 * memory.PageSize, 2 * memory.PageSize
	start, _ := findRoom(mem, dataSize+codeSize, memory.PageSize) // the space is nearly empty
	addr = start + dataSize
	mem.Map(memory.Region{Start: start, End: addr, Name: "[vvar]"})
	mem.Map(memory.Region{Start: addr, End: addr + codeSize, Perm: readWrite, Name: "[vdso]"})
	image := newVDSO()
	mem.Write(addr, memory.Bytes{Data: bytesOf(&image)})
	mem.Protect(addr, addr+codeSize, memory.Read)
	return addr
}
