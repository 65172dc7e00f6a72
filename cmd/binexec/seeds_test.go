package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// isSealed is the format that testdata/sealed.c accepts.
func isSealed(data []byte) bool {
	return len(data) >= 24 && bytes.HasPrefix(data, []byte("\x89SEAL\r\n\x1a")) && binary.LittleEndian.Uint32(data[20:]) == crc32.ChecksumIEEE(data[:20])
}

// aflEnv lets afl-fuzz start on any machine.
func aflEnv() []string {
	return append(world.DefaultEnv(), "AFL_NO_UI=1", "AFL_NO_AFFINITY=1", "AFL_SKIP_CPUFREQ=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1")
}

// openSandbox skips the test where there can be none.
func openSandbox(t testing.TB, program string, mounts ...string) *sandbox.Sandbox {
	t.Helper()
	return sandboxtest.Of(t, program, world.ViewOptions{Mounts: mounts})
}

// startAFL runs afl-fuzz in the sandbox until the test ends. The channel tells of an earlier end.
func startAFL(t *testing.T, source, syncDir string) <-chan string {
	t.Helper()
	instrumented := filepath.Join(t.TempDir(), "instrumented")
	if out, err := exec.Command(testbuild.Need(t, "afl-clang-fast"), "-o", instrumented, source).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	target, err := os.ReadFile(instrumented)
	check(t, err)
	in := world.Input{
		Argv:    []string{"afl-fuzz", "-M", "main", "-s1", "-t5000", "-i", "in", "-o", syncDir, "--", "./target", "@@"},
		Env:     append(aflEnv(), "AFL_IMPORT_FIRST=1", "AFL_SYNC_TIME=1", "AFL_DISABLE_TRIM=1"),
		Streams: world.DefaultStreams(),
	}
	in.Files, err = world.Tree([]world.File{
		{Path: "target", Mode: syscall.S_IFREG | 0o755, Data: target},
		{Path: "in/seed", Mode: syscall.S_IFREG | 0o644, Data: []byte("twenty-four plain bytes.")},
	})
	check(t, err)
	box := openSandbox(t, testbuild.Need(t, "afl-fuzz"), syncDir)

	ended := make(chan string, 1)
	go func() {
		defer close(ended)
		result, err := box.Run(t.Context(), in, sandbox.Options{Writable: []string{syncDir}, Timeout: 2 * time.Minute})
		ended <- fmt.Sprintf("%v, %v\n%s%s", result.Outcome, err, result.Stdout, result.Stderr)
	}()
	t.Cleanup(func() { <-ended })
	return ended
}

func TestARunningAFLImportsAnInputWithMagicAndChecksum(t *testing.T) {
	const source = "testdata/sealed.c"
	syncDir, err := os.MkdirTemp("", "sync")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(syncDir) })
	check(t, os.Chmod(syncDir, 0o777))
	program := testbuild.File(t, source, "-O1", "-s")

	var output bytes.Buffer
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	member := exec.CommandContext(ctx, "binexec", "seeds", "--afl", syncDir, "--name", "solver", "-o", t.TempDir(), "--", program, "@@")
	member.Stdout, member.Stderr, member.WaitDelay = &output, &output, time.Minute
	member.Cancel = func() error { return member.Process.Signal(os.Interrupt) }
	leave := func() string {
		interrupt()
		return fmt.Sprintf("%v\n%s", member.Wait(), &output)
	}

	ended := startAFL(t, source, syncDir)
	await := func(pattern string, wanted func(path string) bool) (problem string) {
		for {
			paths, _ := filepath.Glob(filepath.Join(syncDir, "main/queue", pattern))
			if slices.ContainsFunc(paths, wanted) {
				return ""
			}
			select {
			case how := <-ended:
				return "afl-fuzz ended with no " + pattern + ": " + how
			case <-time.After(20 * time.Millisecond):
			}
		}
	}
	// binexec leaves an entry alone while it may still be being written.
	hasSettled := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 0 && time.Since(info.ModTime()) > 2*time.Second
	}
	if problem := await("id:000000*", hasSettled); problem != "" {
		t.Fatal(problem)
	}
	check(t, member.Start())
	problem := await("*sync:solver*", func(path string) bool {
		data, _ := os.ReadFile(path)
		return isSealed(data)
	})
	if said := leave(); problem != "" || !member.ProcessState.Success() || strings.Contains(said, "Read 0 ") || !strings.Contains(said, "solver/queue") {
		t.Errorf("%s\nbinexec: %s", problem, said)
	}
}

func TestACampaignChangesTheDefaults(t *testing.T) {
	for options, want := range map[string]engine.Options{
		"":                         {Time: time.Minute},
		"--afl sync":               {Jobs: 1, Waits: true},
		"--afl sync -j3 --time 60": {Jobs: 3, Time: time.Minute, Waits: true},
	} {
		flags := newSeedsFlags()
		command := flags.command()
		check(t, command.ParseFlags(strings.Fields(options)))
		check(t, flags.settle(command))
		if got := flags.options; got.Jobs != want.Jobs || got.Time != want.Time || got.Waits != want.Waits {
			t.Errorf("%q: %+v", options, got)
		}
	}
}

func TestTheInputFileTakesThePlaceOfItsWord(t *testing.T) {
	for _, c := range []struct{ args, suffix, want, file string }{
		{"p -a", "", "p -a", ""},
		{"@@ @@ --from=@@ -- @@", "", "@@ input --from=input -- @@", "input"},
		{"p @@", "png", "p input.png", "input.png"},
		{"p @@", ".tar.gz", "p input.tar.gz", "input.tar.gz"},
	} {
		if got, file := placeFile(strings.Fields(c.args), c.suffix); strings.Join(got, " ") != c.want || file != c.file {
			t.Errorf("%+v: %q, %q", c, got, file)
		}
	}
}

func TestTheProgressLineOfSeeds(t *testing.T) {
	p := engine.Progress{Elapsed: 12 * time.Second, Waiting: 4, Cases: 6, RunsPerSecond: 7.2}
	if got, want := seedsProgressLine(p, testcase.Seeds{Read: 1, Solved: 2, Written: 3, Edges: 5}), "12s  read 1  solved 2  written 3  waiting 4  edges 5  cases 6  runs 7/s"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestManyInputsPassedOverForOneReasonHideNoOther(t *testing.T) {
	var out strings.Builder
	n := &notes{out: &out, reasons: map[string]int{}}
	for range mostListed + 2 {
		n.passOver("a", "is empty")
	}
	n.passOver("b\x1b[2J", "hangs")
	n.sumUp()
	got := out.String()
	if strings.Count(got, "\n") != mostListed+2 || !strings.Contains(got, "hangs") || !strings.Contains(got, "2 more") || strings.Contains(got, "\x1b") {
		t.Errorf("got %q", got)
	}
}
