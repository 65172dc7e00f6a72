package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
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

// FirstCores returns as many cores as a flag asks for.
func FirstCores(flag string, count int) ([]Core, error) {
	cores, err := Cores()
	if err != nil {
		return nil, err
	}
	if count < 1 || count > len(cores) {
		return nil, fmt.Errorf("%s must be from 1 to %d, the number of cores", flag, len(cores))
	}
	return cores[:count], nil
}

// Start starts a command that stays on this core.
func (c Core) Start(command *exec.Cmd) error { return startOn([]Core{c}, command) }

func startOn(cores []Core, command *exec.Cmd) (err error) {
	// A child inherits the affinity of the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, chosen unix.CPUSet
	if err := unix.SchedGetaffinity(0, &all); err != nil {
		return err
	}
	for _, c := range cores {
		chosen.Set(int(c))
	}
	if err := unix.SchedSetaffinity(0, &chosen); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unix.SchedSetaffinity(0, &all)) }()
	return command.Start()
}

// A Usage is what a command printed and what it cost.
type Usage struct {
	Stdout, Stderr []byte
	Elapsed        time.Duration // from start to exit
	CPU            time.Duration // user and system, with that of the children that it waited for
	PeakBytes      uint64        // the most that one of its processes had resident
}

// Measure runs a command on some cores. A status other than zero is no error.
func Measure(ctx context.Context, cores []Core, name string, args ...string) (used Usage, err error) {
	var out, messages bytes.Buffer
	command := exec.CommandContext(ctx, name, args...)
	command.Stdout, command.Stderr = &out, &messages
	command.WaitDelay = time.Second // its children may hold the pipes
	began := time.Now()
	if err := startOn(cores, command); err != nil {
		return used, err
	}
	if err := command.Wait(); command.ProcessState == nil {
		return used, err
	}
	used = Usage{Stdout: out.Bytes(), Stderr: messages.Bytes(), Elapsed: time.Since(began)}
	used.CPU = command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	if usage, ok := command.ProcessState.SysUsage().(*syscall.Rusage); ok {
		used.PeakBytes = uint64(usage.Maxrss) << 10
	}
	return used, context.Cause(ctx)
}
