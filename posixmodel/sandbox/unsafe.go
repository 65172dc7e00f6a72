package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A hostStage runs guests in a temporary directory of the host.
type hostStage struct {
	dir, devices *os.File
}

func (s *supervisor) enterHost() (stage, error) {
	st := new(hostStage)
	var dir string
	return st, inOrder(
		s.becomeGuestUser,
		// Without a PID namespace, adopting a guest's orphans is the way to find them.
		func() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) },
		func() (err error) { st.devices, err = os.Open("/dev"); return err },
		func() (err error) { dir, err = os.MkdirTemp(s.TempDir, "binexec-run-"); return err },
		func() (err error) { st.dir, err = os.Open(dir); return err },
	)
}

func (st *hostStage) workDir() string { return filepath.Join(st.dir.Name(), "workdir") }

func (st *hostStage) prepare() (string, error) { return st.workDir(), os.Mkdir(st.workDir(), 0o755) }

func (st *hostStage) clear() error { return os.RemoveAll(st.workDir()) }

func (st *hostStage) streamDirs() (files, terminals *os.File) { return st.dir, st.devices }

func (st *hostStage) close() { _ = os.RemoveAll(st.dir.Name()) }

// killOrphans kills and reaps every process that the supervisor has adopted.
func (s *supervisor) killOrphans() {
	for {
		pid, err := unix.Wait4(-1, nil, unix.WALL|unix.WNOHANG, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if pid == 0 {
			for _, child := range s.children() {
				_ = unix.Kill(child, unix.SIGKILL) // a child's PID cannot be reused before it is reaped
			}
			_ = unix.Nanosleep(&unix.Timespec{Nsec: 100_000}, nil)
		}
	}
}

func (s *supervisor) children() []int {
	self := strconv.Itoa(os.Getpid())
	entries, _ := fs.ReadDir(s.proc.FS(), ".")
	var pids []int
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			if status, _ := s.proc.ReadFile(e.Name() + "/status"); strings.Contains(string(status), "\nPPid:\t"+self+"\n") {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}
