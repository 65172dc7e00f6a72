package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/posixmodel/world"
)

// A subject is a crash that is ready to be searched for.
type subject struct {
	crash
	program, core string
	env           []string // beyond PATH
}

// prepare installs a crash's program and leaves its core in dir, which every user must be able to read.
func prepare(ctx context.Context, c crash, dir string) (*subject, error) {
	s := &subject{crash: c, core: filepath.Join(dir, c.name+".core"), env: []string{"LC_ALL=" + cmp.Or(c.locale, "C")}}
	err := s.install(dir)
	if err == nil {
		err = s.dump(ctx, kernelDumpsInPlace())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.name, err)
	}
	return s, nil
}

func (s *subject) install(dir string) (err error) {
	var root string
	if s.conda != "" {
		root, err = rig.Conda(s.conda)
	} else {
		root, err = rig.Debian(s.debian...)
	}
	if err != nil {
		return err
	}
	if root != "/" {
		// Root's cache is closed to nobody, who runs the program.
		if err := rig.Command("cp", "-an", root, dir); err != nil {
			return err
		}
		root = filepath.Join(dir, filepath.Base(root))
		if s.conda == "" {
			s.env = append(s.env, fmt.Sprintf("LD_LIBRARY_PATH=%[1]s/usr/lib/x86_64-linux-gnu:%[1]s/lib/x86_64-linux-gnu", root))
		}
	}
	for _, bin := range []string{"usr/bin", "bin"} {
		s.program = filepath.Join(root, bin, s.argv[0])
		if _, err = os.Stat(s.program); err == nil {
			break
		}
	}
	return err
}

func (s *subject) input() world.Input {
	return world.Input{
		Argv: s.argv, Env: append([]string{"PATH=/usr/bin:/bin"}, s.env...),
		Stdin: []byte(s.stdin), Files: s.files, Streams: world.DefaultStreams(),
	}
}

// kernelDumpsInPlace reports whether the kernel writes a core into the working directory.
func kernelDumpsInPlace() bool {
	pattern, err := os.ReadFile("/proc/sys/kernel/core_pattern")
	var limit syscall.Rlimit
	return err == nil && strings.HasPrefix(string(pattern), "core") && !strings.Contains(string(pattern), "/") &&
		syscall.Getrlimit(syscall.RLIMIT_CORE, &limit) == nil && limit.Max == ^uint64(0)
}

// dump runs the known input in a throw-away directory, as nobody if we are root. The sandbox makes no cores.
func (s *subject) dump(ctx context.Context, byKernel bool) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	dir, err := os.MkdirTemp("", "binexec-crash")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	work, stdin := filepath.Join(dir, "work"), filepath.Join(dir, "stdin")
	uid, gid := world.HostIdentity()
	err = errors.Join(os.Chmod(dir, 0o755), os.WriteFile(stdin, []byte(s.stdin), 0o644), os.Mkdir(work, 0o755), os.Chown(work, int(uid), int(gid)))
	for _, link := range s.files {
		err = errors.Join(err, os.Symlink(string(link.Data), filepath.Join(work, link.Path)))
	}
	if err != nil {
		return err
	}
	words := s.dumpingCommand(byKernel)
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.Env = work, s.input().Env
	if os.Geteuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: gid}}
	}
	in, err := os.Open(stdin)
	if err != nil {
		return err
	}
	defer in.Close()
	command.Stdin = in
	out, end := command.CombinedOutput()
	cores, _ := filepath.Glob(filepath.Join(work, "core*"))
	if len(cores) != 1 {
		return errors.Join(fmt.Errorf("the known input left no core\n%s", out), end)
	}
	return rig.Command("install", "-m", "644", cores[0], s.core)
}

func (s *subject) dumpingCommand(byKernel bool) []string {
	if byKernel {
		return slices.Concat([]string{"bash", "-c", `ulimit -c unlimited && exec -a "$0" "$@"`, s.argv[0], s.program}, s.argv[1:])
	}
	// A program may handle one signal and die of another.
	gdb := []string{
		"gdb", "-nx", "-batch", "-ex", "set disable-randomization off", "-ex", "handle SIGSEGV nostop pass",
		"-ex", "handle " + world.SignalName(int(s.signal)) + " stop", "-ex", "run", "-ex", "gcore core", "--args", s.program,
	}
	return append(gdb, s.argv[1:]...)
}

// arguments returns what follows "binexec repro". A blind search is told the environment, which it cannot read from the core.
func (s *subject) arguments(blind bool) []string {
	args := []string{"--core", s.core}
	if !blind {
		return args
	}
	for _, entry := range s.env {
		args = append(args, "--env", entry)
	}
	return slices.Concat(args, []string{"--blind", "--", s.program}, s.blind)
}
