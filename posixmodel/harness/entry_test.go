package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

const function = "LLVMFuzzerTestOneInput"

func build(t testing.TB, compiler, flags string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "target")
	args := append([]string{"-o", path, "testdata/target.c"}, strings.Fields(flags)...)
	if out, err := exec.Command(testbuild.Need(t, compiler), args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
}

// native returns a function that runs the copy of a program on the real CPU.
func native(t *testing.T, program, function string) func(stdin string, kind world.StreamKind) world.Result {
	t.Helper()
	driven, err := Make(program, function)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(driven.Remove)
	box := sandboxtest.Of(t, program, world.ViewOptions{Image: driven.Path})
	return func(stdin string, kind world.StreamKind) world.Result {
		in := world.Input{Argv: []string{"target", "word"}, Stdin: []byte(stdin), Streams: [3]world.StreamKind{kind, world.Pipe, world.Pipe}}
		result, err := box.Run(t.Context(), in, sandbox.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
}

func TestEveryKindOfFileCallsItsTargetOnTheRealCPU(t *testing.T) {
	for name, c := range map[string]struct{ compiler, flags string }{
		"library":             {"gcc", "-shared -fPIC"},
		"stripped library":    {"gcc", "-shared -fPIC -s -Wl,-soname,libtarget.so.1,--hash-style=sysv,-z,now"},
		"library with main":   {"gcc", "-shared -fPIC -DMAIN"},
		"library without C":   {"gcc", "-shared -fPIC -nostdlib"},
		"program":             {"gcc", "-O2 -DMAIN"},
		"fixed addresses":     {"gcc", "-no-pie -DMAIN"},
		"stripped, exporting": {"gcc", "-s -rdynamic -DMAIN"},
		"static":              {"gcc", "-static -DMAIN"},
		"static and movable":  {"gcc", "-static-pie -DMAIN"},
		"musl library":        {"musl-gcc", "-shared -fPIC"},
		"musl program":        {"musl-gcc", "-DMAIN"},
		"libFuzzer":           {"clang", "-fsanitize=fuzzer"},
	} {
		t.Run(name, func(t *testing.T) {
			run := native(t, build(t, c.compiler, c.flags), function)
			for _, kind := range []world.StreamKind{world.RegularFile, world.Pipe} {
				for _, text := range []string{"", "x", strings.Repeat("long", 5000)} {
					want := fmt.Sprintf("constructed 1, last argument word\nready 42, %d bytes: %s\n", len(text), text)
					if got := run(text, kind); string(got.Stdout) != want || got.Outcome.String() != "exit status 0" {
						t.Errorf("%d bytes in a %s: %v, %.90q, %q", len(text), kind, got.Outcome, got.Stdout, got.Stderr)
					}
				}
			}
			if got := run("crash", world.RegularFile); got.Outcome.Signal != "SIGSEGV" {
				t.Errorf("the crash ends with %v", got.Outcome)
			}
		})
	}
}

func open(t testing.TB, path string) *elffile.File {
	t.Helper()
	file, err := elffile.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestAnAddressNamesATargetWithoutSymbols(t *testing.T) {
	addr := defined(open(t, build(t, "gcc", "-DMAIN")), function)
	got := native(t, build(t, "gcc", "-DMAIN -s"), fmt.Sprintf("%#x", addr))("abc", world.RegularFile)
	if want := "ready 40, 3 bytes: abc\n"; string(got.Stdout) != want {
		t.Errorf("got %q, want %q", got.Stdout, want)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	program := build(t, "gcc", "-DMAIN")
	const target = "int " + function + "(char *data, long size) { return data[0]; }\n"
	for _, c := range []struct{ program, function, want string }{
		{program, "missing", "defines no such function"},
		{program, "constructed", "defines no such function"},
		{program, "0xfffffff", "has no code there"},
		{program, fmt.Sprintf("%#x", defined(open(t, program), function)+1), "the middle of " + function},
		{program, "main", "starts there already"},
		{"testdata/target.c", function, "ELF"},
		{testbuild.C(t, target, "-shared", "-fPIC", "-fsanitize=address", "-nostdlib"), function, "AddressSanitizer"},
		{testbuild.C(t, target, "-shared", "-fPIC", "-fsanitize-coverage=trace-pc"), function, "coverage callbacks"},
		{testbuild.C(t, target+"void _start(void) { for (;;); }", "-static", "-nostdlib"), function, "does not start through"},
		{testbuild.C(t, target+"int main(void) { return 0; }", "-static", "-nostdlib", "-Wl,-e,main", "-O0"), function, "no symbol for malloc"},
		{testbuild.C(t, target+`asm(".globl main; main: ret; next: ret; .skip 8");`), function, "too short"},
	} {
		driven, err := Make(c.program, c.function)
		driven.Remove()
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestACopyRepeatsIsAsPrivateAsItsOriginalAndLeavesNothing(t *testing.T) {
	library, temp := build(t, "gcc", "-shared -fPIC"), t.TempDir()
	t.Setenv("TMPDIR", temp)
	want, _ := rewrite(open(t, library), function)
	for original, mode := range map[os.FileMode]os.FileMode{0o600: 0o700, 0o644: 0o705} {
		if err := os.Chmod(library, original); err != nil {
			t.Fatal(err)
		}
		driven, err := Make(library, function)
		if err != nil {
			t.Fatal(err)
		}
		if info, _ := os.Stat(driven.Path); info.Mode() != mode || !slices.Equal(open(t, driven.Path).Data, want) {
			t.Errorf("the copy of a file of mode %v has mode %v, or other contents", original, info.Mode())
		}
		driven.Remove()
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

// FuzzRewrite changes one byte of a library.
func FuzzRewrite(f *testing.F) {
	sound := open(f, build(f, "gcc", "-shared -fPIC"))
	dynamic, _ := sound.FileOffset(sound.DynamicAddr)
	for at := range uint16(64) {
		f.Add(at, byte(0xff))
		f.Add(uint16(dynamic)+8*at+1, byte(0xff))
	}
	f.Fuzz(func(t *testing.T, at uint16, value byte) {
		data := slices.Clone(sound.Data)
		data[int(at)%len(data)] = value
		file, err := elffile.Parse("damaged", data)
		if err != nil {
			return
		}
		if data, err = rewrite(file, function); err != nil {
			return
		}
		if _, err := elffile.Parse("copy", data); err != nil {
			t.Error(err)
		}
	})
}
