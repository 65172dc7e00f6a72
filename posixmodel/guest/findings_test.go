package guest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// examiner returns a function that lists the findings of a run with one argument, as "kind: description at file".
func examiner(t *testing.T, path string) func(argument string, limit uint64, change ...func(*world.Input)) string {
	t.Helper()
	p, err := Load(Config{Program: path})
	if err != nil {
		t.Fatal(err)
	}
	return func(argument string, limit uint64, changes ...func(*world.Input)) string {
		in := p.Shape().First()
		in.Argv = append(in.Argv, argument)
		for _, change := range changes {
			change(&in)
		}
		result, _ := p.Examine(t.Context(), in, limit, memcheck.MostTracked, nil)
		var lines []string
		for _, f := range result.Findings {
			lines = append(lines, f.Kind+": "+f.Description+" at "+filepath.Base(f.Stack[0].File))
		}
		return strings.Join(lines, "\n")
	}
}

func TestOnlyALoopThatNeverEndsIsAHang(t *testing.T) {
	for _, flags := range [][]string{{"-O0"}, {"-O2", "-static", "-s"}} {
		examine := examiner(t, testbuild.File(t, "testdata/loops.c", flags...))
		for loop, hangs := range map[string]bool{
			"empty": true, "counter": true, "end-of-file": true, "narrow": true, "even": true, "ring": true, "rare-branch": true,
			"child": true, "thread": true,
			"long": false, "wraps": false, "nested": false, "sleeps": false, "prints": false, "waits": false, "flag": false,
			"clock": false, "alarm": false,
		} {
			if got := examine(loop, 2_000_000); strings.HasPrefix(got, "hang") != hangs {
				t.Errorf("%v, %s: the findings are %q", flags, loop, got)
			}
		}
	}
}

func TestALoopThatMakesFilesHangsUnlessSomethingCounts(t *testing.T) {
	examine := examiner(t, testbuild.File(t, "testdata/loops.c", "-O1"))
	for loop, hangs := range map[string]bool{"files": true, "files-nested": false, "files-counted": false, "files-timed": false} {
		if got := examine(loop, 18_000_000); strings.HasPrefix(got, "hang") != hangs {
			t.Errorf("%s: the findings are %q", loop, got)
		}
	}
}

// GNU patch 2.7.6 runs ed on this script again and again.
func TestTheHangOfPatch(t *testing.T) {
	testbuild.Need(t, "ed")
	patch := testbuild.Need(t, "patch")
	if version, _ := exec.Command(patch, "--version").Output(); !strings.Contains(string(version), " 2.7.6") {
		t.Skip("patch 2.7.6 is not installed")
	}
	got := examiner(t, patch)("A", 100_000_000, func(in *world.Input) {
		in.Files = []world.File{{Path: "A", Mode: syscall.S_IFREG | 0o644, Data: []byte("]B9  BBB")}}
		in.Stdin = []byte("ad\\\na 11d1d \n11d,\n-\\]\nd\n\n]]\n\nB  \n  \n.\n BB ]B 99B")
	})
	if !strings.HasPrefix(got, "hang: the loop never ends at") {
		t.Errorf("the findings are %q", got)
	}
}

func TestTheFindingsOfAStrippedGoProgram(t *testing.T) {
	path := filepath.Join(t.TempDir(), "panics")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "testdata/panics.go")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	examine := examiner(t, path)
	for way, want := range map[string]string{
		"index":     "panic: runtime error: index out of range [5] with length 4 at panics.go",
		"nil":       "panic: runtime error: invalid memory address or nil pointer dereference at panics.go",
		"goroutine": "panic: on purpose at panics.go",
		"deadlock":  "panic: fatal error: all goroutines are asleep - deadlock! at panic.go",
		"spin":      "hang: the loop never ends at panics.go",
		"recovered": "",
	} {
		if got := examine(way, 20_000_000); got != want {
			t.Errorf("%s: the findings are %q, not %q", way, got, want)
		}
	}
}
