package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// roleEnv tells a copy of the test binary what it was started for.
const roleEnv = "SANDBOX_TEST_ROLE"

type rig struct {
	*Sandbox
	t testing.TB
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func probe(t testing.TB, flags ...string) string {
	return testbuild.File(t, "testdata/probe.c", append(flags, "-pthread", "-ldl")...)
}

func newRig(t testing.TB, open func(*world.View) (*Sandbox, error), program string, mounts ...string) rig {
	t.Helper()
	box, err := open(must(world.NewView(program, world.ViewOptions{Mounts: mounts}))(t))
	if errors.Is(err, ErrUnavailable) {
		t.Skip(err)
	}
	check(t, err)
	t.Cleanup(box.Close)
	return rig{box, t}
}

func input(args ...string) world.Input {
	return world.Input{Argv: append([]string{"guest"}, args...), Env: world.DefaultEnv()}
}

func (r rig) run(opts Options, args ...string) world.Result {
	r.t.Helper()
	return must(r.Run(r.t.Context(), input(args...), opts))(r.t)
}

func (r rig) expect(want string, args ...string) {
	r.t.Helper()
	if got := r.run(Options{}, args...); strings.TrimSpace(string(got.Stdout)) != want {
		r.t.Errorf("%q printed %q, want %q; %v %s", args, got.Stdout, want, got.Outcome, got.Stderr)
	}
}

// openDir returns a directory that every user may change, so that only the sandbox protects it.
func openDir(t testing.TB) string {
	dir := must(os.MkdirTemp("", "sandbox-test-"))(t)
	t.Cleanup(func() { os.RemoveAll(dir) })
	check(t, os.Chmod(dir, 0o777))
	return dir
}

// processesOf counts the host's live processes whose argv[0] is name.
func processesOf(name string) (count int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if line, _ := os.ReadFile(path); strings.HasPrefix(string(line), name+"\x00") {
			count++
		}
	}
	return count
}

func waitFor(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// again returns a command that runs this package's tests from a place that every user can read.
func again(t *testing.T, role, pattern string, wrapper ...string) *exec.Cmd {
	dir := openDir(t)
	binary := filepath.Join(dir, "tests")
	check(t, os.WriteFile(binary, must(os.ReadFile("/proc/self/exe"))(t), 0o755))
	check(t, os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS("testdata")))
	args := append(wrapper, binary, "-test.v", "-test.run", pattern)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, []string{roleEnv + "=" + role, "PATH=/usr/local/bin:/usr/bin:/bin", "TMPDIR=" + dir}
	return cmd
}

func TestEverythingHoldsForOtherUsers(t *testing.T) {
	if os.Geteuid() != 0 || os.Getenv(roleEnv) != "" {
		t.Skip("only root can change user")
	}
	newRig(t, New, "true")
	passes := func(t *testing.T, cmd *exec.Cmd) {
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		if !strings.Contains(string(out), "--- PASS: TestTheHostIsOutOfReach") {
			t.Skipf("this user has no sandbox:\n%s", out)
		}
	}
	t.Run("nobody", func(t *testing.T) {
		cmd := again(t, "other", ".")
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534, Groups: []uint32{4242}}}
		passes(t, cmd)
	})
	t.Run("root in a container", func(t *testing.T) {
		passes(t, again(t, "other", ".", testbuild.Need(t, "setpriv"), "--bounding-set=-sys_admin,-sys_ptrace"))
	})
}
