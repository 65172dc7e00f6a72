package lift

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/world"
)

// The words of a state, as testdata/harness.c lays them out.
const (
	wordFlags   = 16
	wordFXSave  = 18
	wordMXCSR   = wordFXSave + 3
	wordX87     = wordFXSave + 4
	wordXMM     = wordX87 + 16
	wordMemory  = wordFXSave + 64
	wordUpper   = wordMemory + 128
	stateWords  = wordUpper + 32
	endOfList   = ^uint64(0)
	harnessFS   = 32
	harnessGS   = 64
	middleWord  = wordMemory + 32 // where rbx points
	stackOffset = 8 * 112         // where in memory rsp points
)

type state [stateWords]uint64

// An ending is how a run of a snippet ended.
type ending struct {
	signal, address uint64
	state           state
}

// A harness is a program that runs snippets on the processor.
type harness struct {
	path    string
	text    segment
	symbols map[string]uint64
}

func buildHarness(t *testing.T, forms []form) *harness {
	t.Helper()
	if _, err := exec.LookPath("gcc"); err != nil {
		t.Skip("gcc is missing")
	}
	var source strings.Builder
	source.WriteString(".intel_syntax noprefix\n.section .note.GNU-stack\n.text\n")
	for i, f := range forms {
		fmt.Fprintf(&source, "form%d: %s\nend%d: jmp done\n", i, f.code, i)
	}
	h := &harness{path: filepath.Join(t.TempDir(), "harness"), symbols: map[string]uint64{}}
	gcc := exec.Command("gcc", "-O1", "-static", "-no-pie", "-fno-pie", "-nostdlib", "-ffreestanding", "-fno-stack-protector",
		"-mgeneral-regs-only", "-o", h.path, "testdata/harness.c", "-x", "assembler", "-")
	gcc.Stdin = strings.NewReader(source.String())
	if out, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("gcc: %v\n%.3000s", err, out)
	}
	file, err := elf.Open(h.path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	h.text = textOf(t, file)
	symbols, err := file.Symbols()
	if err != nil {
		t.Fatal(err)
	}
	for _, symbol := range symbols {
		h.symbols[symbol.Name] = symbol.Value
	}
	return h
}

func textOf(t testing.TB, file *elf.File) segment {
	t.Helper()
	text := file.Section(".text")
	code, err := text.Data()
	if err != nil {
		t.Fatal(err)
	}
	return segment{code, text.Addr, new(decodings)}
}

func (h *harness) bounds(form int) (start, end uint64) {
	return h.symbols[fmt.Sprint("form", form)], h.symbols[fmt.Sprint("end", form)]
}

func (h *harness) memory() uint64 { return h.symbols["state"] + 8*wordMemory }

// A wordStream is the input or output of the harness.
type wordStream []byte

func (s *wordStream) put(words ...uint64) {
	for _, word := range words {
		*s = binary.LittleEndian.AppendUint64(*s, word)
	}
}

func (s *wordStream) putChanges(from, to *state) {
	for i := range to {
		if to[i] != from[i] {
			s.put(uint64(i), to[i])
		}
	}
	s.put(endOfList)
}

func (s *wordStream) get() uint64 {
	word := binary.LittleEndian.Uint64(*s)
	*s = (*s)[8:]
	return word
}

func (s *wordStream) getChanges(to *state) {
	for i := s.get(); i != endOfList; i = s.get() {
		to[i] = s.get()
	}
}

func (h *harness) run(t *testing.T, input wordStream) wordStream {
	t.Helper()
	box := sandboxtest.Of(t, h.path, world.ViewOptions{})
	files := [3]world.StreamKind{world.RegularFile, world.RegularFile, world.RegularFile}
	result, err := box.Run(t.Context(), world.Input{Argv: []string{"harness"}, Stdin: input, Streams: files},
		sandbox.Options{Timeout: 2 * time.Minute, MaxOutput: world.MaxFileSize})
	if err != nil || result.Outcome.Kind != world.Exited || result.Outcome.Status != 0 {
		t.Fatalf("the harness ended with %v, error %v", result.Outcome, err)
	}
	return result.Stdout
}

// cpuFeatures returns the names that the kernel lists.
func cpuFeatures(t *testing.T) map[string]bool {
	t.Helper()
	info, err := os.ReadFile("/proc/cpuinfo")
	if err != nil {
		t.Skip("/proc/cpuinfo is missing")
	}
	features := map[string]bool{}
	for name := range strings.FieldsSeq(string(info)) {
		features[name] = true
	}
	return features
}
