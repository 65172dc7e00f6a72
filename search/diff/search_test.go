package diff

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

const withOptions = `#include <stdio.h>
#include <unistd.h>
int main(int argc, char **argv) {
  for (int c; (c = getopt(argc, argv, OPTIONS)) != -1; puts("fine"))
    if (c == '?') return 2;
}`

func loadWithOptions(t *testing.T, options string) *guest.Program {
	return loadSource(t, withOptions, `-DOPTIONS="`+options+`"`)
}

func loadSource(t *testing.T, source, definition string) *guest.Program {
	t.Helper()
	testbuild.Need(t, "gcc")
	path := filepath.Join(t.TempDir(), "subject")
	if err := os.WriteFile(path+".c", []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command("gcc", "-s", definition, "-o", path, path+".c").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	program, err := guest.Load(guest.Config{Program: path})
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func inferDifferences(t *testing.T, old, current *guest.Program) *Result {
	t.Helper()
	search, err := New(old, current, Options{Options: engine.Options{
		Infers: true, Jobs: 1, Seed: 1, Time: time.Hour, Work: 20_000_000, Out: t.TempDir(), Native: engine.NativeOff,
	}})
	if err != nil {
		t.Fatal(err)
	}
	result, err := search.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAnInferredInputShowsAChangeThatTakesNoOtherBranch(t *testing.T) {
	const source = `#include <unistd.h>
int main(void) { unsigned word = 0; read(0, &word, 4); return (word ^ 0x21212121) * 7 == (0x4b4f4b4f ^ 0x21212121) * 7u & COUNTS; }`
	result := inferDifferences(t, loadSource(t, source, "-DCOUNTS=0"), loadSource(t, source, "-DCOUNTS=1"))
	if len(result.Found) != 1 || string(result.Found[0].Case.Input.Stdin) != "OKOK" {
		t.Errorf("got %+v, want one difference, on OKOK", result.Summary.Differences)
	}
}

func TestAnInferredInputShowsTheOptionsThatCameAndWent(t *testing.T) {
	result := inferDifferences(t, loadWithOptions(t, "o"), loadWithOptions(t, "n"))
	var found []string
	for i, d := range result.Summary.Differences {
		found = append(found, result.Found[i].Case.Input.Argv[1]+": "+d.Description)
	}
	for _, want := range []string{"-o: exit status 0 became exit status 2", "-n: exit status 2 became exit status 0"} {
		if !slices.Contains(found, want) {
			t.Errorf("%q lacks %q", found, want)
		}
	}
}
