package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// A step is a command of a console block, and some of the lines that it prints.
type step struct {
	command string
	status  int
	shown   []string
}

func stepsOf(t *testing.T, page string) (steps []step) {
	t.Helper()
	text, err := os.ReadFile(page)
	check(t, err)
	inBlock := false
	for line := range strings.SplitSeq(string(text), "\n") {
		command, isCommand := strings.CutPrefix(line, "$ ")
		switch {
		case line == "```console" || inBlock && line == "```":
			inBlock = !inBlock
		case !inBlock && (strings.HasPrefix(line, "```") || strings.HasPrefix(line, "    ")):
			t.Errorf("%q is outside a console block, so it would not be run", line)
		case inBlock && isCommand:
			_, stated, _ := strings.Cut(command, "# exits with ")
			status, _ := strconv.Atoi(stated)
			steps = append(steps, step{command: command, status: status})
		case inBlock:
			last := &steps[len(steps)-1]
			last.shown = append(last.shown, line)
		}
	}
	return steps
}

// pattern lets numbers and spacing vary, and "..." stand for any text.
func (s step) pattern() *regexp.Regexp {
	free := regexp.MustCompile(`(\\\.){3}|\b(0x[0-9a-f]+|\d+)\b| +`)
	var lines []string
	for _, line := range s.shown {
		lines = append(lines, free.ReplaceAllStringFunc(regexp.QuoteMeta(strings.TrimSpace(line)), func(part string) string {
			switch part[0] {
			case '\\':
				return ".*"
			case ' ':
				return `\s+`
			}
			return "[0-9a-fx]+"
		}))
	}
	return regexp.MustCompile(strings.Join(lines, `(?s:.*)`))
}

// newTree makes what looks like the top of the source tree. The sandbox's user can write to it.
func newTree(t *testing.T) string {
	t.Helper()
	top, err := filepath.Abs("../..")
	check(t, err)
	dir, err := os.MkdirTemp("", "docs")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	check(t, os.Chmod(dir, 0o777))
	check(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(top, "examples"))))
	check(t, os.Symlink(filepath.Join(top, "bin"), filepath.Join(dir, "bin")))
	// This test is part of make test, which it can therefore only rehearse.
	makefile := fmt.Sprintf("build:; $(MAKE) -C %q build\ntest:; $(MAKE) -C %[1]q --dry-run test\n", top)
	check(t, os.WriteFile(filepath.Join(dir, "Makefile"), []byte(makefile), 0o644))
	return dir
}

func (s step) run(t *testing.T, dir string) (output string, status int) {
	t.Helper()
	for _, tool := range []string{"make", "gdb", "busybox", "afl-clang-fast", "afl-fuzz"} {
		if slices.Contains(strings.Fields(s.command), tool) {
			testbuild.Need(t, tool)
		}
	}
	if strings.HasPrefix(s.command, "afl-fuzz") {
		return s.fuzzInSandbox(t, dir)
	}
	shell := exec.Command("sh", "-c", s.command)
	shell.Dir = dir
	text, err := shell.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		check(t, err)
	}
	return string(text), shell.ProcessState.ExitCode()
}

func (s step) fuzzInSandbox(t *testing.T, dir string) (output string, status int) {
	t.Helper()
	in := world.Input{Argv: []string{"sh", "-c", `cd "$0" && exec ` + s.command, dir}, Env: aflEnv(), Streams: world.DefaultStreams()}
	box := openSandbox(t, "/bin/sh", dir)
	result, err := box.Run(t.Context(), in, sandbox.Options{Writable: []string{dir}, Timeout: 2 * time.Minute})
	check(t, err)
	if result.Outcome.Kind != world.Exited {
		t.Fatalf("%s: %v", s.command, result.Outcome)
	}
	return string(result.Stdout) + string(result.Stderr), result.Outcome.Status
}

func TestTheCommandsOfTheReadmeAndTheWalkThroughs(t *testing.T) {
	t.Parallel()
	openSandbox(t, "/usr/bin/true")
	pages, err := filepath.Glob("../../docs/walk-*.md")
	if err != nil || len(pages) == 0 {
		t.Fatal("no walk-through: ", err)
	}
	for _, page := range append(pages, "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			dir, steps := newTree(t), stepsOf(t, page)
			if len(steps) == 0 {
				t.Fatal("no command")
			}
			for _, s := range steps {
				if output, status := s.run(t, dir); status != s.status || !s.pattern().MatchString(output) {
					t.Fatalf("$ %s\nended with %d, and printed:\n%s\nThe page shows:\n%s", s.command, status, output, strings.Join(s.shown, "\n"))
				}
			}
		})
	}
}

func TestTheManualsLinks(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	check(t, err)
	link, heading, dropped := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		check(t, err)
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			path, anchor := page, match[2]
			if match[1] != "" {
				path = filepath.Join(filepath.Dir(page), match[1])
			}
			_, err := os.Stat(path)
			linked, _ := os.ReadFile(path)
			hasAnchor := slices.ContainsFunc(heading.FindAllStringSubmatch(string(linked), -1), func(h []string) bool {
				return strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			})
			if err != nil || anchor != "" && !hasAnchor {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
	}
}
