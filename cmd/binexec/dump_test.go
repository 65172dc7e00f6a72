package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// dump CORE STDIN PROGRAM ARG... runs one of the tests' own programs until it crashes, and keeps its core.
// gdb writes it where the kernel would put it elsewhere than in the working directory.
func dump(ts *testscript.TestScript, _ bool, args []string) {
	const script = `stdin=$1; shift; ulimit -S -s 8192 && ulimit -c unlimited && exec "$@" <"$stdin"`
	before, _ := filepath.Glob(ts.MkAbs("core*"))
	if len(before) > 0 {
		ts.Fatalf("%s is in the way", before[0])
	}
	if pattern, _ := os.ReadFile("/proc/sys/kernel/core_pattern"); strings.HasPrefix(string(pattern), "core") && !strings.Contains(string(pattern), "/") {
		_ = ts.Exec("sh", append([]string{"-c", script, "sh"}, args[1:]...)...) // it is meant to die
		if made, _ := filepath.Glob(ts.MkAbs("core*")); len(made) == 1 {
			ts.Check(os.Rename(made[0], ts.MkAbs(args[0])))
			return
		}
	}
	if _, err := exec.LookPath("gdb"); err != nil {
		testOf(ts).Skip("gdb is not installed, and the kernel writes no core here")
	}
	ts.Setenv("DUMPER", "gdb")
	run := "run " + strings.Join(args[3:], " ") + " <" + args[1]
	ts.Check(ts.Exec("gdb", "-nx", "-batch", "-ex", run, "-ex", "gcore "+args[0], args[2]))
}

func needsKernelCore(ts *testscript.TestScript, _ bool, _ []string) {
	if ts.Getenv("DUMPER") == "gdb" {
		testOf(ts).Skip("the kernel writes no core here")
	}
}
