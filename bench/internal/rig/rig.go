// Package rig holds what the benchmarks share: building, installing subjects, pinning to a core, and running binexec.
package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/binexec/binexec/internal/casestore"
)

// A Rig is a scratch directory with its own copy of binexec. Benchmarks run from the project's root.
type Rig struct {
	Dir     string
	Binexec string
}

// New builds binexec. The same source gives the same bytes, whatever the commit.
func New() (*Rig, error) {
	return with(func(binexec string) error {
		return Command("go", "build", "-trimpath", "-buildvcs=false", "-o", binexec, "./cmd/binexec")
	})
}

// From takes a copy of a binexec that is already built, so that a later build cannot disturb a benchmark.
func From(built string) (*Rig, error) {
	return with(func(binexec string) error {
		data, err := os.ReadFile(built)
		if err != nil {
			return err
		}
		return os.WriteFile(binexec, data, 0o755)
	})
}

func with(provide func(binexec string) error) (*Rig, error) {
	dir, err := os.MkdirTemp("", "binexec-bench")
	if err != nil {
		return nil, err
	}
	r := &Rig{Dir: dir, Binexec: filepath.Join(dir, "binexec")}
	if err := provide(r.Binexec); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close removes the scratch directory.
func (r *Rig) Close() { os.RemoveAll(r.Dir) }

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

// Compile builds a C file with gcc and returns the binary's path.
func (r *Rig) Compile(source string, flags ...string) (string, error) {
	binary := filepath.Join(r.Dir, filepath.Base(source)+".bin")
	return binary, Command("gcc", slices.Concat(flags, []string{"-o", binary, source})...)
}

// Search runs a searching command with one job on one core, and discards its cases.
func (r *Rig) Search(command string, args ...string) (summary casestore.Summary, elapsed time.Duration, err error) {
	cores, err := Cores()
	if err != nil {
		return summary, 0, err
	}
	return r.SearchOn(context.Background(), cores[0], command, args...)
}

// SearchOn is Search on a given core. Searches on different cores may run side by side.
func (r *Rig) SearchOn(ctx context.Context, core Core, command string, args ...string) (summary casestore.Summary, elapsed time.Duration, err error) {
	out := filepath.Join(r.Dir, fmt.Sprint("out", core))
	defer os.RemoveAll(out)
	return r.SearchInto(ctx, core, out, command, args...)
}

// SearchInto is SearchOn, but leaves the cases in the directory out.
func (r *Rig) SearchInto(ctx context.Context, core Core, out, command string, args ...string) (summary casestore.Summary, elapsed time.Duration, err error) {
	printed, messages, elapsed, err := core.timed(ctx, r.Binexec, append([]string{command, "--json", "-j1", "-o", out}, args...)...)
	if err == nil && json.Unmarshal(printed, &summary) != nil {
		err = fmt.Errorf("binexec %s %q gave no summary: %s", command, args, bytes.TrimSpace(messages))
	}
	return summary, elapsed, err
}

// Median returns the middle of some times, which it sorts.
func Median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
