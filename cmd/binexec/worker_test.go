package main

import (
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/binexec/binexec/cmd/binexec/internal/natsqueue/natstest"
)

// start-nats [CONFIG] runs a server, and sets $NATS to its HOST:PORT.
func startNATS(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv("NATS", natstest.Start(testOf(ts), strings.Join(args, "\n")).Address)
}

func TestACampaignOutlivesAWorkerAndItsServer(t *testing.T) {
	t.Parallel()
	server, s := natstest.Start(t, ""), newTokensSearch(t)
	s.bytes = 6
	var workers []*process
	for range 3 {
		w := start(t, "worker", "-j1", "--nats", server.URL())
		w.await(t, func() bool { return strings.Contains(w.said(), "waiting for campaigns") })
		workers = append(workers, w)
	}
	starter := start(t, s.words("--nats", server.URL(), "--workers-only", "--time", "10m")...)
	for _, w := range workers {
		starter.await(t, func() bool { return strings.Contains(w.said(), "joined") })
	}
	starter.await(t, s.has(1))
	workers[0].end(syscall.SIGKILL)
	server.Stop(syscall.SIGKILL)
	starter.await(t, func() bool { return strings.Contains(starter.said(), "lost the NATS server") })
	server.Resume()

	if status := starter.end(0); status != 0 || !strings.Contains(starter.said(), "is back") {
		t.Fatalf("status %d: %s", status, starter.said())
	}
	s.expectWhole(t, starter.stdout.Bytes())
	for _, w := range workers[1:] {
		if status := w.end(syscall.SIGTERM); status != 0 {
			t.Errorf("a worker ended with status %d: %s", status, w.said())
		}
	}
}
