package linux_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

const lines = "pear 3\napple 10\napple 10\nfig\t2\n\xff last, with no newline"

func input(argv ...string) world.Input {
	return world.Input{
		Argv: argv, Env: world.DefaultEnv(), Stdin: []byte(lines), Streams: world.DefaultStreams(),
		Files: []world.File{
			{Path: "data", Mode: syscall.S_IFREG | 0o644, Data: []byte("b:2\na:1\nc:3\n")},
			{Path: "sub", Mode: syscall.S_IFDIR | 0o755},
			{Path: "sub/link", Mode: syscall.S_IFLNK | 0o777, Data: []byte("../data")},
		},
	}
}

func TestCallsActAsOnLinux(t *testing.T) {
	for _, name := range []string{"descriptors", "names", "memory", "process", "signals", "children", "threads", "channels", "rewrites"} {
		t.Run(name, func(t *testing.T) {
			s := load(t, testbuild.File(t, "testdata/"+name+".c", "-w", "-pthread"))
			in := input(name)
			s.confirm(s.run(in, linux.Options{}))
			if name == "descriptors" {
				in.Streams[0] = world.Pipe
				s.confirm(s.run(in, linux.Options{}))
			}
		})
	}
}

func TestExecLaysOutMemoryAsLinux(t *testing.T) {
	for _, flags := range []string{"-pie", "-no-pie", "-static", "-static-pie", "-pie -Wl,-z,max-page-size=0x200000"} {
		t.Run(flags, func(t *testing.T) {
			s := load(t, testbuild.File(t, "testdata/layout.c", strings.Fields("-w -fPIE "+flags)...))
			in := input("layout", "", "two words")
			if first, second := s.native(in), s.native(in); len(world.Differences(first, second)) > 0 {
				t.Skip("the sandbox cannot turn address randomisation off")
			}
			s.confirm(s.run(in, linux.Options{}))
		})
	}
}

func TestEndsAsOnLinux(t *testing.T) {
	s := load(t, testbuild.C(t, `
		#include <signal.h>
		#include <stdlib.h>
		#include <string.h>
		#include <unistd.h>
		static int descend(int depth) { volatile char frame[9000]; frame[0] = depth; return descend(depth + 1) + frame[0]; }
		int main(int argc, char **argv) {
			static char block[300000];
			switch (argv[1][0]) {
			case 'a': abort();
			case 'b': asm("int3");
			case 'd': return 100 / (argc - 2);
			case 'e': return 0x1234;
			case 'f': ftruncate(creat("big", 0600), 1L << 40);
			case 'i': __builtin_trap();
			case 'k': raise(SIGKILL);
			case 'o': for (;;) write(1, block, sizeof block);
			case 'r': return descend(0);
			case 's': signal(SIGSEGV, SIG_IGN); *(volatile char *)main = 0;
			}
		}`, "-w", "-include", "fcntl.h"))
	for _, how := range "abdefikors" {
		p := s.run(input("ends", string(how)), linux.Options{})
		if p.result.Outcome.String() == "exit status 0" {
			t.Errorf("%c ended well", how)
		}
		s.confirm(p)
	}
}

func TestGapsEndThePath(t *testing.T) {
	s := load(t, testbuild.C(t, `
		#include <stdlib.h>
		#include <unistd.h>
		int main(int argc, char **argv) { return syscall(atoi(argv[1]), 0, 0, 0); }`))
	for want, argv := range map[string][]string{
		"unknown system call io_uring_setup":               {"gaps", "425"},
		"unknown system call 600":                          {"gaps", "600"},
		"unsupported use of socket: a socket of this kind": {"gaps", "41"},
	} {
		s.gaps = nil
		end := s.run(input(argv...), linux.Options{}).state.End()
		if end.Kind != machine.Abandoned || !slices.Equal(s.gaps, []string{want}) {
			t.Errorf("%q: ended as %+v with gaps %q, want %q", argv, end, s.gaps, want)
		}
	}
}

func TestCoreutilsActAsOnLinux(t *testing.T) {
	for program, commands := range map[string][]string{
		"hostid":    {""},
		"echo":      {"hello world", `-e a\tb\x41`, "--version"},
		"sort":      {"", "-k2n -u", "-r data -o sorted", "data -o data", "missing", "sub"},
		"uniq":      {"-c", "data out", "- /usr/out"},
		"wc":        {"", "-l data sub/link", "-c data", "sub"},
		"base64":    {"", "-d", "-w4 data"},
		"sha256sum": {"", "data sub/link missing"},
		"tr":        {"a-z A-Z", "-ds p e", "a"},
		"cut":       {"-c2-4", "-d: -f2 data", "-f0"},
		"od":        {"", "-c -j3 data", "-Ax -tx1z"},
		"expr":      {"6 * 7", "abc : a.", "1 / 0"},
		"head":      {"-n2", "-c-5", "-n-1 data /dev/null", "-c9 /dev/zero"},
		"grep":      {"-r a .", "-c apple"},
		"cat":       {"data - /dev/stdin"},
		"cp":        {"-r sub copy", "-p data copy"},
		"mv":        {"data sub", "sub /tmp"},
		"rm":        {"-r sub", "sub"},
		"ls":        {"-RF", "-U /usr"},
	} {
		t.Run(program, func(t *testing.T) {
			if _, err := os.Stat("/usr/bin/" + program); err != nil {
				t.Skip(err)
			}
			s := load(t, "/usr/bin/"+program)
			for i, command := range commands {
				argv := append([]string{program}, strings.Fields(command)...)
				s.confirm(s.run(input(argv...), linux.Options{EagerBinding: i%2 == 1}))
			}
		})
	}
}

func TestAPrivateLibraryLoads(t *testing.T) {
	library := testbuild.C(t, "int answer(void) { return 42; }", "-shared", "-fPIC")
	if err := os.Chmod(library, 0o600); err != nil {
		t.Fatal(err)
	}
	s := load(t, testbuild.C(t, "int answer(void); int main(void) { return answer(); }", library))
	p := s.run(input("private"), linux.Options{EagerBinding: true})
	if p.result.Outcome.Status != 42 {
		t.Errorf("ended with %v: %s", p.result.Outcome, p.result.Stderr)
	}
	s.confirm(p)
}

func TestEagerBindingLeavesNothingToBind(t *testing.T) {
	// The slot after the three that the loader keeps for itself belongs to a function that is never called.
	s := load(t, testbuild.C(t, `
		#include <stdlib.h>
		extern char *_GLOBAL_OFFSET_TABLE_[], __executable_start[], etext[];
		int main(int argc, char **argv) {
			if (argc > 5) abort();
			char **volatile table = _GLOBAL_OFFSET_TABLE_;
			return table[3] < __executable_start || table[3] > etext;
		}`, "-Wl,-z,lazy"))
	for status, eager := range []bool{false, true} {
		p := s.run(input("binding"), linux.Options{EagerBinding: eager})
		if want := (world.Outcome{Kind: world.Exited, Status: status}); p.result.Outcome.String() != want.String() {
			t.Errorf("eager binding %v: %v, want %v", eager, p.result.Outcome, want)
		}
	}
}

func TestModulesHaveTheBiasThatTheLoaderReports(t *testing.T) {
	s := load(t, testbuild.C(t, `
		#define _GNU_SOURCE
		#include <link.h>
		#include <stdio.h>
		static int show(struct dl_phdr_info *info, size_t size, void *data) {
			return printf("%#lx %s\n", info->dlpi_addr, info->dlpi_name) < 0;
		}
		int main(void) { return dl_iterate_phdr(show, 0); }`))
	p := s.run(input("modules"), linux.Options{})
	var want []linux.Module
	for line := range strings.Lines(string(p.result.Stdout)) {
		module := linux.Module{Path: s.view.Program}
		_, _ = fmt.Sscan(line, &module.Bias, &module.Path) // the program has no name
		if module.Path == "linux-vdso.so.1" {
			continue
		}
		var err error
		if module.Path, err = s.host.Resolve(module.Path); err != nil {
			t.Fatal(err)
		}
		want = append(want, module)
	}
	if got := s.host.Modules(p.state.Regions()); len(want) != 3 || !slices.Equal(got, want) {
		t.Errorf("modules are %x, want %x", got, want)
	}
}

func BenchmarkStart(b *testing.B) {
	s := load(b, "/usr/bin/echo")
	b.ReportAllocs()
	for b.Loop() {
		s.run(input("echo", "hello"), linux.Options{})
	}
}

func BenchmarkClone(b *testing.B) {
	kernel := load(b, "/usr/bin/echo").run(input("echo"), linux.Options{}).state.OS()
	b.ReportAllocs()
	for b.Loop() {
		kernel.Clone()
	}
}
