//nolint:misspell // RELA is ELF's name
package harness

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"
)

const (
	slotsSize   = 3 * 8 // malloc, free or printf, and __libc_start_main
	mostNewTags = 8
)

// linking holds copies of the dynamic loader's tables, which grow by each import.
type linking struct {
	dynamic                               []elf.Dyn64 // without its end mark
	symbols, names, versions, relocations []byte
	imports                               uint64
	interpreter                           string // a new one
}

func (img *image) tag(tag elf.DynTag) uint64 {
	if i := img.tagIndex(tag); i >= 0 {
		return img.dynamic[i].Val
	}
	return 0
}

func (img *image) tagIndex(tag elf.DynTag) int {
	return slices.IndexFunc(img.dynamic, func(d elf.Dyn64) bool { return d.Tag == int64(tag) })
}

func (img *image) setTag(tag elf.DynTag, value uint64) {
	if i := img.tagIndex(tag); i >= 0 {
		img.dynamic[i].Val = value
	} else {
		img.dynamic = append(img.dynamic, elf.Dyn64{Tag: int64(tag), Val: value})
	}
}

// isLibrary goes by more than the entry point, which some linkers give every library.
func (img *image) isLibrary() bool {
	f := img.file
	isMarkedProgram := img.tag(elf.DT_FLAGS_1)&uint64(elf.DF_1_PIE) != 0
	return f.PIE && !isMarkedProgram && (f.Soname != "" || f.Interpreter == "" && (f.Entry == 0 || len(f.Needed) > 0))
}

func (img *image) isStatic() bool { return img.file.Interpreter == "" && !img.isLibrary() }

func (img *image) readLinking() error {
	entries, _ := img.file.Bytes(img.file.DynamicAddr, img.file.DynamicSize)
	for ; len(entries) >= 16 && le.Uint64(entries) != 0; entries = entries[16:] {
		img.dynamic = append(img.dynamic, elf.Dyn64{Tag: int64(le.Uint64(entries)), Val: le.Uint64(entries[8:])})
	}
	if img.isStatic() {
		return nil
	}
	section := img.file.ELF().SectionByType(elf.SHT_DYNSYM)
	if section == nil {
		return errDamaged
	}
	count, isWhole := section.Size/elf.Sym64Size, true
	read := func(tag elf.DynTag, size uint64) []byte {
		data, ok := img.table(img.tag(tag), size)
		isWhole = isWhole && ok
		return data
	}
	img.symbols, img.names = read(elf.DT_SYMTAB, count*elf.Sym64Size), read(elf.DT_STRTAB, img.tag(elf.DT_STRSZ))
	img.relocations = read(elf.DT_RELA, img.tag(elf.DT_RELASZ))
	if img.tag(elf.DT_VERSYM) != 0 {
		img.versions = read(elf.DT_VERSYM, 2*count)
	}
	if !isWhole {
		return errDamaged
	}
	return nil
}

func (img *image) addName(name string) uint32 {
	img.names = append(append(img.names, name...), 0)
	return uint32(len(img.names) - len(name) - 1)
}

// resolve returns a function of the file, or else imports it.
func (img *image) resolve(name string) (callee, error) {
	const anyVersion = 1
	if addr := defined(img.file, name); addr != 0 {
		return callee{addr: addr}, nil
	}
	if img.isStatic() {
		return callee{}, fmt.Errorf("is static and has no symbol for %s; use an unstripped or dynamically linked build", name)
	}
	if img.imports == slotsSize/8 {
		return callee{}, fmt.Errorf("has no room to import %s", name)
	}
	slot, index := img.dataAddr+8*img.imports, uint32(len(img.symbols)/elf.Sym64Size)
	img.imports++
	img.symbols = append(img.symbols, encode(elf.Sym64{Name: img.addName(name), Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC)})...)
	img.versions = le.AppendUint16(img.versions, anyVersion)
	img.relocations = append(img.relocations, encode(elf.Rela64{Off: slot, Info: elf.R_INFO(index, uint32(elf.R_X86_64_GLOB_DAT))})...)
	return callee{addr: slot, isSlot: true}, nil
}

func (img *image) constructors() (all []callee, err error) {
	if addr := img.tag(elf.DT_INIT); addr != 0 {
		all = append(all, callee{addr: addr})
	}
	array, ok := img.table(img.tag(elf.DT_INIT_ARRAY), img.tag(elf.DT_INIT_ARRAYSZ))
	if !ok {
		return nil, errDamaged
	}
	for i := range uint64(len(array) / 8) {
		all = append(all, callee{addr: img.tag(elf.DT_INIT_ARRAY) + 8*i, isSlot: true})
	}
	return all, nil
}

// adoptLoader gives a library the loader of its C library, and glibc if it names none.
func (img *image) adoptLoader() {
	const glibc = "libc.so.6"
	if slices.ContainsFunc(img.file.Needed, func(name string) bool { return name == "libc.so" || strings.HasPrefix(name, "libc.musl") }) {
		img.interpreter = "/lib/ld-musl-x86_64.so.1"
		return
	}
	img.interpreter = "/lib64/ld-linux-x86-64.so.2"
	if !slices.Contains(img.file.Needed, glibc) && img.file.Soname != glibc {
		img.dynamic = append(img.dynamic, elf.Dyn64{Tag: int64(elf.DT_NEEDED), Val: uint64(img.addName(glibc))})
	}
}

func (img *image) writeLinking() {
	if img.isStatic() {
		return
	}
	if img.interpreter != "" {
		text := append([]byte(img.interpreter), 0)
		img.dropSegments(elf.PT_INTERP)
		img.programs = slices.Insert(img.programs, 0, img.segment(elf.PT_INTERP, elf.PF_R, img.add(text), uint64(len(text)), 1))
	}
	img.setTag(elf.DT_SYMTAB, img.add(img.symbols))
	img.setTag(elf.DT_STRTAB, img.add(img.names))
	img.setTag(elf.DT_STRSZ, uint64(len(img.names)))
	img.setTag(elf.DT_RELA, img.add(img.relocations))
	img.setTag(elf.DT_RELASZ, uint64(len(img.relocations)))
	img.setTag(elf.DT_RELAENT, uint64(len(encode(elf.Rela64{}))))
	if img.tag(elf.DT_VERSYM) != 0 {
		img.setTag(elf.DT_VERSYM, img.add(img.versions))
	}
	addr, entries := img.dataAddr+slotsSize, encode(append(img.dynamic, elf.Dyn64{}))
	copy(img.data[addr-img.shift:], entries)
	img.dropSegments(elf.PT_DYNAMIC)
	img.programs = append(img.programs, img.segment(elf.PT_DYNAMIC, elf.PF_R|elf.PF_W, addr, uint64(len(entries)), 8))
}
