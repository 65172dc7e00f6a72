package replay

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

func TestAMoveIsUndoneInWhatWasSent(t *testing.T) {
	m := move{from: "/old", to: "/new"}
	if got := m.undo(world.Result{Sent: []byte("in /new/www")}).Sent; string(got) != "in /old/www" {
		t.Errorf("got %q", got)
	}
}

func TestWhereTheProgramIsSought(t *testing.T) {
	for _, c := range []struct{ name, paths, root, program, suite, want string }{
		{"in place", "a/p a/tests/p", "a", "a/p", "a/tests/out", "a/p"},
		{"the suite alone is copied", "a/p", "a", "a/p", "b/out", "a/p"},
		{"into another repository", "a/.git a/p b/.git", "a", "a/p", "b/out", "a/p"},
		{"a copy with no repository", "a/p b/p", "a", "a/p", "b/tests/out", "b/p"},
		{"the top of a clone comes first", "b/.git b/p b/tests/p", "a", "a/p", "b/tests/out", "b/p"},
		{"the root was too narrow", "b/.git b/tests/data b/p", "a/tests", "a/p", "b/tests/out", "b/p"},
	} {
		top := t.TempDir()
		in := func(path string) string { return filepath.Join(top, path) }
		for _, path := range append(strings.Fields(c.paths), c.suite) {
			if err := os.MkdirAll(in(path), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		recorded := &testcase.Case{Root: in(c.root), Program: in(c.program), Mounts: []string{in("a/tests/data")}}
		if got, _ := New(Options{Note: t.Logf}).adapt(in(c.suite), recorded); got.Program != in(c.want) {
			t.Errorf("%s: got %s, want %s", c.name, got.Program, in(c.want))
		}
	}
}

func TestOnlyAWholeRootIsReplaced(t *testing.T) {
	const text, want = "/a/x /ab /a.c -I/a:/a/sub/y /a.", "/a/sub/x /ab /a.c -I/a/sub:/a/sub/y /a/sub."
	if got := replaceRoot([]byte(text), "/a", "/a/sub"); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
