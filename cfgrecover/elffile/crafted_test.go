package elffile

import (
	"bytes"
	"compress/zlib"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/binexec/binexec/testbins/support/fuzztest"
)

func encode(value any) []byte {
	data, _ := binary.Append(nil, le, value)
	return data
}

// craft returns a file whose contents start at offset 64. Its first section names the others.
func craft(contents []byte, programs []elf.Prog64, sections ...elf.Section64) []byte {
	end := uint64(64 + len(contents))
	programs = append(programs, elf.Prog64{Type: uint32(elf.PT_LOAD), Filesz: end, Memsz: end})
	h := elf.Header64{
		Type: uint16(elf.ET_DYN), Machine: uint16(elf.EM_X86_64), Version: 1, Phentsize: programHeaderSize, Shentsize: 64, Shstrndx: 1,
		Phoff: end, Phnum: uint16(len(programs)), Shoff: end + programHeaderSize*uint64(len(programs)), Shnum: uint16(1 + len(sections)),
	}
	copy(h.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	return slices.Concat(encode(h), contents, encode(programs), make([]byte, 64), encode(sections))
}

func TestCraftedFilesCostLittle(t *testing.T) {
	const size, many = 1 << 17, 10_000
	long := append(bytes.Repeat([]byte("a"), size-1), 0)
	names := elf.Section64{Type: uint32(elf.SHT_STRTAB), Off: 64, Size: size}
	empty := elf.Section64{Type: uint32(elf.SHT_STRTAB), Off: 64 + size - 1, Size: 1}
	symbols := slices.Concat(long, bytes.Repeat(encode(elf.Sym64{Shndx: 1}), many))
	table := func(kind elf.SectionType) elf.Section64 {
		return elf.Section64{Type: uint32(kind), Off: 64 + size, Size: many * elf.Sym64Size, Link: 2}
	}
	needs := slices.Concat(long, encode(elf.Dyn64{Tag: int64(elf.DT_STRTAB), Val: 64}), bytes.Repeat(encode(elf.Dyn64{Tag: int64(elf.DT_NEEDED)}), many))

	const unpacked = 64 << 20
	bomb := bytes.NewBuffer(encode(elf.Chdr64{Type: uint32(elf.COMPRESS_ZLIB), Size: unpacked}))
	w, _ := zlib.NewWriterLevel(bomb, zlib.BestSpeed)
	if _, err := w.Write(make([]byte, unpacked)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	packed := elf.Section64{Type: uint32(elf.SHT_STRTAB), Flags: uint64(elf.SHF_COMPRESSED), Off: 64, Size: uint64(bomb.Len())}

	for name, c := range map[string]struct {
		data        []byte
		hasSections bool
	}{
		"sections of one long name":        {craft(long, nil, slices.Concat([]elf.Section64{names}, make([]elf.Section64, many))...), false},
		"symbols of one long name":         {craft(symbols, nil, empty, names, table(elf.SHT_SYMTAB)), true},
		"dynamic symbols of one long name": {craft(symbols, nil, empty, names, table(elf.SHT_DYNSYM)), false},
		"libraries of one long name":       {craft(needs, []elf.Prog64{{Type: uint32(elf.PT_DYNAMIC), Vaddr: 64 + size, Memsz: 16}}, empty), true},
		"overlapping sections":             {craft(long, nil, append([]elf.Section64{empty}, slices.Repeat([]elf.Section64{names}, 100)...)...), false},
		"packed names of sections":         {craft(bomb.Bytes(), nil, packed), false},
		"a bomb":                           {craft(bomb.Bytes(), nil, elf.Section64{Type: uint32(elf.SHT_STRTAB), Off: 8, Size: 1}, packed), false},
	} {
		t.Run(name, func(t *testing.T) {
			fuzztest.Bounded(t, len(c.data), func() {
				f, err := Parse(name, c.data)
				if err != nil {
					t.Fatal(err)
				}
				if f.Symbols(); (f.ELF() != nil) != c.hasSections {
					t.Errorf("has sections: %v", f.ELF() != nil)
				}
			})
		})
	}
}

func TestWhatIsPastALimitIsRefusedUnread(t *testing.T) {
	dir := t.TempDir()
	sparse := func(name string, start []byte, size int64) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, start, 0o644); err != nil || size > 0 && os.Truncate(path, size) != nil {
			t.Fatal(path, err)
		}
		return path
	}
	if err := syscall.Mkfifo(dir+"/fifo", 0o644); err != nil {
		t.Fatal(err)
	}
	whole := elf.Prog64{Type: uint32(elf.PT_LOAD), Filesz: 4096, Memsz: 4096}
	for path, want := range map[string]string{
		sparse("huge", craft(nil, nil), MaxSize+1):                                              "larger than the limit of 4 GiB",
		sparse("text", []byte("text"), MaxSize):                                                 "not an ELF file",
		sparse("headers", craft(nil, make([]elf.Prog64, maxProgramHeaders)), 0):                 "limit is 1170",
		sparse("overlap", craft(make([]byte, 4096), slices.Repeat([]elf.Prog64{whole}, 20)), 0): "8 times over",
		dir + "/fifo": "not a regular file",
		"/dev/zero":   "not a regular file",
	} {
		fuzztest.Bounded(t, 0, func() {
			if _, err := Open(path); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}
