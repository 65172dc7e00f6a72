// Package testbuild compiles C programs for tests.
package testbuild

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// C compiles source with gcc and returns the path of the binary, which lasts as long as the test.
func C(t testing.TB, source string, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "program.c")
	if err := os.WriteFile(path, []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	return File(t, path, flags...)
}

// File is like C for a source file. The binary has the file's name, less its extension.
func File(t testing.TB, path string, flags ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	args := append([]string{"-o", binary, path}, flags...) // libraries must follow the source
	if out, err := exec.Command(Need(t, "gcc"), args...).CombinedOutput(); err != nil {
		t.Fatalf("gcc %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return binary
}

// Need returns the path of a tool, and skips the test if it is not installed.
func Need(t testing.TB, tool string) string {
	t.Helper()
	path, err := exec.LookPath(tool)
	if err != nil {
		t.Skipf("%s is not installed", tool)
	}
	return path
}
