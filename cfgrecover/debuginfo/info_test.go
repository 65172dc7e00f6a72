package debuginfo

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

const source = `volatile int sink;
static inline __attribute__((always_inline)) void bump(int x) {
	sink += x;
}
static __attribute__((noinline)) int scale(int x, int by) {
	return sink * x * by;
}


void unused(void) { sink = 0; }
int main(int argc, char **argv) {
	bump(argc);
	if (sink == 3)
		bump(scale(argc, 7));
	return 0;
}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func run(t *testing.T, tool string, args ...string) string {
	t.Helper()
	out, err := exec.Command(testbuild.Need(t, tool), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", tool, args, err, out)
	}
	return string(out)
}

func open(path string, roots ...string) *Info { return Open(must(elffile.Open(path)), roots...) }

func TestLinesAgainstAddr2line(t *testing.T) {
	for _, flags := range []string{"-O0 -g", "-O2 -g", "-O2 -gdwarf-4 -no-pie", "-O1 -g -gz"} {
		path := testbuild.C(t, source, strings.Fields(flags)...)
		info := open(path)
		args, want := []string{"-e", path}, []string{}
		for row := range info.Lines() {
			file, line, _ := info.LineAt(row.End - 1)
			args, want = append(args, fmt.Sprintf("%#x", row.End-1)), append(want, fmt.Sprintf("%s:%d", file, line))
		}
		var got []string
		for line := range strings.Lines(run(t, "addr2line", args...)) {
			place, _, _ := strings.Cut(strings.TrimSpace(line), " (discriminator")
			got = append(got, place)
		}
		if len(got) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: addr2line says %q, not %q", flags, got, want)
		}
	}
}

func TestInlinedCopiesAndClones(t *testing.T) {
	for _, level := range []string{"-O0", "-O2"} {
		info := open(testbuild.C(t, source, "-g", level))
		addrs, err := info.Addresses("program.c", 3)
		if err != nil || len(addrs) < 2 || len(info.Functions("bump")) != 2 {
			t.Errorf("%s: line 3 is at %#x (%v), and bump at %#x", level, addrs, err, info.Functions("bump"))
		}
		for _, addr := range addrs {
			if place := info.Describe(addr); !strings.HasPrefix(place, "main") {
				t.Errorf("%s: line 3 is in %q", level, place)
			}
		}
		if addrs := info.Functions("scale"); len(addrs) != 1 || !strings.HasPrefix(info.Describe(addrs[0]), "scale") {
			t.Errorf("%s: scale is at %#x", level, addrs)
		}
		if names := info.FunctionNames(); !slices.Contains(names, "scale") || !slices.Contains(names, "bump") {
			t.Errorf("%s: the names are %q", level, names)
		}
	}
}

func TestAddressErrors(t *testing.T) {
	info := open(testbuild.C(t, source, "-g", "-ffunction-sections", "-Wl,--gc-sections"))
	for _, c := range []struct {
		info       *Info
		file, want string
		line       int
	}{
		{info, "program.c", "the nearest line that has is 7", 8},
		{info, "./program.c", "the nearest line that has is 11", 10}, // the linker has discarded it
		{info, "gram.c", `no code from a source file "gram.c"`, 3},
		{info, "elsewhere/program.c", "it has code from", 3},
		{info, "src/progam.c", `did you mean "program.c"?`, 3},
		{open(testbuild.C(t, source)), "program.c", "build it with -g", 3},
	} {
		if addrs, err := c.info.Addresses(c.file, c.line); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s:%d: got %#x, %v; want %q", c.file, c.line, addrs, err, c.want)
		}
	}
}

func TestSeparateDebugFile(t *testing.T) {
	path, root := testbuild.C(t, source, "-g", "-Wl,--build-id"), t.TempDir()
	whole := must(elffile.Open(path))
	main, id := whole.Lookup("main")[0].Addr, hex.EncodeToString(whole.BuildID)
	check := func(how string, info *Info, want bool) {
		t.Helper()
		_, line, _ := info.LineAt(main)
		if found := line == 11 && info.Describe(main+4) == "main+0x4" && slices.Equal(info.Functions("main"), []uint64{main}); found != want {
			t.Errorf("%s: main is at line %d, and is described as %q", how, line, info.Describe(main))
		}
	}
	debug := path + ".debug"
	run(t, "objcopy", "--only-keep-debug", "--compress-debug-sections", path, debug)
	run(t, "objcopy", "--strip-all", "--add-gnu-debuglink="+debug, path)
	check("by debuglink", open(path), true)

	byID := filepath.Join(root, ".build-id", id[:2], id[2:]+".debug")
	run(t, "install", "-D", debug, byID)
	run(t, "objcopy", "--only-keep-debug", testbuild.C(t, source+"int more;", "-g"), debug)
	check("with the file of another build", open(path), false)
	check("by build id", open(path, root), true)
}

func TestCxxNames(t *testing.T) {
	path := filepath.Join(t.TempDir(), "program")
	run(t, "g++", "-o", path, "testdata/names.cc")
	info := open(path)
	for name, want := range map[string]int{
		"ns::Parser::feed": 2, "Parser::feed": 2, "feed": 2, "eed": 0, "ns::Parser::feed(int)": 1, "_ZN2ns6Parser4feedEi": 1,
		"ns::Parser::feed(char const*)": 1, "twice": 2, "twice<long>": 1, "ns::label": 1, "": 0,
	} {
		if addrs := info.Functions(name); len(addrs) != want {
			t.Errorf("%q is at %#x, want %d places", name, addrs, want)
		}
	}
}

func TestRustAndGoNames(t *testing.T) {
	info := open(testbuild.C(t, `
		void legacy(void) __asm__("_ZN4demo5parse17h0123456789abcdefE"); void legacy(void) {}
		void current(void) __asm__("_RNvCs1234_4demo4scan"); void current(void) {}
		void method(void) __asm__("\"example.com/demo.(*Parser).Feed\""); void method(void) {}
		void cold(void) __asm__("main.cold.1"); void cold(void) {}
		int main(void) {}`))
	for _, name := range []string{"demo::parse", "demo::scan", "example.com/demo.(*Parser).Feed", "demo.(*Parser).Feed", "main"} {
		if addrs := info.Functions(name); len(addrs) != 1 {
			t.Errorf("%q is at %#x", name, addrs)
		}
	}
}

func TestDamagedData(t *testing.T) {
	original := must(elffile.Open(testbuild.C(t, source, "-g", "-O2")))
	random := rand.New(rand.NewPCG(7, 8))
	for range 600 {
		section := original.ELF().Section([]string{".debug_info", ".debug_line", ".debug_abbrev"}[random.IntN(3)])
		data := slices.Clone(original.Data)
		for range 1 + random.IntN(4) {
			data[section.Offset+random.Uint64N(section.Size)] = byte(random.Uint32())
		}
		info := Open(must(elffile.Parse(os.DevNull, data)))
		if addrs, err := info.Addresses("program.c", 3); (err == nil) != (len(addrs) > 0) || len(info.Functions("main")) == 0 {
			t.Fatalf("line 3 is at %#x (%v), and main at %#x", addrs, err, info.Functions("main"))
		}
	}
}
