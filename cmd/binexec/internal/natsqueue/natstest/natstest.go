// Package natstest runs a real nats-server on loopback for a test.
package natstest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/binexec/binexec/testbins/support/testbuild"
)

// A Server lasts as long as its test.
type Server struct {
	// Address is HOST:PORT.
	Address string

	t       testing.TB
	dir     string
	process *exec.Cmd
}

// Start runs a server with JetStream on a free port. config is added to its configuration.
func Start(t testing.TB, config string) *Server {
	t.Helper()
	s := &Server{t: t, dir: t.TempDir(), Address: "127.0.0.1:-1"}
	if !strings.Contains(config, "jetstream") {
		config = fmt.Sprintf("jetstream { store_dir: %q }\n%s", s.store(), config)
	}
	if err := os.WriteFile(filepath.Join(s.dir, "config"), []byte(config+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Stop(syscall.SIGKILL) })
	s.Resume()
	return s
}

// URL returns the address for a client with no credentials.
func (s *Server) URL() string { return "nats://" + s.Address }

func (s *Server) store() string { return filepath.Join(s.dir, "store") }

// Stop ends the server with a signal.
func (s *Server) Stop(signal os.Signal) {
	if s.process != nil {
		_ = s.process.Process.Signal(signal) // it may have ended
		_ = s.process.Wait()
		s.process = nil
	}
}

// Wipe removes all that a stopped server has stored.
func (s *Server) Wipe() {
	if err := os.RemoveAll(s.store()); err != nil {
		s.t.Fatal(err)
	}
}

// Resume starts a stopped server on the same port and store, and waits until it listens.
func (s *Server) Resume() {
	s.t.Helper()
	host, port, _ := strings.Cut(s.Address, ":")
	process := exec.Command(find(s.t), "-c", filepath.Join(s.dir, "config"), "-a", host, "-p", port)
	log, err := process.StderrPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.process = process
	var seen strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if _, address, ok := strings.Cut(lines.Text(), "Listening for client connections on "); ok {
			s.Address = address
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
		fmt.Fprintln(&seen, lines.Text())
	}
	s.t.Fatalf("nats-server did not start:\n%s", &seen)
}

// find also looks where Debian puts the server, which is not on an ordinary user's PATH.
func find(t testing.TB) string {
	t.Helper()
	if _, err := exec.LookPath("nats-server"); err != nil {
		return testbuild.Need(t, "/usr/sbin/nats-server")
	}
	return "nats-server"
}
