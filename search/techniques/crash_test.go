package techniques

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func loadCrashes(t *testing.T, flags ...string) *guest.Program {
	t.Helper()
	return load(t, testbuild.File(t, "testdata/crashes.c", append(flags, "-w", "-pthread")...), "--sym-stdin", "47")
}

// crashOn runs a program on the real CPU, and returns how it died and the target of dying so.
func crashOn(t *testing.T, p *guest.Program, stdin string) (*world.Result, *target.Target) {
	t.Helper()
	box := sandboxtest.New(t, p.View())
	in := world.Input{Argv: []string{p.Name()}, Env: world.DefaultEnv(), Stdin: []byte(stdin), Streams: world.DefaultStreams()}
	result, err := box.Run(t.Context(), in, sandbox.Options{Frames: true})
	signal, died := world.SignalNumber(result.Outcome.Signal)
	if err != nil || !died {
		t.Fatalf("on %q: %v, %v", stdin, result.Outcome, err)
	}
	crash, err := target.FromCrash(p, "the crash", signal, result.Frames)
	if err != nil {
		t.Fatal(err)
	}
	return &result, crash
}

func TestEachCrashIsFoundAndToldFromTheOthers(t *testing.T) {
	bugs := []struct{ name, stdin, want string }{
		{"null read", "nl", "nl"},
		{"null read from another caller", "nr", "nr"},
		{"division", "d\xc8\x64", "d"},
		{"wild index", "w\xff\xff\xff", "w"},
		{"assertion", "a\xff\x4e", "a"},
		{"in libc", "mm", "mm"},
		{"through a pointer", "pr\x01", "pr"},
		{"null pointer called", "p.\x02", "p"},
		{"thread", "tr", "tr"},
		{"handler", "hr", "hr"},
		{"callback", "ql", "ql"},
		{"exit handler", "er", "er"},
		{"stack overflow", "oD", "oD"},
		{"another overflow", "oA", "oA"},
		{"recursion", "r([.(!", `r\(\[.\(!`},
		{"heap abort", "x" + strings.Repeat("x", 40), "x{26}"},
		{"smashed stack", "s" + strings.Repeat("s", 44), "s{10}"},
	}
	// In a static program these pass through code that is not told from its own by its file.
	static := []string{"assertion", "in libc", "handler", "heap abort", "smashed stack"}
	for _, flags := range []string{"-O0 -fstack-protector-strong", "-O2 -static -s -fno-stack-protector"} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			p := loadCrashes(t, strings.Fields(flags)...)
			var deaths []*world.Result
			for _, bug := range bugs {
				death, crash := crashOn(t, p, bug.stdin)
				if i := slices.IndexFunc(deaths, crash.MetBy); i >= 0 || !crash.MetBy(death) {
					t.Errorf("%s: taken for bug %d; met by itself: %v", bug.name, i, crash.MetBy(death))
				}
				if deaths = append(deaths, death); crash.HeapAbort != (bug.name == "heap abort") {
					t.Errorf("%s: HeapAbort is %v", bug.name, crash.HeapAbort)
				}
				if strings.Contains(flags, "-static") && !slices.Contains(static, bug.name) {
					continue
				}
				r := run(t, p, engine.Options{Crash: crash, Jobs: 1, Seed: 1, Work: 300_000_000, Native: engine.NativeOn})
				if len(r.Found) == 0 {
					t.Errorf("%s: %+v", bug.name, r.Summary)
					continue
				}
				c := r.Found[0].Case
				if !regexp.MustCompile("(?s)^"+bug.want).Match(c.Input.Stdin) || !r.Found[0].Confirmed() || !crash.MetBy(&c.Result) {
					t.Errorf("%s: found %q, %s %v", bug.name, c.Input.Stdin, c.Native, c.Differences)
				}
			}
		})
	}
}

func TestAcceptIsGivenLeadsUntilItSaysStop(t *testing.T) {
	p := loadCrashes(t, "-O1", "-fno-stack-protector")
	_, crash := crashOn(t, p, strings.Repeat("x", 41))
	var strays []int
	accept := func(in world.Input, result *world.Result) bool {
		if len(result.Errors) == 0 {
			t.Errorf("%q makes no memory error", in.Stdin)
		} else if result.Errors[0].Kind == "heap-overflow" {
			strays = append(strays, len(in.Stdin)-len(strings.TrimLeft(string(in.Stdin), "x"))-25)
		}
		return len(strays) > 0 && strays[len(strays)-1] >= 12
	}
	r := run(t, p, engine.Options{Crash: crash, Accept: accept, Jobs: 1, Work: 300_000_000})
	if len(strays) < 2 || strays[len(strays)-1] < 12 || r.Dir != "" || r.Summary.Cases != 0 {
		t.Errorf("strays %v, in %q: %+v", strays, r.Dir, r.Summary)
	}
}

func TestAStackThatNoInputHasIsUnreachable(t *testing.T) {
	p := loadCrashes(t, "-O1")
	_, crash := crashOn(t, p, "nr")
	for template, want := range map[string]string{"nl?": engine.Unreachable, "p??": engine.Unreachable, "n?": engine.Reached} {
		narrowed := load(t, p.Name(), "--sym-stdin", template)
		if got := run(t, narrowed, engine.Options{Crash: crash, Jobs: 2}).Summary; got.Verdict != want {
			t.Errorf("%s: %+v, want %s", template, got, want)
		}
	}
}

func TestWithNoSignalAStackIsAPlaceToBe(t *testing.T) {
	p := loadCrashes(t, "-O0", "-fno-stack-protector")
	death, _ := crashOn(t, p, "r[.((!")
	for _, frames := range [][]world.Frame{death.Frames, death.Frames[1:]} {
		place, err := target.FromCrash(p, "there", 0, frames)
		if err != nil {
			t.Fatal(err)
		}
		r := run(t, p, engine.Options{Crash: place, Jobs: 1, Work: 100_000_000, Native: engine.NativeOn})
		if len(r.Found) == 0 || !regexp.MustCompile(`(?s)^r\[.\(\(!`).Match(r.Found[0].Case.Input.Stdin) || !r.Found[0].Confirmed() {
			t.Errorf("%+v", r.Summary)
		}
	}
}

// Every command gets to the faulting function, and only one of 4^12 chains of them has the stack.
const maze = `
#include <unistd.h>
unsigned char in[16]; volatile int sink;
void step(int i);
void a(int i) { step(i + 1); sink = 1; }
void b(int i) { step(i + 1); sink = 2; }
void c(int i) { step(i + 1); sink = 3; }
void d(int i) { step(i + 1); sink = 4; }
void (*volatile last)(int) = d;
void step(int i) {
	if (in[i] == '!' || i == 15) *(volatile int *)0 = 0;
	else if (in[i] == 'a') a(i);
	else if (in[i] == 'b') b(i);
	else if (in[i] == 'c') c(i);
	else if (in[i] == 'd') last(i);
	sink = 0;
}
int main(void) { read(0, in, sizeof in); step(0); }`

func TestFramesAreWaypoints(t *testing.T) {
	const way = "dbcadcbbadca!"
	p := load(t, testbuild.C(t, maze, "-O0", "-w"), "--sym-stdin", "16")
	_, crash := crashOn(t, p, way)
	for strategy, reaches := range map[string]bool{"sdse": true, "auto": true, "random-path": false} {
		r := run(t, p, engine.Options{Crash: crash, Strategy: strategy, Jobs: 1, Work: 10_000_000})
		if (len(r.Found) > 0) != reaches || reaches && !strings.HasPrefix(string(r.Found[0].Case.Input.Stdin), way) {
			t.Errorf("%s: %+v", strategy, r.Summary)
		}
	}
}

const countdown = `
#include <unistd.h>
volatile int sink;
void count(unsigned n) { if (n) count(n - 1); sink = n; }
int main(void) {
	unsigned char in[4];
	read(0, in, sizeof in);
	if (in[0] == 'R') count(in[1] << 16 | in[2] << 8 | in[3]);
}`

func TestAnOverflowIsFoundThoughEachLevelForks(t *testing.T) {
	p := load(t, testbuild.C(t, countdown, "-O0", "-w"), "--sym-stdin", "4")
	_, crash := crashOn(t, p, "R\xff\xff\xff")
	r := run(t, p, engine.Options{Crash: crash, Jobs: 1, Work: 400_000_000, Native: engine.NativeOn})
	if len(r.Found) == 0 || !r.Found[0].Confirmed() {
		t.Errorf("%+v", r.Summary)
	}
}

const sharedHelper = `
#include <stdlib.h>
#include <unistd.h>
unsigned char in[2];
void put(char *block, int i) { block[i] = 1; }
int main(void) {
	read(0, in, sizeof in);
	put(malloc(40), in[0] & 63);
	put(in[1] == 'z' ? NULL : malloc(40), in[1] & 63);
}`

func TestAMemoryErrorMustHaveTheStack(t *testing.T) {
	p := load(t, testbuild.C(t, sharedHelper, "-O0", "-w"), "--sym-stdin", "2")
	_, crash := crashOn(t, p, "\x00z")
	crash.Stack.MemoryError = true
	r := run(t, p, engine.Options{Crash: target.FromStack(p, "the error", 0, *crash.Stack), Jobs: 2, Native: engine.NativeOn})
	if len(r.Found) == 0 || r.Found[0].Case.Input.Stdin[1]&63 < 40 || len(r.Found[0].Case.Result.Errors) == 0 {
		t.Errorf("%+v", r.Summary)
	}
}
