package guest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func levelOfFiles(t *testing.T, paths ...string) machine.Level {
	t.Helper()
	var files []*elffile.File
	for _, path := range paths {
		file, err := elffile.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	return levelNeeded(new(world.View), files)
}

func TestLevelFromThePropertyNote(t *testing.T) {
	const source = "int main(void) { return 0; }"
	plain := testbuild.C(t, source, "-march=x86-64-v3")
	if got := levelOfFiles(t, plain); got != machine.Baseline {
		t.Errorf("without a note the level is %d", got)
	}
	for _, mark := range []string{"-Wl,-z,x86-64-v2", "-Wl,-z,ibt,-z,x86-64-v3"} {
		if got := levelOfFiles(t, plain, testbuild.C(t, source, mark)); got != machine.Level3 {
			t.Errorf("with %s the level is %d", mark, got)
		}
	}
}

func TestLevelFromGoBuildInfo(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() {}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]machine.Level{"v1": machine.Baseline, "v3": machine.Level3} {
		build := exec.Command("go", "build", "-o", name, "main.go")
		build.Dir, build.Env = dir, append(os.Environ(), "GOAMD64="+name)
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		if got := levelOfFiles(t, filepath.Join(dir, name)); got != want {
			t.Errorf("GOAMD64=%s: level %d, want %d", name, got, want)
		}
	}
}
