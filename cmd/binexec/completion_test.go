package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

// completionsOf returns the words offered at the end of a line, and then cobra's directive.
func completionsOf(t *testing.T, line string) string {
	t.Helper()
	var out strings.Builder
	root := newRoot()
	root.SetArgs(append([]string{cobra.ShellCompNoDescRequestCmd}, strings.Split(line, " ")...))
	root.SetOut(&out)
	root.SetErr(io.Discard)
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestCompletion(t *testing.T) {
	const files, words, unfinished, directories = ":0", ":4", ":6", ":16"
	dir := filepath.Dir(testbuild.C(t, `void unlock(void) {} void odd(void) __asm__("\"un$(x)\""); void odd(void) {} int main(void) {}`))
	t.Chdir(dir)
	t.Setenv("PATH", dir)
	if err := os.MkdirAll("reports/old", 0o755); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"reach --strategy random":        "random-state random-path " + words,
		"reach --strategy=dfs+mix":       "dfs+mix-ccbse(random-path) " + words,
		"cover --prune ":                 "auto on off " + words,
		"seeds --solver z":               "z3 " + words,
		"cover --time ":                  words,
		"cover -o ":                      directories,
		"seeds --afl ":                   directories,
		"repro --core ":                  files,
		"reach --to std":                 "stderr: stdout: " + unfinished,
		"reach --avoid signal:SIGS":      "signal:SIGSEGV " + words,
		"reach --to trace:reports/":      "trace:reports/old/ " + unfinished,
		"run --file a=pro":               "a=program " + words,
		"cfg program --function un":      "unlock " + words,
		"lift pro":                       "program " + words,
		"replay ":                        files,
		"reach -- pro":                   "program " + words,
		"reach -- rep":                   files,
		"reach -- ./":                    files,
		"reach -- program --sym-std":     "--sym-stdin --sym-stdout " + words,
		"cover program -o x --max":       "--max-fail " + words,
		"repro -- program --sym-stdin ":  "unbounded " + words,
		"reach -- program --sym-arg ":    words,
		"reach -- program --sym-stdout ": files,
		"reach -- program -- --sym":      files,
		"run -- program --sym":           files,
		"seeds -- program @":             "@@ " + words,
	} {
		if got := completionsOf(t, line); got != want {
			t.Errorf("%q: %s, want %s", line, got, want)
		}
	}
}
