package coredump

import (
	"bytes"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func write(t testing.TB, path string, data []byte) string {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, data, 0o755))
	return path
}

// A crash is a run of one of the tests' programs that ends in a core.
type crash struct {
	argv, env []string
	stdin     string
	files     map[string]string
}

func (c crash) run(t testing.TB, words ...string) (dir string, output []byte) {
	dir = t.TempDir()
	for name, data := range c.files {
		write(t, filepath.Join(dir, name), []byte(data))
	}
	cmd := exec.Command(words[0], append(words[1:], c.argv...)...)
	cmd.Dir, cmd.Env, cmd.Stdin = dir, append([]string{"LC_ALL=C"}, c.env...), strings.NewReader(c.stdin)
	output, _ = cmd.CombinedOutput() // the core shows whether it went well
	return dir, output
}

// byGDB returns the core that gdb writes after some commands.
func (c crash) byGDB(t testing.TB, commands ...string) string {
	t.Helper()
	words := gdb(t, append(commands, "gcore core")...)
	dir, output := c.run(t, append(words, "--args")...)
	if _, err := os.Stat(dir + "/core"); err != nil {
		t.Fatalf("gdb wrote no core:\n%s", output)
	}
	return dir + "/core"
}

// byKernel returns the kernel's core. Where this machine sends cores elsewhere, it is gdb's in the kernel's order.
func (c crash) byKernel(t testing.TB) string {
	t.Helper()
	if pattern := string(read(t, "/proc/sys/kernel/core_pattern")); strings.HasPrefix(pattern, "core") && !strings.Contains(pattern, "/") {
		dir, _ := c.run(t, "/bin/sh", "-c", `ulimit -c unlimited && exec "$@"`, "sh")
		if cores, _ := filepath.Glob(dir + "/core*"); len(cores) == 1 {
			return cores[0]
		}
	}
	path := c.byGDB(t, "run")
	return write(t, path, notesFirst(t, read(t, path)))
}

func gdb(t testing.TB, commands ...string) []string {
	words := []string{testbuild.Need(t, "gdb"), "-nx", "-batch", "-iex", "set debug-file-directory /nonexistent", "-iex", "set debuginfod enabled off"}
	for _, command := range append([]string{"set disable-randomization off"}, commands...) {
		words = append(words, "-ex", command)
	}
	return words
}

func open(t testing.TB, path string) *Dump {
	t.Helper()
	d, err := Open(path)
	check(t, err)
	t.Cleanup(d.Close)
	return d
}

func locate(t testing.TB, path, program, sysroot string) (*Process, *world.View) {
	t.Helper()
	p, err := open(t, path).Locate(program, sysroot)
	check(t, err)
	env := []string{"LD_LIBRARY_PATH=" + strings.Join(p.LibraryDirs, ":")}
	view, err := world.NewView(p.Program, world.ViewOptions{Sysroot: sysroot, Mounts: p.Mounts, Env: env})
	check(t, err)
	return p, view
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// notesFirst moves the notes of gdb's core from its end to before the memory.
func notesFirst(t testing.TB, core []byte) []byte {
	headers, err := readHeaders(bytes.NewReader(core), uint64(len(core)))
	check(t, err)
	start := headerSize + programHeaderSize*len(headers)
	var body []byte
	for i, h := range headers { // that of the notes is the first
		headers[i].Off = uint64(start + len(body))
		body = append(body, core[h.Off:][:h.Filesz]...)
	}
	moved, err := binary.Append(bytes.Clone(core[:headerSize]), binary.LittleEndian, headers)
	check(t, err)
	clear(moved[40:48]) // no section headers
	clear(moved[60:64])
	return append(moved, body...)
}
