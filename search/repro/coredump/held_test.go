package coredump

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

func held(t *testing.T, core string) Held {
	p, _ := locate(t, core, "", "")
	return p.Held()
}

func TestArgumentsAreAsExecLaidThemOut(t *testing.T) {
	c := crash{
		argv: []string{crashes(t), "options", "operand", "", "-b", "x,y", "two words", "-a"},
		env:  []string{"GONE=1", "CHANGED=old", "KEPT=a=b"},
	}
	for _, core := range []string{c.byKernel(t), c.byGDB(t, "run")} {
		h := held(t, core)
		if !slices.Equal(h.Argv, c.argv) {
			t.Errorf("got %q, want %q", h.Argv, c.argv)
		}
		for _, entry := range c.env {
			if !slices.Contains(h.Env, entry) {
				t.Errorf("%q is not in %q", entry, h.Env)
			}
		}
	}
}

func TestStandardInputIsFoundWithoutSymbols(t *testing.T) {
	musl := t.TempDir() + "/musl"
	check(t, exec.Command(testbuild.Need(t, "musl-gcc"), "-static", "-s", "-o", musl, "testdata/crashes.c").Run())
	dynamic, static := crashes(t, "-s"), crashes(t, "-s", "-static")
	for _, c := range []struct{ program, way, stdin string }{
		{dynamic, "line", "one\n\x00two\x00"}, {dynamic, "all", "one\n\x00\xfftwo"}, {dynamic, "null", ""},
		{dynamic, "reuse", "twelve bytes"}, {dynamic, "reuse", "a longer line\n"},
		{static, "line", "one\ntwo\n"}, {musl, "all", "one\ntwo\n"},
	} {
		h := held(t, crash{argv: []string{c.program, c.way}, stdin: c.stdin}.byKernel(t))
		if string(h.Stdin) != c.stdin || h.Files != nil {
			t.Errorf("%+v: got %q and %v", c, h.Stdin, h.Files)
		}
	}
}

func TestOpenFilesAreNamedFromTheArguments(t *testing.T) {
	c := crash{
		argv:  []string{crashes(t), "files", "--rules=a.conf", "dir/input", "12"},
		files: map[string]string{"a.conf": "first\nsecond\n", "dir/input": "third"},
	}
	h := held(t, c.byKernel(t))
	for _, f := range h.Files {
		if want, ok := c.files[f.Path]; !ok || string(f.Data) != want {
			t.Errorf("%s holds %q", f.Path, f.Data)
		}
	}
	if len(h.Files) != len(c.files) {
		t.Errorf("got %d files", len(h.Files))
	}
}

func TestInputOutsideAStreamIsTheFirstText(t *testing.T) {
	const input = "free overwrites the first 32 bytes, but the rest stays\nin its place\n"
	program := crashes(t)
	for way, lost := range map[string]int{"raw": 0, "close": 32} {
		h := held(t, crash{argv: []string{program, way}, stdin: input}.byKernel(t))
		if len(h.Texts) == 0 || len(h.Texts[0]) != len(input) || !strings.HasSuffix(string(h.Texts[0]), input[lost:]) {
			t.Errorf("%s: got %q", way, h.Texts)
		}
	}
}
