package sandbox

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/world"
)

func init() {
	if len(os.Args) == 1 && os.Args[0] == supervisorName && os.Getenv(supervisorEnv) != "" {
		serve()
		syscall.Exit(0)
	}
}

// A supervisor runs one guest at a time.
type supervisor struct {
	setup
	proc   *os.Root // the host's /proc
	stage  stage
	limits []limit
}

// A stage is where guests run.
type stage interface {
	// prepare returns the path of a fresh working directory.
	prepare() (string, error)
	// clear discards it.
	clear() error
	// streamDirs returns a directory for the files behind standard streams, and one with a ptmx.
	streamDirs() (files, terminals *os.File)
	// close removes what would outlast the supervisor.
	close()
}

func serve() {
	// Capabilities, tracing and the parent-death signal all belong to a thread.
	runtime.LockOSThread()
	decoder := gob.NewDecoder(os.NewFile(requestFD, "requests"))
	encoder := gob.NewEncoder(os.NewFile(responseFD, "responses"))

	s := new(supervisor)
	if decoder.Decode(&s.setup) != nil {
		return
	}
	err := s.start()
	if err == nil {
		defer s.stage.close()
	}
	if encoder.Encode(respond(world.Result{}, err)) != nil || err != nil {
		return
	}

	connected, disconnect := context.WithCancel(context.Background())
	requests := make(chan request)
	go func() {
		defer close(requests)
		defer disconnect()
		for {
			var req request
			if decoder.Decode(&req) != nil {
				return
			}
			requests <- req
		}
	}()
	for req := range requests {
		if encoder.Encode(respond(s.run(connected, req))) != nil {
			return
		}
	}
}

func (s *supervisor) start() (err error) {
	if s.proc, err = os.OpenRoot("/proc"); err != nil {
		return err
	}
	if self, _ := s.proc.Readlink("self"); self != strconv.Itoa(os.Getpid()) {
		return errors.New("/proc does not belong to this PID namespace")
	}
	if err := s.closeInheritedOnExec(); err != nil {
		return err
	}
	if s.CorePattern == "" {
		pattern, _ := s.proc.ReadFile("sys/kernel/core_pattern") // a kernel without it dumps no core
		s.CorePattern = string(pattern)
	}
	s.limits = s.guestLimits()
	unix.Umask(0)
	// The session keyring would follow the guest through every namespace. Where
	// this call is forbidden, so are those that read keys.
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0)

	if err := refuseVsock(); err != nil {
		return doing("filtering system calls", err)
	}
	if s.Isolated {
		s.stage, err = s.enterRoot()
	} else {
		s.stage, err = s.enterHost()
	}
	return err
}

// closeInheritedOnExec covers the pipes to the caller, and any descriptor that the caller's own parent left open.
func (s *supervisor) closeInheritedOnExec() error {
	entries, err := fs.ReadDir(s.proc.FS(), "self/fd")
	for _, e := range entries {
		if fd, err := strconv.Atoi(e.Name()); err == nil {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

// becomeGuestUser drops root to nobody. This thread keeps its capabilities; a guest loses them in execve.
func (s *supervisor) becomeGuestUser() error {
	if os.Geteuid() == s.UID {
		return nil
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var capabilities [2]unix.CapUserData
	err := inOrder(
		func() error { return unix.Capget(&header, &capabilities[0]) },
		func() error { return unix.Prctl(unix.PR_SET_KEEPCAPS, 1, 0, 0, 0) },
		func() error { return syscall.Setgroups(nil) },
		func() error { return syscall.Setresgid(s.GID, s.GID, s.GID) },
		func() error { return syscall.Setresuid(s.UID, s.UID, s.UID) },
		func() error {
			capabilities[0].Inheritable, capabilities[1].Inheritable = 0, 0 // which empties the ambient set too
			return unix.Capset(&header, &capabilities[0])
		},
	)
	return doing("becoming the user nobody", err)
}

func (s *supervisor) run(ctx context.Context, req request) (result world.Result, err error) {
	path, err := s.stage.prepare()
	if err != nil {
		return result, doing("making the working directory", err)
	}
	defer func() { err = errors.Join(err, doing("removing the working directory", s.stage.clear())) }()
	dir, err := os.Open(path)
	if err != nil {
		return result, err
	}
	defer dir.Close()
	if err := createFiles(dir, req.Input.Files); err != nil {
		return result, err
	}

	ctx, stop := context.WithTimeout(ctx, req.Timeout)
	defer stop()
	streams, err := openStreams(s.stage, req, stop)
	if err != nil {
		return result, doing("opening the standard streams", err)
	}
	result, err = s.execute(ctx, req, dir, streams)
	var tooMuchOutput bool
	result.Stdout, result.Stderr, tooMuchOutput = streams.finish()

	files, filesErr := collectFiles(dir, req.Input.Files)
	result.Files = files
	if tooMuchOutput || errors.Is(filesErr, errTooManyFiles) {
		result.Outcome, filesErr = world.Outcome{Kind: world.TimedOut}, nil
	}
	return result, errors.Join(err, doing("reading the working directory", filesErr))
}

// inOrder calls the steps until one fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// doing says what was being done when an error, if any, occurred.
func doing(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", what, err)
}
