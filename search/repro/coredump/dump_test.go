package coredump

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/base64"
	"encoding/binary"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

func compress(t testing.TB, tool string, data []byte) []byte {
	cmd := exec.Command(testbuild.Need(t, tool), "-c", "-1")
	cmd.Stdin = bytes.NewReader(data)
	packed, err := cmd.Output()
	check(t, err)
	return packed
}

// report encodes gzip's header, and then each block, on a line of its own, as apport does.
func report(gzipped []byte) []byte {
	text := "ProblemType: Crash\nProcMaps:\n CoreDump: base64\nCoreDump: base64\n " + base64.StdEncoding.EncodeToString(gzipped[:10]) + "\n"
	for block := range slices.Chunk(gzipped[10:], 10_000) {
		text += " " + base64.StdEncoding.EncodeToString(block) + "\n"
	}
	return []byte(text + "Uname: Linux\n")
}

func TestPackedCoresReadLikePlainOnes(t *testing.T) {
	core := crash{argv: []string{crashes(t), "all"}, stdin: "input"}.byKernel(t)
	contents := func(path string) []any {
		p, view := locate(t, path, "", "")
		frames, _ := p.Frames(view)
		return []any{p.dump.Signal, p.dump.Missing, frames, p.Held()}
	}
	want, plain := contents(core), read(t, core)
	packed := map[string][]byte{"apport": report(compress(t, "gzip", plain))}
	packed["apport.xz"] = compress(t, "xz", packed["apport"])
	for _, tool := range []string{"zstd", "lz4", "xz", "gzip"} {
		packed[tool] = compress(t, tool, plain)
	}
	for name, data := range packed {
		if got := contents(write(t, core, data)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
		d, err := Open(write(t, core, data[:len(data)*3/4]))
		if err != nil {
			wantError(t, err, "cut short")
			continue
		}
		if d.Close(); !strings.Contains(strings.Join(d.Missing, " "), "cut short") {
			t.Errorf("%s, cut: got %q", name, d.Missing)
		}
	}
}

func TestACutCoreGivesWhatItHas(t *testing.T) {
	c := crash{argv: []string{write(t, t.TempDir()+"/p", read(t, crashes(t))), "all"}, stdin: "input"}
	core := c.byKernel(t)
	whole, view := locate(t, core, "", "")
	want, _ := whole.Frames(view)
	segments := whole.dump.memory.segments
	for _, cut := range []struct {
		at             uint64
		stdin, missing string
	}{
		{whole.dump.memory.segmentAt(whole.dump.stackPointer()).offset, "input", "stack is missing"},
		{segments[0].offset, "", "build ids are missing"},
	} {
		p, view := locate(t, write(t, t.TempDir()+"/cut", read(t, core)[:cut.at]), "", "")
		if p.dump.Signal != whole.dump.Signal || !strings.Contains(strings.Join(p.dump.Missing, " "), cut.missing) {
			t.Errorf("got signal %d and %q", p.dump.Signal, p.dump.Missing)
		}
		if frames, complete := p.Frames(view); complete || !slices.Equal(frames, want[:1]) {
			t.Errorf("got %+v (complete: %v), want %+v", frames, complete, want[:1])
		}
		if h := p.Held(); string(h.Stdin) != cut.stdin || len(h.Argv) == 0 || !strings.HasPrefix(c.argv[0], h.Argv[0]) {
			t.Errorf("got %q and %q", h.Argv, h.Stdin)
		}
	}
}

func TestFilesThatAreNoUseAreRefusedWithTheCause(t *testing.T) {
	program := crashes(t)
	core := read(t, crash{argv: []string{program, "null"}}.byKernel(t))
	from := func(machine elf.Machine) []byte {
		other := bytes.Clone(core)
		binary.LittleEndian.PutUint16(other[18:], uint16(machine))
		return other
	}
	for cause, data := range map[string][]byte{
		"is empty": nil, "not an ELF file": compress(t, "gzip", []byte("text")), "but a program": read(t, program),
		"AArch64": from(elf.EM_AARCH64), "i386": from(elf.EM_386), "no CoreDump field": []byte("ProblemType: Bug\n"),
		"inside its ELF header": core[:20], "table of segments": core[:100],
		"before the signal": core[:headerSize+programHeaderSize*int(core[56])+20], "gzip data": []byte("\x1f\x8b..."),
	} {
		path := write(t, t.TempDir()+"/file", data)
		_, err := Open(path)
		wantError(t, err, path, cause)
	}
	_, err := Open(t.TempDir())
	wantError(t, err, "is a directory")
}

// sortedBySize reorders a core's segments and files as the kernel does with kernel.core_sort_vma.
func sortedBySize(t *testing.T, core []byte) []byte {
	headers, err := readHeaders(bytes.NewReader(core), uint64(len(core)))
	check(t, err)
	loads := headers[1:]
	slices.SortStableFunc(loads, func(a, b elf.Prog64) int { return cmp.Compare(a.Filesz, b.Filesz) })
	rank := func(m mapping) int {
		return slices.IndexFunc(loads, func(h elf.Prog64) bool { return h.Vaddr == m.addr })
	}
	sorted := bytes.Clone(core)
	_, err = binary.Encode(sorted[headerSize:], binary.LittleEndian, headers)
	check(t, err)
	eachNote(bytes.NewReader(core[headers[0].Off:][:headers[0].Filesz]), func(_ string, kind elf.NType, data []byte) {
		if kind != noteFiles {
			return
		}
		note, paths := bytes.Clone(data[:16]), ""
		for _, m := range slices.SortedStableFunc(slices.Values(parseMappings(data)), func(a, b mapping) int { return rank(a) - rank(b) }) {
			note, _ = binary.Append(note, binary.LittleEndian, [3]uint64{m.addr, m.end, m.offset / word(data, 1)})
			paths += m.path + "\x00"
		}
		sorted = bytes.Replace(sorted, data, append(note, paths...), 1)
	})
	return sorted
}

func TestMappingsMayBeSortedBySize(t *testing.T) {
	core := crash{argv: []string{crashes(t), "all"}, stdin: "input"}.byKernel(t)
	contents := func(path string) []any {
		p, view := locate(t, path, "", "")
		frames, _ := p.Frames(view)
		return []any{len(p.modules), frames, p.Held()}
	}
	want := contents(core)
	if got := contents(write(t, core, sortedBySize(t, read(t, core)))); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
