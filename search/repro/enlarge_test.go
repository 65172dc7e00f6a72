package repro

import (
	"bytes"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// overflows has an overflow for each letter that its first argument may be.
const overflows = `
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
	char text[1024] = "";
	size_t size = fread(text, 1, sizeof text - 1, stdin), n = 0;
	char *block = malloc(10), *next = malloc(2000);
	switch (argv[1][0]) {
	case 'c': strcpy(block, argv[2]); break;
	case 'n': if (!strncmp(argv[2], "w=", 2) && atoi(argv[2] + 2) < 1000) memset(block, 'i', atoi(argv[2] + 2)); break;
	case 'e': for (char *p = text; (p = strstr(p, "&lt;")); p += 4, n += 4) memcpy(block + n, "yyyy", 4); break;
	case 'a': for (int i = 2; i < argc; i++) if (!strcmp(argv[i], "-v")) block[n++] = 'q'; break;
	case 'v': strcpy(block, getenv("NAME")); break;
	case 'f': fread(block, 1, 500, fopen("data", "r")); break;
	case 'b': // the whole file must be in brackets
		n = fread(text, 1, sizeof text - 1, fopen("data", "r"));
		if (n > 2 && text[0] == '[' && text[n - 1] == ']') memcpy(block, text + 1, n - 2);
		break;
	case 's': if (fseek(stdin, 0, SEEK_SET) == 0) strcpy(block, text); break;
	case 'h': if (size > 10) block[10] = 0; break;
	case 'o': // off by one, which matters only if the block has no padding
		n = strcspn(text, ":");
		if (n == size || n < 50) break;
		block = malloc(n), next = malloc(2000);
		memcpy(block, text, n + 1);
	}
	free(next);
	return 0;
}`

func TestEnlargeEndsInTheAbort(t *testing.T) {
	t.Parallel()
	program, box := loadOverflows(t)
	as := func(n int) string { return strings.Repeat("a", n) }
	input := func(stdin string, args ...string) world.Input {
		return world.Input{Argv: append([]string{program.Name()}, args...), Stdin: []byte(stdin), Streams: world.DefaultStreams()}
	}
	named, filed := input("", "v"), input("", "f")
	named.Env = []string{"HOME=/", "NAME=" + as(10)}
	filed.Files = []world.File{{Path: "data", Mode: syscall.S_IFREG | 0o644, Data: []byte(as(11))}}
	bracketed := withFile(input("", "b"), regular("data", []byte("["+as(11)+"]")))
	crash := abortOf(t, program, box, input("", "c", as(40)))
	aborts := func(in world.Input) bool {
		result := runNatively(t, box, in)
		return crash.MetBy(&result)
	}

	// enlarged returns the input that aborts, if one is found.
	enlarged := func(rooms ...room) (large world.Input, ok bool) {
		enlarge(t.Context(), program, crash, rooms, func(in world.Input) bool {
			large, ok = in, aborts(in)
			return ok
		})
		return large, ok
	}

	for name, c := range map[string]struct {
		small world.Input
		shape string
	}{
		"argument":              {small: input("", "c", as(10))},
		"number":                {small: input("", "n", "w=11")},
		"token":                 {small: input("x&lt;y&lt;&lt;z", "e")},
		"option":                {small: input("", append([]string{"a"}, slices.Repeat([]string{"-v"}, 11)...)...)},
		"variable":              {small: named},
		"file":                  {small: filed},
		"file with an end":      {small: bracketed},
		"input that is no pipe": {small: input(as(10)+"\x00"+as(30), "s")},
		"exact length":          {small: input(as(50)+":", "o")},
		"fixed argument":        {input("", "c", as(10)), "c --sym-arg 30"},
		"fixed number":          {input("", "n", "w=11"), "n --sym-arg 4"},
		"fixed token":           {input("x&lt;y&lt;&lt;zabcdefghijklmnopq", "e"), "e --sym-stdin 32"},
		"fixed exact length":    {input(as(50)+":"+as(9), "o"), "o --sym-stdin 60"},
	} {
		t.Run(name, func(t *testing.T) {
			if aborts(c.small) {
				t.Fatal("the small input aborts already")
			}
			shape := parseShape(t, program, c.shape)
			rooms := roomsAround(program, c.small, false)
			if c.shape != "" {
				rooms = []room{{c.small, shape}}
			}
			large, ok := enlarged(rooms...)
			if !ok || !aborts(large) {
				t.Fatalf("enlarge says %v of %q with %q", ok, large.Argv, large.Stdin)
			}
			if held := shape.StartingFrom(large).First(); c.shape != "" && (!slices.Equal(held.Argv, large.Argv) || !bytes.Equal(held.Stdin, large.Stdin)) {
				t.Errorf("%q with %q is not in the shape", large.Argv, large.Stdin)
			}
		})
	}

	t.Run("no room in the shape", func(t *testing.T) {
		small := input("", "n", "w=11")
		if large, ok := enlarged(room{small, parseShape(t, program, "n w=11")}); ok {
			t.Errorf("enlarge gives %q, %v", large.Argv, ok)
		}
	})
	t.Run("the user's arguments", func(t *testing.T) {
		small := input("", "n", "w=11")
		if large, ok := enlarged(roomsAround(program, small, true)...); ok {
			t.Errorf("enlarge gives %q", large.Argv)
		}
	})
	t.Run("an error that cannot grow", func(t *testing.T) {
		if large, ok := enlarged(room{input(as(11), "h"), parseShape(t, program, "h --sym-stdin 11")}); ok {
			t.Errorf("enlarge says that %q with %q aborts", large.Argv, large.Stdin)
		}
	})
}

func loadOverflows(t *testing.T) (*guest.Program, *sandbox.Sandbox) {
	t.Helper()
	program, err := guest.Load(guest.Config{Program: testbuild.C(t, overflows, "-O0", "-w"), Words: []string{"-"}})
	if err != nil {
		t.Fatal(err)
	}
	return program, sandboxtest.New(t, program.View())
}

func parseShape(t *testing.T, program *guest.Program, words string) *syminput.Shape {
	t.Helper()
	shape, err := syminput.Parse(program.Name(), strings.Fields(words), syminput.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return shape
}

func runNatively(t *testing.T, box *sandbox.Sandbox, in world.Input) world.Result {
	t.Helper()
	result, err := box.Run(t.Context(), in, sandbox.Options{Frames: true})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func abortOf(t *testing.T, program *guest.Program, box *sandbox.Sandbox, in world.Input) *target.Target {
	t.Helper()
	result := runNatively(t, box, in)
	crash, err := target.FromCrash(program, "abort", int(syscall.SIGABRT), result.Frames)
	if err != nil || !crash.HeapAbort {
		t.Fatalf("%s is no abort of the allocator: %v", result.Outcome, err)
	}
	return crash
}
