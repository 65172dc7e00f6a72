package debuginfo

import (
	"bytes"
	"debug/elf"
	"debug/gosym"
	"encoding/binary"

	"github.com/binexec/binexec/cfgrecover/elffile"
)

// readGoTable reads the names and lines that Go's runtime needs for its tracebacks, and which stripping therefore keeps.
func (info *Info) readGoTable() *gosym.Table {
	section := goSection(info.file)
	if section == nil {
		return nil
	}
	data, _ := info.file.Bytes(section.Addr, section.Size)
	table, _ := gosym.NewTable(nil, gosym.NewLineTable(data, goTextStart(info.file, section.Addr)))
	return table
}

func goSection(file *elffile.File) *elf.Section {
	if sections := file.ELF(); sections != nil {
		for _, name := range []string{".gopclntab", ".data.rel.ro.gopclntab"} {
			if section := sections.Section(name); section != nil {
				return section
			}
		}
	}
	return nil
}

// goTextStart returns the address that the table's offsets count from. With cgo, C code comes before it. The
// runtime's moduledata has it, and starts with the table's address.
func goTextStart(file *elffile.File, table uint64) uint64 {
	const textField = 22 * 8
	for _, segment := range file.Segments {
		data, _ := file.Bytes(segment.Addr, segment.FileSize)
		for found := segment.Flags&elf.PF_W != 0; found; {
			_, data, found = bytes.Cut(data, binary.LittleEndian.AppendUint64(nil, table))
			if len(data) >= textField && file.IsCode(binary.LittleEndian.Uint64(data[textField-8:])) {
				return binary.LittleEndian.Uint64(data[textField-8:])
			}
		}
	}
	return file.ELF().Section(".text").Addr
}

// IsGo reports whether the file holds Go's runtime.
func (info *Info) IsGo() bool { return goSection(info.file) != nil }

// GoFunction returns the entry of a Go function, even in a stripped file.
func (info *Info) GoFunction(name string) (addr uint64, ok bool) {
	if symbols := info.file.Lookup(name); len(symbols) > 0 {
		return symbols[0].Addr, true
	}
	if table := info.goTable(); table != nil {
		if f := table.LookupFunc(name); f != nil {
			return f.Entry, true
		}
	}
	return 0, false
}

func (info *Info) goFunctions() (functions []elffile.Symbol) {
	if len(info.file.Lookup("runtime.main")) > 0 || info.goTable() == nil {
		return nil
	}
	for _, f := range info.goTable().Funcs {
		functions = append(functions, elffile.Symbol{Name: f.Name, Addr: f.Entry, Size: f.End - f.Entry, Func: true})
	}
	return functions
}

// SourceAt is LineAt, but knows the lines of a stripped Go program too.
func (info *Info) SourceAt(addr uint64) (file string, line int) {
	file, line, ok := info.LineAt(addr)
	if !ok && info.goTable() != nil {
		guarded(func() { file, line, _ = info.goTable().PCToLine(addr) })
	}
	return file, max(line, 0)
}
