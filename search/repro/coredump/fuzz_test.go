package coredump

import (
	"bytes"
	"compress/gzip"
	"debug/elf"
	"encoding/binary"
	"io"
	"slices"
	"strconv"
	"testing"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/fuzztest"
)

// FuzzDump takes a damaged core through all that repro asks of one. The files are those of the whole core.
func FuzzDump(f *testing.F) {
	var originals [][]byte
	var processes []*Process
	var views []*world.View
	for _, flags := range [][]string{{"-static", "-s"}, {"-s", "-fno-asynchronous-unwind-tables"}} {
		path := crash{argv: []string{crashes(f, flags...), "line"}, stdin: "input"}.byKernel(f)
		p, view := locate(f, path, "", "")
		originals, processes, views = append(originals, read(f, path)), append(processes, p), append(views, view)
	}
	fuzztest.Damage(f, originals, func(t *testing.T, which int, data []byte) {
		d := new(Dump)
		if d.parse(bytes.NewReader(data), uint64(len(data))) != nil {
			return
		}
		for _, im := range d.images() {
			im.matches(processes[which].modules[0].file)
		}
		p := &Process{dump: d, modules: processes[which].modules}
		p.Held()
		if frames, _ := p.Frames(views[which]); len(frames) == 0 || d.Signal > world.MaxSignal {
			t.Errorf("got signal %d with %+v", d.Signal, frames)
		}
	})
}

// tinyCore returns a core of one thread, with further notes, and with segments that may claim anything.
func tinyCore(notes []byte, segments ...elf.Prog64) []byte {
	notes = append(note(elf.NT_PRSTATUS, make([]byte, 336)), notes...)
	segments = append(segments, elf.Prog64{Type: uint32(elf.PT_NOTE), Filesz: uint64(len(notes))})
	for i := range segments {
		segments[i].Off = uint64(headerSize + programHeaderSize*len(segments))
	}
	h := elf.Header64{Type: uint16(elf.ET_CORE), Machine: uint16(elf.EM_X86_64), Phoff: headerSize, Phentsize: programHeaderSize, Phnum: uint16(len(segments))}
	copy(h.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	data, _ := binary.Append(nil, binary.LittleEndian, h)
	data, _ = binary.Append(data, binary.LittleEndian, segments)
	return append(data, notes...)
}

func note(kind elf.NType, body []byte) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, []uint32{5, uint32(len(body)), uint32(kind)})
	return slices.Concat(data, []byte("CORE\x00\x00\x00\x00"), body, make([]byte, -len(body)&3))
}

// FuzzUnwrap allows for two windows, which a few bytes of header can ask for.
func FuzzUnwrap(f *testing.F) {
	core := tinyCore(nil)
	f.Add(core)
	f.Add(report(compress(f, "gzip", core)))
	for _, tool := range []string{"zstd", "lz4", "xz", "gzip"} {
		f.Add(compress(f, tool, core))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path := write(t, t.TempDir()+"/core", data)
		fuzztest.Bounded(t, len(data)+2*maxWindow/1024, func() {
			if d, err := Open(path); err != nil {
				wantError(t, err, path)
			} else {
				defer d.Close()
				(&Process{dump: d}).Held()
			}
		})
	})
}

type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return len(p), nil
}

func TestNoMoreIsUnpackedThanTheHeadersCallFor(t *testing.T) {
	load := func(size uint64) elf.Prog64 { return elf.Prog64{Type: uint32(elf.PT_LOAD), Filesz: size, Memsz: size} }
	for _, c := range []struct {
		start       []byte
		least, most int
		err         error
	}{
		{[]byte(elf.ELFMAG), 0, 4 << 20, nil},
		{tinyCore(nil, load(100<<20)), 100 << 20, 165 << 20, nil},
		{tinyCore(nil, load(maxUnpacked)), 0, 4 << 20, errTooLarge},
	} {
		rest := new(endless)
		if _, err := copyCore(io.Discard, io.MultiReader(bytes.NewReader(c.start), rest)); err != c.err || rest.read < c.least || rest.read > c.most { //nolint:errorlint // it is not wrapped
			t.Errorf("read %d bytes, with %v; want %d to %d, with %v", rest.read, err, c.least, c.most, c.err)
		}
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(append(tinyCore(nil, load(1<<40)), make([]byte, 5<<20)...))
	check(t, err)
	check(t, w.Close())
	_, err = Open(write(t, t.TempDir()+"/core", packed.Bytes()))
	wantError(t, err, "limit of 32 GiB", "unpack it")
}

func TestCraftedCoresCostLittle(t *testing.T) {
	// mapping returns a list of files in which the loader is loaded so many times.
	mapping := func(count int) []byte {
		words := []uint64{uint64(2 * count), pageSize}
		for i := range uint64(2 * count) {
			words = append(words, (2*i+1)*pageSize, (2*i+3)*pageSize, i%2)
		}
		data, _ := binary.Append(nil, binary.LittleEndian, words)
		return note(noteFiles, append(data, bytes.Repeat([]byte("/lib64/ld-linux-x86-64.so.2\x00"), 2*count)...))
	}
	entry, _ := binary.Append(nil, binary.LittleEndian, []uint64{atEntry, pageSize})
	files := mapping(1000)
	overlapping := tinyCore(files, slices.Repeat([]elf.Prog64{{Type: uint32(elf.PT_NOTE), Filesz: uint64(len(files)) + 356}}, 5000)...)
	fuzztest.Bounded(t, len(overlapping), func() { open(t, write(t, t.TempDir()+"/core", overlapping)) })

	_, err := open(t, write(t, t.TempDir()+"/core", tinyCore(append(mapping(maxImages+1), note(noteAuxv, entry)...)))).Locate("", "")
	wantError(t, err, "limit of 4096 libraries")

	repeated := tinyCore(append(files, note(noteAuxv, entry)...))
	fuzztest.Bounded(t, len(repeated), func() {
		if p, err := open(t, write(t, t.TempDir()+"/core", repeated)).Locate("", ""); err != nil || len(p.modules) != 1000 {
			t.Errorf("got %v", err)
		}
	})
}

func TestManyArgumentsAreNoObstacle(t *testing.T) {
	h := Held{Argv: []string{"rm"}}
	for i := range 100_000 {
		h.Argv = append(h.Argv, "file."+strconv.Itoa(i))
	}
	if h.nameFiles([][]byte{[]byte("text")}); len(h.Files) != 1 || h.Files[0].Path != "file.99999" {
		t.Errorf("got %+v", h.Files)
	}
}
