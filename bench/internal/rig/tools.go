package rig

import (
	"fmt"
	"os/exec"
	"syscall"
)

// Command runs a tool. Its output shows only in the error.
func Command(name string, args ...string) error {
	_, err := Output(name, args...)
	return err
}

// Output runs a tool and returns what it printed.
func Output(name string, args ...string) (string, error) {
	out, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", name, err, out)
	}
	return string(out), nil
}

// RunBuild runs a long build, made by exec.CommandContext, so that all its processes end with the context.
func RunBuild(command *exec.Cmd, user *syscall.Credential) error {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: user}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, Tail(out))
	}
	return nil
}

// Tail returns as much of a tool's output as explains its failure.
func Tail(output []byte) []byte {
	const shown = 2000
	return output[max(0, len(output)-shown):]
}
