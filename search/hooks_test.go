package search_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/hooks/script"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func loadHooked(t *testing.T, config posixmodel.Config) *posixmodel.Program {
	t.Helper()
	if config.Program == "" {
		config.Program = testbuild.File(t, "testdata/hooked.c", "-O0", "-g", "-w")
	}
	program, err := posixmodel.Load(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(program.Close)
	return program
}

func fiveBytes() posixmodel.Config { return posixmodel.Config{Args: []string{"--sym-stdin", "5"}} }

func runHooked(t *testing.T, program *posixmodel.Program, options search.Options) *search.Result {
	t.Helper()
	options.Out, options.Jobs = filepath.Join(t.TempDir(), "out"), max(options.Jobs, 1)
	result, err := search.Run(t.Context(), program, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// The sum decides nothing in the program, so a search that overlooked the hook would drop the one path that matters.
func TestNoTechniqueLosesAnAssertion(t *testing.T) {
	program := loadHooked(t, fiveBytes())
	for name, options := range map[string]search.Options{
		"plain": {Prune: "off"}, "default": {}, "pruned": {Prune: "on", Merge: "off"}, "merged": {Merge: "on"},
		"chopped": {Skip: []string{"weigh"}}, "parallel": {Jobs: 2},
	} {
		for sum, verdict := range map[int64]string{15: "reached", 16: "unreachable"} {
			if name == "chopped" && verdict == "unreachable" {
				verdict = "unknown"
			}
			options.Targets = []string{"crash"}
			options.Hooks = []search.Hook{search.OnReturn("done", func(p *search.Path) error {
				p.Assert(!p.Arg(0).Signed(32).Equal(p.Int(sum)), "heavy")
				return nil
			})}
			result := runHooked(t, program, options)
			if result.Verdict != verdict || verdict == "reached" && string(result.Found[0].Stdin) != "xxxxx" {
				t.Errorf("%s, sum %d: %s, with %+v", name, sum, result.Verdict, result.Found)
			}
		}
	}
}

func TestMergingPassesOverNoReturn(t *testing.T) {
	allLight := search.OnReturn("weigh", func(p *search.Path) error {
		p.SetReg("eax", p.Int(0))
		return nil
	})
	zero := search.OnEntry("done", func(p *search.Path) error {
		p.Assert(!p.Reg("edi").IsTrue(), "some weight is left")
		return nil
	})
	result := runHooked(t, loadHooked(t, fiveBytes()), search.Options{Targets: []string{"crash"}, Merge: "on", Hooks: []search.Hook{allLight, zero}})
	if result.Verdict != "unreachable" {
		t.Errorf("%s, with %+v", result.Verdict, result.Findings)
	}
}

func TestWhatAScriptSees(t *testing.T) {
	const text = `
on_return("depth", lambda p: p.show("depth", [p.arg(0).signed(32), p.reg("eax")]))
on_return("escape", lambda p: p.show("escape", "has returned"))
on_return("eighth", lambda p: p.show("eighth", p.arg(7).signed(32)))
on_return("strlen", lambda p: p.show("strlen", p.reg("rax") == len(p.read_string(p.arg(0)))))
def fill(p):
    p.read(p.arg(0), 8)  # beyond the block, which is no error of the program
    p.write(p.arg(0), [7, 0, 0, 0])
    seven = p.read_int(p.arg(0), 4)
    print(-seven // 2, -seven % 2, 1 << seven > 127, (-seven).below(1), p.read(p.arg(0), 2) == b"\x07\x00", [seven] == [7], seven not in (7,))
on_entry("fill", fill)
`
	result := runHooked(t, loadHooked(t, fiveBytes()), search.Options{Targets: []string{"exit:17"}, Script: writeFile(t, "s.star", text)})
	want := "[{ -3 -1 True False True True False} {depth [0, 0]} {depth [1, 1]} {depth [2, 2]} {eighth 8} {strlen True}]"
	if len(result.Found) != 1 || len(result.Findings) > 0 {
		t.Fatalf("%+v", result)
	}
	if c := result.Found[0]; fmt.Sprint(c.Shown) != want || !c.Changed || c.Confirmed {
		t.Errorf("got %+v, want %s", c, want)
	}
}

func TestAHooksErrorEndsTheSearch(t *testing.T) {
	broken := errors.New("broken")
	hook := search.At("done", func(*search.Path) error { return broken })
	result, err := search.Run(t.Context(), loadHooked(t, fiveBytes()), search.Options{Hooks: []search.Hook{hook}, Jobs: 1, Out: filepath.Join(t.TempDir(), "out")})
	if !errors.Is(err, broken) || !strings.Contains(err.Error(), `at("done")`) || result.Verdict != "unknown" {
		t.Errorf("%v, with the verdict %s", err, result.Verdict)
	}
}

func runEngine(t *testing.T, program *posixmodel.Program, options engine.Options) *engine.Result {
	t.Helper()
	options.Jobs, options.Native = 1, engine.NativeOff
	s, err := engine.New((*guest.Program)(program), options, []engine.Maker{engine.Forward})
	if err != nil {
		t.Fatal(err)
	}
	result, err := s.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestStatesThatHooksMadeAreResumed(t *testing.T) {
	const text = `
def weighed(p):
    p.assume(p.reg("eax") != 2)
    if p.symbolic("coin", 1)[0] & 1:
        p.set_reg("eax", 0)
on_return("weigh", weighed, symbolic=5)
`
	program := loadHooked(t, fiveBytes())
	options := engine.Options{Targets: []string{"unused"}, Script: script.Source{Name: "s.star", Text: text}, Out: filepath.Join(t.TempDir(), "out"), Work: 1_000_000}
	result, runs := runEngine(t, program, options), 1
	for options.Resume = true; result.Waiting > 0 && runs < 50; runs++ {
		options.Work *= 2
		result = runEngine(t, program, options)
	}
	// Each of five bytes has two weights that are allowed, and a coin.
	if endings := result.Summary.Endings; runs == 1 || result.Summary.Verdict != engine.Unreachable || endings["exit status 10"] != 4*4*4*4*4 {
		t.Errorf("after %d runs: %s, with %v and %v", runs, result.Summary.Verdict, endings, result.Summary.Gaps)
	}
}

func TestTheOptionsOfTheCommandLine(t *testing.T) {
	program := loadHooked(t, fiveBytes())
	if result := runHooked(t, program, search.Options{Targets: []string{"fill"}, Avoid: []string{"done"}}); result.Verdict != "unreachable" {
		t.Errorf("Avoid: %s", result.Verdict)
	}
	if result := runHooked(t, program, search.Options{Targets: []string{"exit:48"}, Stubs: []string{"depth=40"}}); len(result.Found) != 1 || !result.Found[0].Changed {
		t.Errorf("Stubs: %+v", result)
	}
	start := filepath.Dir(writeFile(t, "seed", "hello"))
	if result := runHooked(t, program, search.Options{Targets: []string{"fill"}, In: []string{start}}); len(result.Found) != 1 || string(result.Found[0].Stdin) != "hello" {
		t.Errorf("In: %+v", result)
	}

	file := writeFile(t, "note", "mounted")
	cat := loadHooked(t, posixmodel.Config{Program: "cat", Args: []string{file}, Mounts: []string{filepath.Dir(file)}})
	if result := runHooked(t, cat, search.Options{Targets: []string{"stdout:mounted"}}); result.Verdict != "reached" {
		t.Errorf("Mounts: %s", result.Verdict)
	}

	source := writeFile(t, "target.c", "int fuzz(const char *data, long size) { if (size > 1 && data[1] == '!') __builtin_trap(); return 0; }")
	target := loadHooked(t, posixmodel.Config{Program: testbuild.File(t, source, "-shared", "-fPIC"), Entry: "fuzz", Args: []string{"--sym-stdin", "2"}})
	if result := runHooked(t, target, search.Options{Targets: []string{"crash"}}); len(result.Found) != 1 || !slices.Contains(result.Found[0].Stdin, '!') {
		t.Errorf("Entry: %+v", result)
	}
}

func TestAHookThatIsNotHitCostsNoWork(t *testing.T) {
	work := func(text string) uint64 {
		options := engine.Options{Targets: []string{"unused"}, Out: filepath.Join(t.TempDir(), "out")}
		if text != "" {
			options.Script = script.Source{Name: "s.star", Text: text}
		}
		return runEngine(t, loadHooked(t, posixmodel.Config{Args: []string{"--sym-stdin", "2"}}), options).Summary.Work
	}
	if without, with := work(""), work(`on_return("unused", lambda p: p.jump(0)); on_syscall("ptrace", lambda p: p.skip(0))`); with != without {
		t.Errorf("%d with the hooks, and %d without", with, without)
	}
}

func TestOnlyARealPathEndsTheSearchWithAnError(t *testing.T) {
	const text = `on_entry("inner", lambda p: fail("no byte") if p.reg("edi") > 255 else None)`
	source := writeFile(t, "far.c", `#include <unistd.h>
void goal(void) {}
void inner(int n) { if (n == 7) goal(); }
int main(void) { unsigned char in[7]; int sum = 0; read(0, in, 7); for (int i = 0; i < 7; i++) if (in[i] > 9) sum++; if (sum == 8) inner(in[0]); }`)
	program := loadHooked(t, posixmodel.Config{Program: testbuild.File(t, source, "-w"), Args: []string{"--sym-stdin", "7"}})
	options := search.Options{Targets: []string{"goal"}, Strategy: "mix-ccbse(dfs)", Prune: "off", Script: writeFile(t, "s.star", text)}
	if result := runHooked(t, program, options); result.Verdict != "unreachable" {
		t.Errorf("the verdict is %s", result.Verdict)
	}
}

func TestAReturnSeesTheArgumentsThatItsEntryHasSet(t *testing.T) {
	const text = `
on_entry("done", lambda p: p.set_arg(0, 99))
on_return("done", lambda p: p.show("sum", p.arg(0)))
`
	result := runHooked(t, loadHooked(t, fiveBytes()), search.Options{Targets: []string{"fill"}, Script: writeFile(t, "s.star", text)})
	if got := fmt.Sprint(result.Found[0].Shown); got != "[{sum 99 (0x63)}]" {
		t.Errorf("got %s", got)
	}
}

// The summary of sscanf would pass over the functions that the real one calls.
func TestAHookInLibcNeedsNoGraphAndIsNotPassedOver(t *testing.T) {
	const text = `
on_entry("getpwnam", lambda p: p.skip(0))
on_entry("__strtol_internal", lambda p: p.assert(p.read(p.arg(0), 1) != "7", "seven"))
`
	source := writeFile(t, "scan.c", `#include <stdio.h>
#include <unistd.h>
int main(void) { char in[2] = ""; int n; read(0, in, 1); sscanf(in, "%d", &n); }`)
	program := loadHooked(t, posixmodel.Config{Program: testbuild.File(t, source, "-w"), Args: []string{"--sym-stdin", "1"}})
	result := runEngine(t, program, engine.Options{Targets: []string{"crash"}, Script: script.Source{Name: "s.star", Text: text}, Out: t.TempDir()})
	if len(result.Found) != 1 || string(result.Found[0].Case.Input.Stdin) != "7" {
		t.Errorf("%s, with %+v", result.Summary.Verdict, result.Found)
	}
	for _, m := range (*guest.Program)(program).Modules() {
		if m.IsRuntime && m.HasGraph() {
			t.Errorf("the graph of %s was recovered", m.Name)
		}
	}
}
