package rig

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// A Core is a processor, as Linux numbers them.
type Core int

// Cores returns the cores that this process may use.
func Cores() ([]Core, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, err
	}
	var cores []Core
	for cpu := 0; len(cores) < allowed.Count(); cpu++ {
		if allowed.IsSet(cpu) {
			cores = append(cores, Core(cpu))
		}
	}
	return cores, nil
}

// Timed runs a command on one core, and returns its output and its time from start to exit.
// A status other than zero is no error.
func Timed(name string, args ...string) (stdout, stderr []byte, elapsed time.Duration, err error) {
	cores, err := Cores()
	if err != nil {
		return nil, nil, 0, err
	}
	return cores[0].timed(context.Background(), name, args...)
}

func (c Core) timed(ctx context.Context, name string, args ...string) (stdout, stderr []byte, elapsed time.Duration, err error) {
	// A child inherits the affinity of the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &all); err != nil {
		return nil, nil, 0, err
	}
	one.Set(int(c))
	if err := unix.SchedSetaffinity(0, &one); err != nil {
		return nil, nil, 0, err
	}
	defer func() { err = errors.Join(err, unix.SchedSetaffinity(0, &all)) }()

	var out, messages bytes.Buffer
	command := exec.CommandContext(ctx, name, args...)
	command.Stdout, command.Stderr = &out, &messages
	command.WaitDelay = time.Second // its children may hold the pipes
	began := time.Now()
	if err := command.Run(); command.ProcessState == nil {
		return nil, nil, 0, err
	}
	return out.Bytes(), messages.Bytes(), time.Since(began), context.Cause(ctx)
}
