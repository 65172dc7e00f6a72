package cfg

import (
	"bytes"
	"debug/elf"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestStrippedBuilds(t *testing.T) {
	for _, line := range []string{
		"gcc -O0", "gcc -O1", "gcc -O2", "gcc -O3 -fno-plt", "gcc -Os", "gcc -O2 -fcf-protection -Wl,-z,ibtplt",
		"gcc -O0 -fno-pie -no-pie", "gcc -O2 -fno-pie -no-pie",
		"clang -O0", "clang -O2", "clang -O0 -fno-pie -no-pie", "clang -O3 -fno-pie -no-pie",
	} {
		t.Run(line, func(t *testing.T) {
			p := compile(t, "shapes.c", line)
			stripped := p.stripped(t)
			for name, file := range map[string]*elffile.File{
				"symbols": must(elffile.Open(p.path)), "stripped": stripped, "no sections": withoutSectionHeaders(stripped),
				"no eh_frame": p.stripped(t, ".eh_frame", ".eh_frame_hdr"),
			} {
				t.Run(name, func(t *testing.T) {
					g := Recover(file)
					checkShape(t, g)
					p.checkFunctions(t, g, name != "no eh_frame" || !strings.Contains(line, "-Os") && !strings.Contains(line, "-O1"))
					p.checkTables(t, g)
					p.checkReturns(t, g)
					p.checkPointers(t, g)
				})
			}
		})
	}
}

// checkFunctions compares functions with symbols. Without alignment or unwind
// records, nothing tells a tail call of the next function from a jump.
func (p *program) checkFunctions(t *testing.T, g *Graph, exact bool) {
	t.Helper()
	for _, s := range p.functions {
		parent, _, cold := strings.Cut(s.Name, ".cold")
		if f := g.FunctionAt(s.Value); (f == nil) != cold && exact {
			t.Errorf("%s starts a function: %v", s.Name, f != nil)
		}
		for _, b := range g.Blocks {
			if b.Addr-s.Value < s.Size && b.Function.Addr != p.addr[parent] && exact {
				t.Errorf("the block at %#x of %s is given to %s", b.Addr, s.Name, b.Function.Name())
			}
		}
	}
	for _, f := range g.Functions {
		if f.Import == "" && !slices.ContainsFunc(p.functions, func(s elf.Symbol) bool { return s.Value == f.Addr }) && exact {
			t.Errorf("%s is invented", f.Name())
		}
	}
	if g.Main != p.function(t, g, "main") || g.Main.Name() != "main" {
		t.Errorf("main is %v", g.Main)
	}
}

func (p *program) checkTables(t *testing.T, g *Graph) {
	t.Helper()
	tables := p.tables()
	if len(tables) < 10 {
		t.Fatalf("the assembly has only %d tables", len(tables))
	}
	for _, want := range tables {
		if !slices.ContainsFunc(g.Blocks, func(b *Block) bool { return b.Kind == Switch && slices.Equal(addresses(b.Succs), want) }) {
			t.Errorf("no switch leads to just %#x", want)
		}
	}
	for _, name := range []string{"dense", "offset", "wide", "narrow", "in_memory", "hoisted"} {
		for _, b := range p.function(t, g, name).Blocks {
			if b.Unchecked || b.Unresolved {
				t.Errorf("the check of the switch in %s was not found", name)
			}
		}
	}
	if slices.ContainsFunc(p.function(t, g, "dispatch").Blocks, func(b *Block) bool { return b.Kind == Switch }) {
		t.Error("a table of functions is taken for a switch")
	}
}

func (p *program) checkReturns(t *testing.T, g *Graph) {
	t.Helper()
	for name, want := range map[string]bool{
		"dies": false, "ping": false, "pong": false, "fails": false, "fails_at_line": false, "fails_by_own": false,
		"warns": true, "may_fail": true, "spared": true, "report": true, "jumps": true, "hoisted": true, "threaded": true, "dispatch": true, "main": true,
	} {
		if got := p.function(t, g, name).Returns; got != want {
			t.Errorf("%s: Returns is %v", name, got)
		}
	}
}

func (p *program) checkPointers(t *testing.T, g *Graph) {
	t.Helper()
	var passed []*Function
	for _, b := range g.Main.Blocks {
		passed = append(passed, b.FunctionArgs...)
		if b.Import == "qsort" && len(b.FunctionArgs) != 1 {
			t.Errorf("qsort is passed %d functions", len(b.FunctionArgs))
		}
	}
	if want := []*Function{p.function(t, g, "at_end"), p.function(t, g, "compare")}; !slices.Equal(passed, want) {
		t.Errorf("main passes %d functions, not at_end and compare", len(passed))
	}
	for name, want := range map[string]bool{"at_end": true, "in_table": true, "dense": true, "wide": false} {
		if got := p.function(t, g, name).AddressTaken; got != want {
			t.Errorf("%s: AddressTaken is %v", name, got)
		}
	}
	for text, user := range map[string]string{"the end": "at_end", "ochre": "name_colour", "verbosely": "parse"} {
		refs := g.References(addressOf(g.File, text), uint64(len(text)))
		if len(refs) != 1 || g.BlockAt(refs[0]).Function != p.function(t, g, user) {
			t.Errorf("%q is referred to at %#x, not once in %s", text, refs, user)
		}
	}
}

func addressOf(file *elffile.File, text string) uint64 {
	for _, s := range file.Segments {
		data, _ := file.Bytes(s.Addr, s.FileSize)
		if i := bytes.Index(data, []byte(text)); i >= 0 {
			return s.Addr + uint64(i)
		}
	}
	return 0
}

func TestTailCall(t *testing.T) {
	p := compile(t, "shapes.c", "gcc -O2")
	g := Recover(p.stripped(t))
	callers := p.function(t, g, "only_jumped_to").Callers
	if len(callers) != 1 || callers[0].Kind != TailCall || callers[0].Function != p.function(t, g, "jumps") {
		t.Errorf("its callers are %#x", addresses(callers))
	}
}

// The cold part of unchecked is empty, so its label falls on that of hoisted.
func TestEmptyColdPart(t *testing.T) {
	p := compile(t, "shapes.c", "gcc -O2 -DIN_ONE_PIECE=")
	g := Recover(p.stripped(t))
	p.checkFunctions(t, g, true)
	p.checkTables(t, g)
}

func TestLandingPads(t *testing.T) {
	for _, line := range []string{"g++ -O0", "g++ -O2", "clang++ -O0", "clang++ -O2"} {
		t.Run(line, func(t *testing.T) {
			p := compile(t, "throws.cc", line)
			g := Recover(p.stripped(t))
			checkShape(t, g)
			p.checkFunctions(t, g, true)
			catches, cleans := p.function(t, g, "_ZN2ns7catchesEi"), p.function(t, g, "_ZN2ns6cleansEi")
			if callers := p.function(t, g, "_ZN2ns7handledEv").Callers; len(callers) != 1 || callers[0].Function != catches {
				t.Errorf("the handler is called from %#x", addresses(callers))
			}
			if call := p.function(t, g, "_ZN2ns5riskyEi").Callers[0]; len(call.Succs) != 2 || call.Succs[0].Addr != call.Addr+call.Size || call.Succs[1] != call.LandingPad {
				t.Errorf("the call in the try block leads to %#x", addresses(call.Succs))
			}
			if cleans.Returns || !catches.Returns {
				t.Errorf("cleans returns: %v; catches returns: %v", cleans.Returns, catches.Returns)
			}
			if name := Recover(must(elffile.Open(p.path))).FunctionAt(catches.Addr).Name(); name != "ns::catches(int)" {
				t.Errorf("its name is %q", name)
			}
		})
	}
}

func TestStaticGlibc(t *testing.T) {
	p := compile(t, "shapes.c", "gcc -O2 -static")
	g := Recover(p.stripped(t))
	checkShape(t, g)
	p.checkTables(t, g)
	for name, want := range map[string]bool{"fails": false, "dies": false, "abort": false, "warns": true, "may_fail": true, "main": true} {
		if got := p.function(t, g, name).Returns; got != want {
			t.Errorf("%s: Returns is %v", name, got)
		}
	}
	if g.Main != p.function(t, g, "main") {
		t.Errorf("main is %v", g.Main)
	}
}

func TestMainOfOtherStartCode(t *testing.T) {
	for _, line := range []string{"gcc -static-pie", "musl-gcc", "musl-gcc -static"} {
		t.Run(line, func(t *testing.T) {
			words, p := strings.Fields(line), &program{path: t.TempDir() + "/program"}
			command(t, words[0], append(words[1:], "-o", p.path, "testdata/empty.c")...)
			want := must(elffile.Open(p.path)).Lookup("main")[0].Addr
			if g := Recover(p.stripped(t)); g.Main == nil || g.Main.Addr != want {
				t.Errorf("main is %v, not at %#x", g.Main, want)
			}
		})
	}
}

func TestOverlappingInstructions(t *testing.T) {
	file := must(elffile.Open(testbuild.C(t, `int main(int argc) {
		__asm__("test %0, %0; jz 1f; lock; 1: incl (%%rsp); nop" : : "r"(argc));
	}`)))
	g := Recover(file)
	checkShape(t, g)
	arms := g.Main.Entry.Succs
	if len(arms) != 2 || arms[0].Addr != arms[1].Addr+1 || arms[0].Succs[0] != arms[1].Succs[0] {
		t.Errorf("the blocks are %#x", addresses(g.Main.Blocks))
	}
}

// gcc leaves out the lower check of a switch when every caller keeps to it.
func TestCheckLooserThanTable(t *testing.T) {
	file := must(elffile.Open(testbuild.C(t, `__asm__(".globl main; .type main, @function; main: .cfi_startproc;"
		"cmp $12, %dil; ja 1f; sub $10, %edi; lea 9f(%rip), %rdx; movzbl %dil, %edi;"
		"movslq (%rdx,%rdi,4), %rax; add %rdx, %rax; jmp *%rax;"
		"1: mov $1, %eax; 2: mov $2, %eax; 3: ret; .cfi_endproc;"
		".section .rodata; 9: .long 1b-9b, 2b-9b, 3b-9b; .rept 253; .long 1b+1-9b; .endr; .text");`)))
	g := Recover(file)
	jump := g.Main.Entry.Succs[1]
	if end := jump.Addr + jump.Size; !slices.Equal(addresses(jump.Succs), []uint64{end, end + 5, end + 10}) {
		t.Errorf("the jump before %#x leads to %#x", end, addresses(jump.Succs))
	}
}

func TestDamagedFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for source, line := range map[string]string{"shapes.c": "gcc -O2", "throws.cc": "g++ -O2 -no-pie"} {
		t.Run(source, func(t *testing.T) {
			original := must(elffile.Open(compile(t, source, line).path))
			sections := original.ELF().Sections
			for range damageRounds {
				data := slices.Clone(original.Data)
				part := data
				if s := sections[random.IntN(len(sections))]; s.Type != elf.SHT_NOBITS && s.Size > 0 && random.IntN(4) > 0 {
					part = data[s.Offset:][:s.Size]
				}
				for range 1 << random.IntN(9) {
					part[random.IntN(len(part))] = byte(random.Uint32())
				}
				if file, err := elffile.Parse("damaged", data); err == nil {
					checkShape(t, analyse(t.Context(), file))
				}
			}
		})
	}
}

const damageRounds = 300
