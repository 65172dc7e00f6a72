// Package rig holds what the benchmarks share: flags, installing subjects, running binexec on a core, saved results and tables.
package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/binexec/binexec/search/testcase"
)

// A Rig is a scratch directory with its own copy of binexec. Benchmarks run from the project's root.
type Rig struct {
	Dir     string
	Binexec string
}

// New takes a copy of a binexec that is built, so that a later build cannot disturb a benchmark.
// If built is empty it builds one; the same source then gives the same bytes, whatever the commit.
func New(built string) (*Rig, error) {
	dir, err := os.MkdirTemp("", "binexec-bench")
	if err != nil {
		return nil, err
	}
	r := &Rig{Dir: dir, Binexec: filepath.Join(dir, "binexec")}
	if built == "" {
		err = Command("go", "build", "-trimpath", "-buildvcs=false", "-o", r.Binexec, "./cmd/binexec")
	} else {
		err = Command("install", "--", built, r.Binexec)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close removes the scratch directory.
func (r *Rig) Close() { os.RemoveAll(r.Dir) }

// Compile builds a C file with gcc and returns the binary's path.
func (r *Rig) Compile(source string, flags ...string) (string, error) {
	binary := filepath.Join(r.Dir, filepath.Base(source)+".bin")
	return binary, Command("gcc", slices.Concat(flags, []string{"-o", binary, source})...)
}

// SearchOn runs a searching command with one job on a core, and discards its cases. Searches on different cores may run side by side.
func (r *Rig) SearchOn(ctx context.Context, core Core, command string, args ...string) (summary testcase.Summary, elapsed time.Duration, err error) {
	out := filepath.Join(r.Dir, fmt.Sprint("out", core))
	defer os.RemoveAll(out)
	return r.SearchInto(ctx, core, out, command, args...)
}

// SearchInto is SearchOn, but leaves the cases in the directory out.
func (r *Rig) SearchInto(ctx context.Context, core Core, out, command string, args ...string) (summary testcase.Summary, elapsed time.Duration, err error) {
	used, err := Measure(ctx, []Core{core}, r.Binexec, append([]string{command, "--json", "-j1", "-o", out}, args...)...)
	if err == nil && json.Unmarshal(used.Stdout, &summary) != nil {
		err = fmt.Errorf("binexec %s %q gave no summary: %s", command, args, bytes.TrimSpace(used.Stderr))
	}
	return summary, used.Elapsed, err
}
