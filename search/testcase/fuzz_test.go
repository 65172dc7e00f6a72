package testcase

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/fuzztest"
)

// furnish changes a case's directory by a script with a line for each entry: a letter for its kind, its path, and after a space its contents.
// os.Root keeps the script within the directory. What cannot be done is left out.
func furnish(root *os.Root, script string) {
	const mostLines = 16
	lines := strings.Split(script, "\n")
	for _, line := range lines[:min(len(lines), mostLines)] {
		name, contents, _ := strings.Cut(line[min(len(line), 1):], " ")
		if !filepath.IsLocal(name) || root.RemoveAll(name) != nil {
			continue
		}
		switch line[0] {
		case 'f':
			_ = root.WriteFile(name, []byte(contents), 0o644)
		case 'd':
			_ = root.MkdirAll(name, 0o755)
		case 'l':
			_ = root.Symlink(contents, name)
		case 'p':
			if dir, err := root.Open(filepath.Dir(name) + "/."); err == nil {
				_ = syscall.Mknodat(int(dir.Fd()), filepath.Base(name), syscall.S_IFIFO|0o644, 0)
				dir.Close()
			}
		}
	}
}

func FuzzLoad(f *testing.F) {
	const allowance, secret = 4 << 20, "what lies outside the case"
	sparse := sample()
	sparse.Result.Files[4].Data = append(make([]byte, 100), 'x')
	description := marshal(sparse.encode())
	for _, script := range []string{"", "dfiles/d/e\nffiles/d/f text\nlfiles/A ../../secret", "pfiles/p", "lstdin ../secret", "lfiles ..", "fargv a\x00b\nxenv"} {
		f.Add(description, script)
	}
	f.Add([]byte(`{"format":1,"outcome":{"kind":"signal","signal":"SIGSEGV"},"files":[{"path":"a/b","type":"symlink","mode":"777","data":".."}]}`), "")
	f.Fuzz(func(t *testing.T, description []byte, script string) {
		outside := t.TempDir()
		dir, again := outside+"/case", outside+"/again"
		check(t, os.WriteFile(outside+"/secret", []byte(secret), 0o644))
		check(t, sample().write(dir, Shared))
		check(t, os.WriteFile(filepath.Join(dir, caseFile), description, 0o644))
		root, err := os.OpenRoot(dir)
		check(t, err)
		defer root.Close()
		furnish(root, script)

		var c *Case
		if fuzztest.Bounded(t, len(description)+len(script), func() { c, err = load(dir, allowance) }); err != nil {
			return
		}
		read := string(c.Input.Stdin) + string(c.Result.Stdout) + string(c.Result.Stderr) + strings.Join(append(c.Input.Env, c.Input.Argv...), "")
		for _, file := range c.Input.Files {
			read += string(file.Data)
		}
		if tree, err := world.Tree(c.Input.Files); err != nil || len(tree) != len(c.Input.Files) || strings.Contains(read, secret) {
			t.Fatalf("the case reaches outside its directory (%v): %+v", err, c.Input)
		}
		if c.write(again, Shared) != nil {
			return // the file system refuses some names and links
		}
		if back, err := Load(again); err != nil || !reflect.DeepEqual(marshal(back.encode()), marshal(c.encode())) {
			t.Fatalf("%+v came back as %+v, %v", c, back, err)
		}
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
