package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// A tokensSearch covers tokens.c, with a case for each path. There are four ways at each byte.
type tokensSearch struct {
	program, out string
	bytes        int
}

func newTokensSearch(t *testing.T) tokensSearch {
	return tokensSearch{testbuild.File(t, "../../testbins/workloads/tokens.c", "-O0"), filepath.Join(t.TempDir(), "out"), 5}
}

func (s tokensSearch) words(options ...string) []string {
	return slices.Concat([]string{"cover", "--json", "--keep", "all", "--native", "off", "-o", s.out}, options, []string{"--", s.program, "--sym-stdin", strconv.Itoa(s.bytes)})
}

// A process is a binexec that runs beside the test.
type process struct {
	*exec.Cmd
	stdout bytes.Buffer
	log    string // the file that has its standard error
	ended  chan struct{}
}

func start(t *testing.T, args ...string) *process {
	t.Helper()
	dir := t.TempDir()
	p := &process{Cmd: exec.Command("binexec", args...), log: filepath.Join(dir, "log"), ended: make(chan struct{})}
	log, err := os.Create(p.log)
	check(t, err)
	defer log.Close()
	p.Dir, p.Stdout, p.Stderr, p.Env = dir, &p.stdout, log, append(os.Environ(), "XDG_CACHE_HOME="+dir)
	check(t, p.Start())
	go func() {
		_ = p.Wait() // ProcessState has it
		close(p.ended)
	}()
	t.Cleanup(func() { p.end(syscall.SIGKILL) })
	return p
}

func (p *process) said() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

func (p *process) await(t *testing.T, holds func() bool) {
	t.Helper()
	for !holds() {
		select {
		case <-p.ended:
			t.Fatalf("ended early, with %v: %s%s", p.ProcessState, p.said(), &p.stdout)
		case <-time.After(time.Millisecond):
		}
	}
}

// end sends a signal, unless it is zero, and returns the exit status.
func (p *process) end(signal syscall.Signal) int {
	_ = p.Process.Signal(signal) // it may have ended
	<-p.ended
	return p.ProcessState.ExitCode()
}

func (s tokensSearch) has(cases int) func() bool {
	return func() bool {
		written, _ := testcase.List(s.out)
		return len(written) >= cases
	}
}

// stopAt sends a signal once there are so many cases, and returns what was printed.
func (s tokensSearch) stopAt(t *testing.T, cases int, signal syscall.Signal, options ...string) []byte {
	t.Helper()
	p := start(t, s.words(options...)...)
	p.await(t, s.has(cases))
	if status := p.end(signal); status != 0 && signal != syscall.SIGKILL {
		t.Fatalf("after %v: status %d: %s", signal, status, p.said())
	}
	return p.stdout.Bytes()
}

func (s tokensSearch) finish(t *testing.T) {
	t.Helper()
	text, err := exec.Command("binexec", s.words("--resume")...).Output()
	check(t, err)
	s.expectWhole(t, text)
}

// expectWhole expects each path to have been counted once and to have one whole case.
func (s tokensSearch) expectWhole(t *testing.T, summary []byte) {
	t.Helper()
	var sum testcase.Summary
	check(t, json.Unmarshal(summary, &sum))
	dirs, err := testcase.List(s.out)
	check(t, err)
	paths := map[string]bool{}
	for _, dir := range dirs {
		c, err := testcase.Load(dir)
		check(t, err)
		paths[kindsOf(c.Input.Stdin)] = true
	}
	if all := 1 << (2 * s.bytes); sum.Verdict != "exhausted" || sum.Paths != uint64(all) || sum.Cases != all || len(dirs) != all || len(paths) != all {
		t.Errorf("%d cases for %d paths; %s", len(dirs), len(paths), summary)
	}
}

// kindsOf names the branch that tokens.c takes for each byte.
func kindsOf(input []byte) (kinds string) {
	for _, b := range input {
		switch {
		case b-'0' < 10:
			kinds += "0"
		case (b|0x20)-'a' < 26:
			kinds += "a"
		case b == ' ':
			kinds += " "
		default:
			kinds += "?"
		}
	}
	return kinds
}

func TestASearchGoesOnAfterSignals(t *testing.T) {
	t.Parallel()
	s := newTokensSearch(t)
	for i, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGKILL, syscall.SIGHUP} {
		options := []string{"--resume"}[:min(i, 1)]
		var sum testcase.Summary
		if text := s.stopAt(t, 100*(i+1), signal, options...); signal != syscall.SIGKILL && (json.Unmarshal(text, &sum) != nil || sum.Verdict != "unknown") {
			t.Errorf("after %v: %s", signal, text)
		}
	}
	s.finish(t)
	s.finish(t)
}

func TestASearchUnderNohupOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	s := newTokensSearch(t)
	var summary bytes.Buffer
	search := exec.CommandContext(t.Context(), testbuild.Need(t, "nohup"), append([]string{"binexec"}, s.words()...)...)
	search.Stdout = &summary
	check(t, search.Start())
	for !s.has(10)() {
		time.Sleep(time.Millisecond)
	}
	check(t, search.Process.Signal(syscall.SIGHUP))
	check(t, search.Wait())
	s.expectWhole(t, summary.Bytes())
}

func TestASearchGoesOnAfterAFullDisk(t *testing.T) {
	t.Parallel()
	s, small := newTokensSearch(t), t.TempDir()
	if err := exec.Command(testbuild.Need(t, "unshare"), "-rm", "true").Run(); err != nil {
		t.Skip("no user namespace in which to mount a small file system: ", err)
	}
	const script = `small=$1 out=$2; shift 2; mount -t tmpfs -o size=2m none "$small" || exit; binexec "$@"; echo "status $?"; cp -a "$small/out" "$out"`
	words := tokensSearch{s.program, filepath.Join(small, "out"), s.bytes}.words()
	text, err := exec.Command("unshare", slices.Concat([]string{"-rm", "sh", "-c", script, "sh", small, s.out}, words)...).CombinedOutput()
	if err != nil || !strings.Contains(string(text), "no space left on device") || !strings.Contains(string(text), "status 2") || !strings.Contains(string(text), `"verdict": "unknown"`) ||
		!strings.Contains(string(text), `"failure": "`) {
		t.Fatalf("%v: %s", err, text)
	}
	s.finish(t)
}

func TestAChangedProgramIsRefusedEvenAfterAnEarlyDeath(t *testing.T) {
	t.Parallel()
	s := newTokensSearch(t)
	data, err := os.ReadFile(s.program)
	check(t, err)
	s.program = filepath.Join(t.TempDir(), "tokens")
	check(t, os.WriteFile(s.program, data, 0o755))
	s.stopAt(t, 1, syscall.SIGKILL)
	check(t, os.WriteFile(s.program, append(data, 0), 0o755))
	command := exec.Command("binexec", s.words("--resume")...)
	if text, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != statusBadUsage || !strings.Contains(string(text), "the program changed") {
		t.Errorf("%v: %s", command.ProcessState, text)
	}
}
