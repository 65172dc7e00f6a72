package packaging

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/exp/apidiff"
)

var publicPackages = []string{"binexec", "cfgrecover", "lift", "posixmodel", "search"}

// releasedAPI has the declarations of the last release, as one Go file for each public package.
const releasedAPI = "testdata/api.txtar"

var release = flag.String("release", "", "first write "+releasedAPI+" from the release in this `directory`")

func TestTheGoAPIKeepsItsPromises(t *testing.T) {
	readImports(t) // go test sees no file that only go list reads
	if *release != "" {
		writeReleasedAPI(t, loadSource(t, *release))
	}
	released, err := txtar.ParseFile(releasedAPI)
	if err != nil || len(released.Files) != len(publicPackages) {
		t.Fatalf("%s must have each public package: %v", releasedAPI, err)
	}
	today := loadSource(t, "..")
	for _, file := range released.Files {
		for _, message := range today.breaks(t, file.Name, string(file.Data)) {
			t.Errorf("%s.%s", file.Name, message)
		}
	}
}

func TestBrokenPromisesAreNoticed(t *testing.T) {
	today := loadSource(t, "..")
	for _, c := range []struct{ name, is, was, want string }{
		{"search", "Jobs int", "Workers int", "Options.Workers: removed"},
		{"search", "Next() *binexec.State", "", "Strategy.Next: added"},
		{"posixmodel", "Bias() uint64", "Bias() int64", "(*Program).Bias: changed"},
		{"lift", "Literal uint64", "Literal uint32", "Stmt.Literal: changed"},
		{"lift", "Validate() error", "Check() error", "(*Block).Check: removed"},
		{"lift", "const Load Kind", "const Fetch Kind", "Fetch: removed"},
	} {
		got := today.breaks(t, c.name, strings.Replace(today.promises(t, c.name), c.is, c.was, 1))
		if len(got) != 1 || !strings.HasPrefix(got[0], c.want) {
			t.Errorf("from %q to %q: got %q, want %q", c.was, c.is, got, c.want)
		}
	}
}

// breaks returns apidiff's incompatible changes from a package's earlier declarations.
func (s *source) breaks(t *testing.T, name, earlier string) (messages []string) {
	t.Helper()
	for _, change := range apidiff.Changes(s.check(t, name, earlier), s.check(t, name, s.promises(t, name))).Changes {
		if !change.Compatible {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

func (s *source) check(t *testing.T, name, declarations string) *types.Package {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, name, declarations, 0)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, declarations)
	}
	p, err := (&types.Config{Importer: s.importer}).Check(module+name, files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, declarations)
	}
	return p
}

func writeReleasedAPI(t *testing.T, s *source) {
	archive := txtar.Archive{Comment: []byte("What the last release promised. After a release, and only then, write it anew:\n\n" +
		"\tgo test ./packaging -run GoAPI -release DIRECTORY\n\n")}
	for _, name := range publicPackages {
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(s.promises(t, name))})
	}
	if err := os.WriteFile(releasedAPI, txtar.Format(&archive), 0o644); err != nil {
		t.Fatal(err)
	}
}
