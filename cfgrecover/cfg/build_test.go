package cfg

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// A program is a build that keeps its assembly and its local labels, which are the truth.
type program struct {
	path, assembly string
	addr           map[string]uint64
	functions      []elf.Symbol
}

func command(t *testing.T, tool string, args ...string) {
	t.Helper()
	if out, err := exec.Command(testbuild.Need(t, tool), args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %q: %v\n%s", tool, args, err, out)
	}
}

// compile builds a source in testdata with a command line such as "gcc -O2".
func compile(t *testing.T, source, line string) *program {
	t.Helper()
	words := strings.Fields(line)
	p := &program{path: filepath.Join(t.TempDir(), "program"), addr: map[string]uint64{}}
	flags, linker := append(words[1:], "-w"), "gcc"
	if strings.HasPrefix(words[0], "clang") {
		flags = append(slices.Clone(flags), "-fno-addrsig")
	}
	if strings.HasSuffix(source, ".cc") {
		linker = "g++"
	}
	command(t, words[0], append(flags, "-S", "-o", p.path+".s", filepath.Join("testdata", source))...)
	command(t, linker, append(words[1:], "-Wa,-L", "-Wl,--discard-none", "-o", p.path, p.path+".s")...)
	p.assembly = string(must(os.ReadFile(p.path + ".s")))
	for _, s := range must(must(elffile.Open(p.path)).ELF().Symbols()) {
		p.addr[s.Name] = s.Value
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Section != elf.SHN_UNDEF {
			p.functions = append(p.functions, s)
		}
	}
	return p
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// stripped returns the program without its symbols and the named sections.
func (p *program) stripped(t *testing.T, sections ...string) *elffile.File {
	t.Helper()
	args := []string{"--strip-all", p.path, filepath.Join(t.TempDir(), "stripped")}
	for _, name := range sections {
		args = append(args, "-R", name)
	}
	command(t, "objcopy", args...)
	return must(elffile.Open(args[2]))
}

func withoutSectionHeaders(file *elffile.File) *elffile.File {
	data := slices.Clone(file.Data)
	clear(data[0x28:0x30])
	clear(data[0x3c:0x40])
	return must(elffile.Parse(file.Path, data))
}

var tablePattern = regexp.MustCompile(`(?m)^\.L\w+:\n((?:\t\.(?:long|quad)\t\.L(?:BB)?[\d_]+(?:-\.L\w+)?\n)+)`)

// tables returns the targets of each jump table in the assembly.
func (p *program) tables() (tables [][]uint64) {
	for _, match := range tablePattern.FindAllStringSubmatch(p.assembly, -1) {
		var targets []uint64
		for line := range strings.Lines(match[1]) {
			label, _, _ := strings.Cut(strings.Fields(line)[1], "-")
			targets = append(targets, p.addr[label])
		}
		slices.Sort(targets)
		tables = append(tables, slices.Compact(targets))
	}
	return tables
}

func (p *program) function(t *testing.T, g *Graph, name string) *Function {
	t.Helper()
	f := g.FunctionAt(p.addr[name])
	if f == nil {
		t.Fatalf("there is no function at %s (%#x)", name, p.addr[name])
	}
	return f
}

func addresses(blocks []*Block) (addrs []uint64) {
	for _, b := range blocks {
		addrs = append(addrs, b.Addr)
	}
	return addrs
}

// checkShape checks what the types promise of any graph.
func checkShape(t *testing.T, g *Graph) {
	t.Helper()
	for n, f := range g.Functions {
		if f.Index != n || g.FunctionAt(f.Addr) != f || f.Entry.Addr != f.Addr || f.Entry.Function != f {
			t.Fatalf("%s is not indexed by its entry", f.Name())
		}
		if slices.ContainsFunc(f.Callers, func(b *Block) bool { return b.Callee != f }) {
			t.Fatalf("%s has a caller that does not call it", f.Name())
		}
		if len(f.ControlDependence()) != len(f.Blocks) {
			t.Fatalf("%s lacks the dependences of some blocks", f.Name())
		}
	}
	for n, b := range g.Blocks {
		instructions := g.Instructions(b)
		if b.Index != n || b.Function.Blocks[b.Position] != b || g.BlockAt(b.Addr) != b || instructions[b.Count-1] != b.Last {
			t.Fatalf("the block at %#x is not indexed by its place", b.Addr)
		}
		if len(b.Preds) == 0 && b != b.Function.Entry {
			t.Fatalf("nothing leads to the block at %#x", b.Addr)
		}
		for i, next := range b.Succs {
			if next.Function != b.Function || !slices.Contains(next.Preds, b) || slices.Index(b.Succs, next) != i {
				t.Fatalf("the edge from %#x to %#x is foreign, one-way or repeated", b.Addr, next.Addr)
			}
		}
	}
}
