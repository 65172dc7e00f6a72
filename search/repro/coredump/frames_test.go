package coredump

import (
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

func crashes(t testing.TB, flags ...string) string {
	return testbuild.File(t, "testdata/crashes.c", append(flags, "-O1", "-pthread")...)
}

// stackByGDB returns the addresses of the frames that gdb finds in a core.
func stackByGDB(t *testing.T, program, core string) (stack []uint64) {
	words := gdb(t, "set backtrace past-main", `frame apply all -q printf "pc=%lx\n", $pc`)
	output, err := exec.Command(words[0], append(words[1:], program, core)...).Output()
	check(t, err)
	for _, match := range regexp.MustCompile(`pc=(\w+)`).FindAllSubmatch(output, -1) {
		pc, err := strconv.ParseUint(string(match[1]), 16, 64)
		check(t, err)
		stack = append(stack, pc)
	}
	return stack
}

func TestSignalAndStackAreThoseThatGDBSees(t *testing.T) {
	stripped, static, fixed := crashes(t, "-s"), crashes(t, "-s", "-static-pie"), crashes(t, "-no-pie")
	for _, c := range []struct {
		program, way string
		signal       syscall.Signal
		gdb          []string
	}{
		{stripped, "null", syscall.SIGSEGV, nil}, {stripped, "handler", syscall.SIGABRT, nil}, {stripped, "thread", syscall.SIGSEGV, nil},
		{static, "assert", syscall.SIGABRT, nil}, {fixed, "divide", syscall.SIGFPE, nil},
		{stripped, "thread", syscall.SIGSEGV, []string{"run"}}, {fixed, "null", 0, []string{"break fault", "run"}},
	} {
		t.Run(c.way, func(t *testing.T) {
			t.Parallel()
			var core string
			if run := (crash{argv: []string{c.program, c.way}}); c.gdb != nil {
				core = run.byGDB(t, c.gdb...)
			} else if core = run.byKernel(t); c.way == "handler" && open(t, core).Signal == int(syscall.SIGSEGV) {
				core = run.byGDB(t, "run", "continue") // gdb stood in, and stopped at the first signal
			}
			p, view := locate(t, core, "", "")
			if p.dump.Signal != int(c.signal) || p.dump.Missing != nil || p.LibraryDirs != nil || p.Mounts != nil {
				t.Errorf("got signal %d, missing %q, directories %q %q", p.dump.Signal, p.dump.Missing, p.LibraryDirs, p.Mounts)
			}
			frames, complete := p.Frames(view)
			var got []uint64
			for _, f := range frames {
				i := slices.Index(p.guestPaths(view), f.Module)
				if i < 0 {
					t.Fatalf("%+v is in no module of the view", f)
				}
				got = append(got, f.Address+p.modules[i].bias)
			}
			if want := stackByGDB(t, c.program, core); !slices.Equal(got, want) || !complete {
				t.Errorf("got %x (complete: %v), gdb has %x", got, complete, want)
			}
		})
	}
}
