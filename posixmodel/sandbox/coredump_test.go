package sandbox

import (
	"fmt"
	"testing"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestCrashesAreKeptFromACoreSocket(t *testing.T) {
	program := testbuild.File(t, "testdata/dumpable.c", "-pthread")
	newRig(t, New, program) // skips the test where there is no sandbox
	for pattern, dumpable := range map[string]int{"core": 1, "@/run/systemd/coredump.socket": 0, "@@/run/systemd/coredump.socket": 0} {
		r := newRig(t, func(view *world.View) (*Sandbox, error) {
			return open(view, setup{Isolated: true, Mounts: view.Mounts, CorePattern: pattern}, view.Program)
		}, program)
		for how, signal := range map[string]int{"write": 11, "jump": 11, "abort": 6, "trap": 5, "sleep": 3} {
			want := fmt.Sprintf("dumpable 1, then signal %d and dumpable %d\n", signal, dumpable)
			for _, args := range [][]string{{how}, {how, "after exec"}} {
				if got := r.run(Options{}, args...); string(got.Stdout) != want {
					t.Errorf("%s, %q: got %q and %v, want %q", pattern, args, got.Stdout, got.Outcome, want)
				}
			}
		}
		if got := r.run(Options{Frames: true}, "thread"); got.Outcome.Signal != "SIGSEGV" || string(got.Stdout) != "caught\n" || len(got.Frames) == 0 {
			t.Errorf("%s: got %q, %v and %v", pattern, got.Stdout, got.Outcome, got.Frames)
		}
		if got := r.run(Options{}, "traceme"); got.Outcome.String() != "exit status 0" {
			t.Errorf("%s: PTRACE_TRACEME ends with %v", pattern, got.Outcome)
		}
	}
}

func TestTheCoreLimitSuitsThePattern(t *testing.T) {
	if pipe, file := coreLimit("|/usr/share/apport/apport %p"), coreLimit("core.%p"); pipe != 1 || file != 0 {
		t.Errorf("got %d for a program and %d for a file", pipe, file)
	}
}
