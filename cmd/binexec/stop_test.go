package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/binexec/binexec/posixmodel/world"
)

// stop-at SIGNAL PATTERN ARG... runs binexec, and sends it the signal once it has written a file that matches.
func stopAt(ts *testscript.TestScript, _ bool, args []string) {
	signal, ok := world.SignalNumber(args[0])
	if !ok {
		ts.Fatalf("no signal %s", args[0])
	}
	written := func() (times []time.Time) {
		paths, _ := filepath.Glob(ts.MkAbs(args[1]))
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil {
				times = append(times, info.ModTime())
			}
		}
		return times
	}
	before := written()
	command := exec.Command("binexec", args[2:]...)
	command.Dir, command.Stdout, command.Stderr = ts.MkAbs("."), ts.Stdout(), ts.Stderr()
	ts.Check(command.Start())
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for slices.Equal(written(), before) {
		select {
		case err := <-ended:
			ts.Fatalf("ended before the signal: %v", err)
		case <-time.After(time.Millisecond):
		}
	}
	ts.Check(command.Process.Signal(syscall.Signal(signal)))
	ts.Logf("ended with %v", <-ended)
}
