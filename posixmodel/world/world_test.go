package world

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// install builds root/bin/app, which needs lib/libouter.so, which needs the link lib/libinner.so.
func install(t *testing.T, flags ...string) (root string) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	put := func(name, source string, flags ...string) {
		path := filepath.Join(root, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.Rename(testbuild.C(t, source, append(flags, "-fPIC", "-L"+root+"/lib", "-Wl,-rpath-link,"+root+"/lib")...), path))
	}
	put("lib/real.so", "int inner(void) { return 0; }", "-shared")
	check(t, os.Symlink("real.so", root+"/lib/libinner.so"))
	put("lib/libouter.so", "int inner(void); int outer(void) { return inner(); }", "-shared", "-linner")
	put("bin/app", "int outer(void); int main(void) { return outer(); }", append(flags, "-louter")...)
	return root
}

func TestLibrariesAreFoundWhereTheLoaderFindsThem(t *testing.T) {
	const rpath, runpath = "-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/../lib"
	for _, c := range []struct {
		flag, missing string
		libraryPath   bool
	}{
		{rpath, "", false}, {runpath, `libouter.so: needs the library "libinner.so"`, false}, {"-O", "", true},
		{"-O", `app: needs the library "libouter.so"`, false}, {"-Wl,-I,/no/such/ld.so", `"/no/such/ld.so"`, true},
	} {
		root := install(t, c.flag)
		native := exec.Command(root + "/bin/app")
		if native.Env = DefaultEnv(); c.libraryPath {
			native.Env = append(native.Env, "LD_LIBRARY_PATH="+root+"/lib")
		}
		view, err := NewView(native.Path, ViewOptions{Env: native.Env})
		if runs := native.Run() == nil; runs != (err == nil) || !strings.Contains(fmt.Sprint(err), c.missing) {
			t.Fatalf("%+v: runs natively: %v; got %v", c, runs, err)
		}
		if err != nil {
			continue
		}
		if host, _ := view.HostPath(view.Libraries[len(view.Libraries)-1]); host != root+"/lib/real.so" {
			t.Errorf("%+v: got %q in %+v", c, host, view)
		}
		check(t, os.WriteFile(root+"/lib/neighbour", nil, 0o644))
		if _, shown := view.HostPath(root + "/lib/neighbour"); shown {
			t.Error("a library's neighbour is shown")
		}
	}
}

func TestLinksInASysrootStayInIt(t *testing.T) {
	root := install(t, "-nostdlib", "-Wl,-e,main,-I,/lib/loader")
	check(t, os.Symlink("/lib/real.so", root+"/lib/loader"))
	view, err := NewView(root+"/bin/app", ViewOptions{Sysroot: root})
	check(t, err)
	if host, _ := view.HostPath(view.Libraries[0]); host != root+"/lib/real.so" {
		t.Errorf("the interpreter is %q in %+v", host, view)
	}
	if host, _ := view.HostPath(view.Program); host != root+"/bin/app" {
		t.Errorf("the program is %q in %+v", host, view)
	}
	if host, shown := view.HostPath("/etc/passwd"); shown {
		t.Errorf("%s is shown", host)
	}
}

func TestBadViewsAreRefusedWithTheCause(t *testing.T) {
	plain := testbuild.C(t, "int main(void) {}")
	check(t, os.Chmod(plain, 0o644))
	got := map[string]error{}
	_, got["chmod +x"] = NewView(plain, ViewOptions{})
	_, got["not found on PATH"] = NewView("no-such-program", ViewOptions{})
	_, got["--mount"] = NewView("true", ViewOptions{Mounts: []string{plain + ".missing"}})
	_, got["--sysroot"] = NewView("true", ViewOptions{Sysroot: t.TempDir()})
	for want, err := range got {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDifferences(t *testing.T) {
	file := func(path string, mode uint32) File { return File{Path: path, Mode: syscall.S_IFREG | mode} }
	want := Result{
		Outcome: Outcome{Kind: Exited, Stack: []string{"main"}}, Stdout: []byte("ab"),
		Files: []File{file("a", 0o644), file("b", 0o644)}, Reached: []Location{{"/p", 16}},
	}
	got := Result{
		Outcome: Outcome{Kind: Signalled, Signal: "SIGSEGV"}, Stdout: []byte("a\x1b"),
		Files: []File{file("a", 0o600), file("c", 0o644)},
	}
	if found := Differences(want, got); !slices.Equal(found, []string{
		"ended with signal SIGSEGV, not exit status 0", `standard output differs at byte 1: "a\x1b", not "ab"`,
		`did not reach 0x10 in "/p"`, `file "a" has mode 0600, not 0644`, `file "b" is missing`, `file "c" should not exist`,
	}) {
		t.Errorf("got %q", found)
	}
	stopped := Result{Outcome: Outcome{Kind: MemoryError, Status: 77}, Stdout: []byte("a")}
	if Differences(stopped, got) == nil {
		t.Error("a memory error excuses another end")
	}
	stopped.Consulted = Randomness
	if found := append(Differences(want, want), Differences(stopped, got)...); found != nil {
		t.Errorf("got %q", found)
	}
}

func TestSignalNamesRoundTrip(t *testing.T) {
	for number := 1; number <= MaxSignal; number++ {
		if got, ok := SignalNumber(SignalName(number)); got != number || !ok {
			t.Errorf("%d is %s, which is %d", number, SignalName(number), got)
		}
	}
	if _, ok := SignalNumber("SIG65"); ok || SignalName(11) != "SIGSEGV" {
		t.Error("the names are not Linux's")
	}
}
