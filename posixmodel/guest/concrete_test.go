package guest

import (
	"strings"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// runBoth runs a command line to its end in the model and natively.
func runBoth(t *testing.T, p *Program, line string) (in world.Input, model, native world.Result) {
	t.Helper()
	box := sandboxtest.New(t, p.View())
	in = world.Input{Argv: strings.Fields(line), Env: world.DefaultEnv(), Streams: world.DefaultStreams()}
	model, end := p.RunOn(t.Context(), in, linux.Options{}, 100_000_000)
	if end.Kind != machine.Exited && end.Kind != machine.Killed {
		t.Fatalf("%s ended as %+v", line, end)
	}
	native, err := box.Run(t.Context(), in, sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return in, model, native
}

func TestTheProcessorIsMarkedOnlyWhereItShows(t *testing.T) {
	const source = `
		#include <cpuid.h>
		#include <stdio.h>
		#include <sys/platform/x86.h>
		int main(int argc, char **argv) {
			unsigned a, b, c, d;
			__cpuid(1, a, b, c, d);
			switch (argv[1][0]) {
			case 'c': printf("%x\n", c); break;
			case 'g': printf("%d\n", !__builtin_cpu_supports("sse4.2")); break;
			case 'w': printf("%d\n", !__builtin_cpu_supports("avx512f")); break;
			case 'l': printf("%d\n", CPU_FEATURE_ACTIVE(SSE4_2)); break;
			default: printf("%s\n", argv[1]);
			}
		}`
	for _, linking := range []string{"-pie", "-static"} {
		p := load(t, testbuild.C(t, source, linking))
		for _, line := range []string{"p cpuid", "p gcc", "p wide", "p libc"} {
			in, model, native := runBoth(t, p, line)
			shows := string(model.Stdout) != string(native.Stdout)
			if found := p.Differences(t.Context(), in, &model, native); found != nil || shows != (model.Consulted == world.Host) {
				t.Errorf("%s %s: depends on %q, and differs in %q", linking, line, model.Consulted.Names(), found)
			}
		}
		in, model, native := runBoth(t, p, "p silent")
		native.Stdout = []byte("a fault of the model")
		if found := p.Differences(t.Context(), in, &model, native); found == nil || model.Consulted != 0 {
			t.Errorf("%s: a difference that no processor explains was put down to %q", linking, model.Consulted.Names())
		}
	}
}

func TestWalksThroughProcEndAsOnLinux(t *testing.T) {
	if _, _, native := runBoth(t, load(t, "test"), "test -e /proc/self"); native.Outcome.Status != 0 {
		t.Skip("the sandbox's /proc is empty")
	}
	for _, line := range []string{"ls /proc/self /proc/sys", "ls -R /proc/self/", "ls -R /proc", "cp -r /proc/sys/vm copy", "cp -a .. copy"} {
		p := load(t, strings.Fields(line)[0])
		in, model, native := runBoth(t, p, line)
		if found := p.Differences(t.Context(), in, &model, native); found != nil || model.Consulted&world.Host == 0 {
			t.Errorf("%s: depends on %q, and differs in %q", line, model.Consulted.Names(), found)
		}
		for _, f := range model.Files {
			if len(f.Data) > 4096 {
				t.Errorf("%s: a case would keep %d bytes of %s", line, len(f.Data), f.Path)
			}
		}
	}
}
