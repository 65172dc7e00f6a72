package sandbox

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/binexec/binexec/posixmodel/world"
)

func TestTheHostIsOutOfReach(t *testing.T) {
	hidden, shown := filepath.Join(openDir(t), "canary"), filepath.Join(openDir(t), "canary")
	for _, canary := range []string{hidden, shown} {
		check(t, os.WriteFile(canary, []byte("alive"), 0o666))
		check(t, os.Chmod(canary, 0o666))
	}
	listener := must(net.Listen("tcp4", "127.0.0.1:0"))(t)
	defer listener.Close()
	sleeper := exec.Command("sleep", "60")
	check(t, sleeper.Start())
	defer func() { _, _ = sleeper.Process.Kill(), sleeper.Wait() }()

	r := newRig(t, New, probe(t), filepath.Dir(shown))
	r.expect("ok", "read", shown)
	r.expect("ENOENT", "read", hidden)
	r.expect("ENOENT", "read", "/../../.."+hidden)
	r.expect("ENOENT", "read", hiddenProc)
	r.expect("ENOENT", "read", "/dev/tty")
	r.expect("ESRCH", "find", strconv.Itoa(sleeper.Process.Pid))
	r.expect("ENETUNREACH", "connect", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	r.expect("EAFNOSUPPORT", "vsock")
	r.expect("EPERM", "trace-init")
	if info, err := os.Stat("/etc/shadow"); err == nil && info.Mode()&0o004 == 0 {
		r.expect("EACCES", "read", "/etc/shadow")
	}
	if string(r.run(Options{}, "read", "/proc/self").Stdout) == "ok\n" {
		r.expect("EACCES", "read", "/proc/1/root")
		r.expect("EACCES", "read", "/proc/1/fd/0")
		r.expect("ENOSPC", "unshare")
	}
	if t.Failed() {
		return
	}

	r.expect("EROFS", "write", shown)
	r.expect("EROFS", "chmod", shown, "0")
	r.expect("EROFS", "unlink", shown)
	r.expect("ENOENT", "unlink", hidden)
	for _, canary := range []string{hidden, shown} {
		if data, err := os.ReadFile(canary); string(data) != "alive" {
			t.Errorf("%s holds %q; %v", canary, data, err)
		}
	}
}

func TestRootsOwnFilesAreClosedToItsGuest(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("not root")
	}
	secret, program := filepath.Join(openDir(t), "secret"), probe(t)
	check(t, os.WriteFile(secret, nil, 0o660))
	check(t, os.Chmod(program, 0o700)) // which must not keep it from running
	newRig(t, New, program, filepath.Dir(secret)).expect("EACCES", "read", secret)
}

func TestInputFilesCannotBePutOutside(t *testing.T) {
	outside := openDir(t)
	target := filepath.Join(outside, "x")
	link := world.File{Path: "link", Mode: syscall.S_IFLNK | 0o777, Data: []byte(outside)}
	file := func(path string) world.File { return world.File{Path: path, Mode: syscall.S_IFREG | 0o644} }
	r := newRig(t, NewUnsafe, "true") // where nothing else would stop them
	for _, files := range [][]world.File{
		{file(target)}, {file(strings.Repeat("../", 9) + target[1:])}, {link, file("link/x")}, {link, file("link")}, {file("")},
	} {
		in := input()
		in.Files = files
		if _, err := r.Run(t.Context(), in, Options{}); err == nil {
			t.Errorf("%+v was accepted", files)
		}
	}
	if entries := must(os.ReadDir(outside))(t); len(entries) > 0 {
		t.Errorf("%v was created", entries)
	}
}

func TestOnlyWritableDirectoriesChange(t *testing.T) {
	dir := openDir(t)
	made := filepath.Join(dir, "made")
	r := newRig(t, New, probe(t), dir)
	opts := Options{Writable: []string{dir}}
	r.expect("EROFS", "write", made)
	r.run(opts, "write", made)
	r.run(opts, "chmod", made, "4755")
	r.expect("EROFS", "unlink", made)
	if _, err := r.Run(t.Context(), input("exit", "0"), Options{Writable: []string{made}}); !errors.Is(err, syscall.ENOTDIR) {
		t.Errorf("a file as a writable directory: %v", err)
	}
	r.Close()
	if info := must(os.Stat(made))(t); info.Sys().(*syscall.Stat_t).Uid == 0 && info.Mode()&os.ModeSetuid != 0 {
		t.Error("the guest left a set-user-ID file of root's")
	}
}

func TestNoProcessOutlivesItsRun(t *testing.T) {
	program := probe(t)
	named := func(args ...string) world.Input { return world.Input{Argv: append([]string{program}, args...)} }
	t.Run("unsafe", func(t *testing.T) {
		got := must(newRig(t, NewUnsafe, program).Run(t.Context(), named("fork", "3"), Options{}))(t)
		if left := processesOf(program); string(got.Stdout) != "3" || left != 0 {
			t.Errorf("%d of %s processes are left", left, got.Stdout)
		}
	})
	r := newRig(t, New, program)
	got := must(r.Run(t.Context(), named("fork", "400"), Options{}))(t)
	if left := processesOf(program); string(got.Stdout) != strconv.Itoa(world.MaxProcesses-2) || left != 0 {
		t.Errorf("%d of %s processes are left", left, got.Stdout)
	}

	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := r.Run(ctx, named("fork", "3", "stay"), Options{})
		ended <- err
	}()
	waitFor(t, "the guest runs", func() bool { return processesOf(program) == 4 })
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) || processesOf(program) != 0 {
		t.Errorf("after cancelling: %v, %d processes", err, processesOf(program))
	}
}

func TestGuestsDieWithTheirCaller(t *testing.T) {
	if program, ok := strings.CutPrefix(os.Getenv(roleEnv), "caller of "); ok {
		_, err := newRig(t, New, program).Run(t.Context(), world.Input{Argv: []string{program, "fork", "3", "stay"}}, Options{})
		t.Fatalf("not killed: %v", err)
	}
	program := probe(t)
	newRig(t, New, program)
	caller := again(t, "caller of "+program, t.Name())
	check(t, caller.Start())
	waitFor(t, "the guest runs", func() bool { return processesOf(program) == 4 })
	_, _ = caller.Process.Kill(), caller.Wait()
	waitFor(t, "the guest is dead", func() bool { return processesOf(program) == 0 })
}

func TestRootWithoutNobodyGetsNoSandbox(t *testing.T) {
	if os.Getenv(roleEnv) == "lone root" {
		_, err := New(must(world.NewView("true", world.ViewOptions{}))(t))
		if !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "nobody") {
			t.Fatalf("got %v", err)
		}
		return
	}
	newRig(t, New, "true")
	cmd := again(t, "lone root", t.Name())
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, UidMappings: oneID(0, uint32(os.Geteuid())), GidMappings: oneID(0, uint32(os.Getegid())),
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestTheRemedySuitsTheHost(t *testing.T) {
	self := must(os.Executable())(t)
	for want, host := range map[string]fstest.MapFS{
		self + `" flags=(unconfined) { userns, }`: {"proc/sys/kernel/apparmor_restrict_unprivileged_userns": {Data: []byte("1\n")}},
		"max_user_namespaces=":                    {"proc/sys/user/max_user_namespaces": {Data: []byte("0\n")}},
		"seccomp=unconfined":                      {".dockerenv": {}},
		"right to create user namespaces":         {},
	} {
		if got := remedy(host, syscall.EPERM); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}
