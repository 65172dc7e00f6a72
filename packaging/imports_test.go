package packaging

import (
	"errors"
	"go/build"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/binexec/binexec/"

// mayImport gives, for each top folder, the others that its packages may import outside tests.
var mayImport = map[string][]string{
	"lift":       {},
	"binexec":    {"lift"},
	"cfgrecover": {"lift"},
	"posixmodel": {"lift", "binexec", "cfgrecover"},
	"search":     {"lift", "binexec", "cfgrecover", "posixmodel"},
	"cmd":        {"lift", "binexec", "cfgrecover", "posixmodel", "search"},
	"testbins":   {"lift", "binexec", "cfgrecover", "posixmodel", "search"},
	"bench":      {"lift", "binexec", "cfgrecover", "posixmodel", "search", "testbins"},
	"packaging":  {},
}

// An importGraph gives the module's packages that each imports outside its tests. Paths start at the module's root.
type importGraph map[string][]string

// readImports reads the files itself, so that go test knows when its cached result is stale.
func readImports(t *testing.T) importGraph {
	t.Helper()
	graph := importGraph{}
	err := filepath.WalkDir("..", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == ".." {
			return err
		}
		name := strings.TrimPrefix(dir, "../")
		if name == "bin" || entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		p, err := build.ImportDir(dir, 0)
		if _, isEmpty := errors.AsType[*build.NoGoError](err); isEmpty {
			return nil
		}
		graph[name] = nil
		for _, imported := range p.Imports {
			if own, ok := strings.CutPrefix(imported, module); ok {
				graph[name] = append(graph[name], own)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

func topFolder(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}

// supportsTests goes by Go's custom of names such as httptest.
func supportsTests(name string) bool {
	return topFolder(name) == "testbins" || strings.HasSuffix(path.Base(name), "test") && path.Base(name) != "ktest"
}

func TestImportsRunOneWay(t *testing.T) {
	graph := readImports(t)
	for _, name := range slices.Sorted(maps.Keys(graph)) {
		top := topFolder(name)
		allowed, isKnown := mayImport[top]
		if !isKnown {
			t.Errorf("%s is in none of the top folders that docs/architecture.md describes", name)
			continue
		}
		for _, imported := range graph[name] {
			isAllowed := topFolder(imported) == top || slices.Contains(allowed, topFolder(imported))
			switch {
			case supportsTests(imported) && !supportsTests(name) && top != "bench":
				t.Errorf("%s imports %s, which is for tests", name, imported)
			case !isAllowed && (topFolder(imported) != "testbins" || !supportsTests(name)):
				t.Errorf("%s imports %s, but may import only %s", name, imported, strings.Join(append(allowed, top), ", "))
			}
		}
	}
}
