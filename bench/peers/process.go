package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A line is printed by a process, at some time after its start.
type line struct {
	text []byte
	at   time.Duration
}

// An ending says how a process went.
type ending struct {
	elapsed time.Duration
	peak    int64 // resident bytes
	killed  bool
	aborted bool
	failure error // a status other than zero, with the messages
}

// follow runs a command on one core until it exits, the limit passes, or hear has had enough.
func follow(ctx context.Context, core rig.Core, limit time.Duration, argv []string, hear func(line) (enough bool)) (ending, error) {
	limited, kill := context.WithTimeout(ctx, limit)
	defer kill()
	command := exec.CommandContext(limited, argv[0], argv[1:]...)
	var messages bytes.Buffer
	command.Stderr = &messages
	command.WaitDelay = time.Second // its children may hold the pipe
	stdout, err := command.StdoutPipe()
	if err != nil {
		return ending{}, err
	}
	began := time.Now()
	if err := core.Start(command); err != nil {
		return ending{}, err
	}
	// Lines are timed as they come, however long hear takes over an earlier one.
	lines := make(chan line, 1024)
	go func() {
		defer close(lines)
		for reader := bufio.NewReader(stdout); ; {
			text, err := reader.ReadBytes('\n')
			if err != nil {
				return
			}
			lines <- line{text, time.Since(began)}
		}
	}()
	enough := false
	for l := range lines {
		if enough = enough || hear(l); enough {
			kill()
		}
	}
	err = command.Wait()
	if command.ProcessState == nil {
		return ending{}, err
	}
	e := ending{elapsed: time.Since(began), killed: err != nil && limited.Err() != nil}
	if usage, ok := command.ProcessState.SysUsage().(*syscall.Rusage); ok {
		e.peak = usage.Maxrss << 10
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && !e.killed {
		status, _ := exit.Sys().(syscall.WaitStatus)
		e.aborted = status.Signal() == syscall.SIGABRT
		e.failure = fmt.Errorf("%w: %s", exit, bytes.TrimSpace(messages.Bytes()))
	}
	return e, ctx.Err()
}
