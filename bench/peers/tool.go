package main

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// The tools, as the tables name them.
const (
	native      = "native"
	qemu        = "qemu-user"
	binexec     = "binexec"
	angr        = "angr"
	angrUnicorn = "angr, unicorn"
	triton      = "Triton"
)

// A tool is something that runs programs.
type tool struct {
	name    string
	rounds  int      // of compute.c: some seconds' worth, or else one
	prefix  []string // of a command that is to run concretely
	files   []string // its results hold for as long as these stay the same
	attempt func(context.Context, rig.Core, task, time.Duration) (result, error)
}

func (t tool) explores() bool { return t.name != native && t.name != qemu }

// A result is what a tool made of a task.
type result struct {
	Elapsed  time.Duration
	StartUp  time.Duration // Python's start and imports
	Peak     int64         // resident bytes
	TimedOut bool
	Failure  string // why it stopped early with nothing to show

	Output string // of a concrete run
	Paths  uint64
	Wrong  int // answers that did not get there natively
}

// plainTool runs a program concretely, under a command or none.
func plainTool(name string, rounds int, prefix ...string) tool {
	attempt := func(ctx context.Context, core rig.Core, t task, limit time.Duration) (r result, err error) {
		end, err := follow(ctx, core, limit, slices.Concat(prefix, []string{t.Program}, t.Args), func(l line) bool {
			r.Output += string(l.text)
			return false
		})
		r.Elapsed, r.Peak, r.TimedOut = end.elapsed, end.peak, end.killed
		return r, cmp.Or(err, end.failure)
	}
	return tool{name: name, rounds: rounds, prefix: prefix, files: prefix[:min(1, len(prefix))], attempt: attempt}
}

// concreteTools returns the native run, qemu-user and binexec.
func concreteTools(r *rig.Rig) ([]tool, error) {
	emulator, err := qemuTool()
	return []tool{plainTool(native, 4000), emulator, binexecTool(r)}, err
}

func qemuTool() (tool, error) {
	root, err := rig.Debian("qemu-user", "libcapstone4", "libglib2.0-0", "libnuma1", "liburing2")
	program := filepath.Join(root, "usr/bin/qemu-x86_64")
	if root == "/" {
		return plainTool(qemu, 2000, program), err
	}
	t := plainTool(qemu, 2000, "/lib64/ld-linux-x86-64.so.2", "--library-path", filepath.Join(root, "usr/lib/x86_64-linux-gnu"), program)
	t.files = []string{program}
	return t, err
}
