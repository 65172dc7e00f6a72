package elffile

import (
	"bytes"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

const source = "int counter = 3; int twice(int x) { return 2 * x; } int main(void) { return twice(counter); }"

func open(t *testing.T, path string) *File {
	t.Helper()
	f, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestHeadersAloneAreThoseOfTheWholeFile(t *testing.T) {
	path := testbuild.C(t, source, "-Wl,--build-id=0xc0ffee,-rpath,/some/where")
	want := open(t, path)
	want.Data = nil
	if got, err := OpenHeaders(path); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestHeadersAgreeWithTheLinker(t *testing.T) {
	f := open(t, testbuild.C(t, source, "-no-pie", "-Wl,--build-id=0xc0ffee,-z,execstack,--enable-new-dtags,-rpath,/some/where"))
	needed, _ := f.ELF().ImportedLibraries()
	if f.PIE || !f.ExecStack || f.RunPath != "/some/where" || hex.EncodeToString(f.BuildID) != "c0ffee" ||
		!slices.Equal(f.Needed, needed) || !strings.Contains(f.Interpreter, "ld-") ||
		f.HeaderAddr != f.ELF().Progs[0].Vaddr || f.Entry != f.Lookup("_start")[0].Addr {
		f.Data = nil
		t.Errorf("got %+v", f)
	}
	counter, twice := f.Lookup("counter")[0], f.Lookup("twice")[0]
	if data, _ := f.Bytes(counter.Addr, counter.Size); string(data) != "\x03\x00\x00\x00" {
		t.Errorf("counter holds %q", data)
	}
	if _, _, isCode := f.Code(counter.Addr); isCode || counter.Func || !twice.Func {
		t.Error("code and data are confused")
	}
	if s, _ := f.SymbolAt(twice.Addr + twice.Size - 1); s != twice {
		t.Errorf("the last byte of %v is in %v", twice, s)
	}
}

func TestLibcSymbolsNeedNoSectionHeaders(t *testing.T) {
	path, err := exec.Command(testbuild.Need(t, "gcc"), "-print-file-name=libc.so.6").Output()
	if err != nil {
		t.Fatal(err)
	}
	whole := open(t, strings.TrimSpace(string(path)))
	last := whole.Segments[len(whole.Segments)-1]
	f, err := Parse("libc", whole.Data[:last.Offset+last.FileSize])
	if err != nil || f.ELF() != nil || f.Soname != "libc.so.6" {
		t.Fatalf("without sections: %v", err)
	}
	versioned, _ := elf.NewFile(bytes.NewReader(whole.Data))
	symbols, _ := versioned.DynamicSymbols()
	for _, s := range symbols {
		if s.Section == elf.SHN_UNDEF || s.Section == elf.SHN_ABS || elf.ST_TYPE(s.Info) == elf.STT_TLS {
			continue
		}
		at := slices.IndexFunc(f.Lookup(s.Name), func(found Symbol) bool { return found.Addr == s.Value })
		if at < 0 || at > 0 && !s.VersionIndex.IsHidden() {
			t.Errorf("%s at %#x: got %v", s.Name, s.Value, f.Lookup(s.Name))
		}
	}
	if !f.Lookup("strlen")[0].Indirect {
		t.Error("strlen is not indirect")
	}
}

func TestErrorsNameTheFileAndTheCause(t *testing.T) {
	good := open(t, testbuild.C(t, source)).Data
	patched := func(offset int, value byte) []byte {
		data := bytes.Clone(good)
		data[offset] = value
		return data
	}
	got := map[string]error{}
	for want, data := range map[string][]byte{
		"is empty": nil, "not an ELF file": []byte("text"), `script for "/bin/sh"`: []byte("#!/bin/sh\n"),
		"its ELF header": good[:30], "its program headers": good[:100], "its segment": good[:5000],
		"32-bit": patched(elf.EI_CLASS, 1), "AArch64": patched(machineOffset, byte(elf.EM_AARCH64)),
		"object file": patched(16, byte(elf.ET_REL)), "core dump": patched(16, byte(elf.ET_CORE)),
	} {
		_, got[want] = Parse("/name", data)
	}
	_, got["no such file"] = Open(filepath.Join(t.TempDir(), "name"))
	_, got["is a directory"] = Open(t.TempDir())
	for want, err := range got {
		if text := fmt.Sprint(err); !strings.HasPrefix(text, "/") || !strings.Contains(text, want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDamagedFilesStayInBounds(t *testing.T) {
	good := open(t, testbuild.C(t, source, "-rdynamic")).Data
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		data := bytes.Clone(good)
		for range 6 { // the tables are at the two ends
			data[random.IntN(1500)], data[len(data)-1-random.IntN(4500)] = byte(random.Uint32()), byte(random.Uint32())
		}
		f, err := Parse("damaged", data)
		if err != nil {
			continue
		}
		for _, s := range f.Symbols() {
			f.SymbolAt(s.Addr)
			f.Bytes(s.Addr, s.Size)
			if code, base, ok := f.Code(s.Addr); ok && s.Addr-base >= uint64(len(code)) {
				t.Fatalf("the code at %#x does not hold %#x", base, s.Addr)
			}
		}
	}
}
