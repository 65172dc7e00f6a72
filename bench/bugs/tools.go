package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A tool looks for errors until it is stopped.
type tool struct {
	name, title string
	script      string // of a peer; its arguments are the program, the directory for output and the seed
	findings    string // a pattern for the inputs that it reports, in that directory
}

func tools() []tool {
	return []tool{
		{name: "afl", title: "AFL++", findings: "default/crashes/id*", script: `exec afl-fuzz -i in -o "$2" -s "$3" -t 1000 -- "$1" >&2`},
		// libFuzzer ends at any error, which may not be the one that is sought.
		{name: "libfuzzer", title: "libFuzzer", findings: "crash-*", script: `
for seed in $(seq "$3"0000 "$3"9999); do
	ASAN_OPTIONS=detect_leaks=0:symbolize=0 "$1" -seed="$seed" -timeout=1 -artifact_prefix="$2/" in >/dev/null 2>&1
done`},
		{name: "binexec", title: "binexec", findings: "cases/*/stdin"},
		{name: "stripped", title: "binexec, stripped", findings: "cases/*/stdin"},
	}
}

func (t tool) isPeer() bool { return t.script != "" }

func (t trial) runPeer(ctx context.Context, core rig.Core, out string) error {
	result, err := rig.Fuzzing{
		Script: t.tool.script, Args: []string{t.program(t.tool.name), out, fmt.Sprint(t.seed)}, Corpus: [][]byte{[]byte(t.start)},
		Directories: []string{t.dir}, Writable: []string{out}, Limit: t.patience() + time.Minute,
	}.Run(ctx, core)
	if err != nil {
		return err
	}
	return fmt.Errorf("it ended early (%v): %s", result.Outcome, rig.Tail(result.Stderr))
}

func (t trial) runBinexec(ctx context.Context, core rig.Core, dir, out string) error {
	start := filepath.Join(dir, "start")
	if err := os.WriteFile(start, []byte(t.start), 0o644); err != nil {
		return err
	}
	args := append([]string{"seeds", "--fail-on", "crash", "-j1", "-o", out, "--in", start, "--seed", fmt.Sprint(t.seed), "--time", t.patience().String()}, strings.Fields(t.flags)...)
	command := exec.CommandContext(ctx, t.binexec, append(args, "--entry", "LLVMFuzzerTestOneInput", "--", t.program(t.tool.name))...)
	var messages bytes.Buffer
	command.Env, command.Stderr, command.WaitDelay = append(os.Environ(), "TMPDIR="+dir), &messages, time.Second
	if err := core.Start(command); err != nil {
		return err
	}
	if err := command.Wait(); err != nil && command.ProcessState.ExitCode() != 1 { // which stands for a finding
		return fmt.Errorf("%w: %s", err, rig.Tail(messages.Bytes()))
	}
	return nil
}
