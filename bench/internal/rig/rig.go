// Package rig holds what the benchmarks share: building, pinning to a core, and running binexec.
package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/internal/casestore"
)

// A Rig is a scratch directory with a fresh build of binexec. Benchmarks run from the project's root.
type Rig struct {
	Dir     string
	Binexec string
}

// New builds binexec.
func New() (*Rig, error) {
	dir, err := os.MkdirTemp("", "binexec-bench")
	if err != nil {
		return nil, err
	}
	r := &Rig{Dir: dir, Binexec: filepath.Join(dir, "binexec")}
	return r, Command("go", "build", "-o", r.Binexec, "./cmd/binexec")
}

// Close removes the scratch directory.
func (r *Rig) Close() { os.RemoveAll(r.Dir) }

// Command runs a tool. Its output shows only in the error.
func Command(name string, args ...string) error {
	if out, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, out)
	}
	return nil
}

// Compile builds a C file with gcc and returns the binary's path.
func (r *Rig) Compile(source string, flags ...string) (string, error) {
	binary := filepath.Join(r.Dir, filepath.Base(source)+".bin")
	return binary, Command("gcc", slices.Concat(flags, []string{"-o", binary, source})...)
}

// Timed runs a command on one core, and returns its output and its time from start to exit.
// A status other than zero is no error.
func Timed(name string, args ...string) (stdout, stderr []byte, elapsed time.Duration, err error) {
	// A child inherits the affinity of the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &all); err != nil {
		return nil, nil, 0, err
	}
	for cpu := 0; one.Count() == 0; cpu++ {
		if all.IsSet(cpu) {
			one.Set(cpu)
		}
	}
	if err := unix.SchedSetaffinity(0, &one); err != nil {
		return nil, nil, 0, err
	}
	var out, messages bytes.Buffer
	command := exec.Command(name, args...)
	command.Stdout, command.Stderr = &out, &messages
	began := time.Now()
	if err := command.Run(); command.ProcessState == nil {
		return nil, nil, 0, err
	}
	return out.Bytes(), messages.Bytes(), time.Since(began), unix.SchedSetaffinity(0, &all)
}

// Search runs a searching command with one job on one core, and discards its cases.
func (r *Rig) Search(command string, args ...string) (summary casestore.Summary, elapsed time.Duration, err error) {
	out := filepath.Join(r.Dir, "out")
	defer os.RemoveAll(out)
	printed, messages, elapsed, err := Timed(r.Binexec, append([]string{command, "--json", "-j1", "-o", out}, args...)...)
	if err == nil && json.Unmarshal(printed, &summary) != nil {
		err = fmt.Errorf("binexec %s %q: %s", command, args, messages)
	}
	return summary, elapsed, err
}

// Median returns the middle of some times, which it sorts.
func Median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
