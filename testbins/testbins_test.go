// Package testbins holds programs with known answers. Comments in each source say
// how to build it and what binexec must make of it:
//
//	// build: gcc -O0; gcc -O2 -static
//	// check: reach --to win -- @ --sym-stdin 4 => verdict=reached stdin=open
//
// Each check runs on each build, with @ for the binary. It compares fields of
// summary.json, such as paths or chop.snapshots; a gap's reason; the stdin, argument, stdout, outcome,
// status, signal, first error or last-error of the last case (that meets a target, if any does); or errors, the number of cases with one.
// A build that ends in +new-glibc is for a current glibc, and its checks get that as --sysroot.
// No case may diverge on the real CPU, and valgrind must see each error of the heap, or use of uninitialised memory, of the first build.
package testbins

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
	"github.com/binexec/binexec/testbins/support/valgrind"
)

func directives(source []byte, name string) []string {
	var found []string
	for _, match := range regexp.MustCompile(`(?m)^// `+name+`: (.*)$`).FindAllSubmatch(source, -1) {
		found = append(found, string(match[1]))
	}
	return found
}

// words splits a line at spaces outside single quotes.
func words(line string) []string {
	found := regexp.MustCompile(`(?:'[^']*'|[^\s'])+`).FindAllString(line, -1)
	for i := range found {
		found[i] = strings.ReplaceAll(found[i], "'", "")
	}
	return found
}

func TestKnownAnswers(t *testing.T) {
	binexec := filepath.Join(t.TempDir(), "binexec")
	if out, err := exec.Command("go", "build", "-o", binexec, "../cmd/binexec").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	paths, _ := filepath.Glob("*/*.*")
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		builds, checks := directives(source, "build"), directives(source, "check")
		if len(builds) == 0 || len(checks) == 0 {
			t.Errorf("%s does not say how to build and check it", path)
		}
		for i, build := range strings.Split(strings.Join(builds, ";"), ";") {
			t.Run(path+" "+strings.TrimSpace(build), func(t *testing.T) {
				t.Parallel()
				command, system := forSystem(t, words(build))
				binary := compile(t, path, command)
				for _, check := range checks {
					check = strings.Replace(check, " -- ", system+" -- ", 1)
					cases := verify(t, binexec, binary, check)
					if i == 0 && system == "" && slices.ContainsFunc(cases, hasErrorForValgrind) {
						t.Run("valgrind", func(t *testing.T) { askValgrind(t, cases) })
					}
				}
			})
		}
	}
}

// forSystem returns the command of a build, and the option that names the system which it is for.
func forSystem(t *testing.T, build []string) (command []string, option string) {
	last := len(build) - 1
	if build[last] != "+new-glibc" {
		return build, ""
	}
	sysroot, flags := testbuild.NewGlibc(t)
	return slices.Concat(build[:last], flags), " --sysroot '" + sysroot + "'"
}

func compile(t *testing.T, path string, build []string) string {
	binary := filepath.Join(t.TempDir(), "program")
	args := append(build[1:], "-o", binary, path)
	if strings.HasSuffix(path, ".c") {
		args = append(args, "-lm")
	}
	if out, err := exec.Command(testbuild.Need(t, build[0]), args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

func verify(t *testing.T, binexec, binary, check string) []*testcase.Case {
	line, wanted, _ := strings.Cut(check, "=>")
	args, out := words(line), filepath.Join(t.TempDir(), "out")
	for i := range args {
		if args[i] == "@" {
			args[i] = binary
		}
	}
	command := exec.Command(binexec, append([]string{args[0], "--json", "-j1", "--time", "30s", "-o", out}, args[1:]...)...)
	var messages bytes.Buffer
	command.Stderr = &messages
	printed, _ := command.Output()
	var summary map[string]any
	if err := json.Unmarshal(printed, &summary); err != nil {
		t.Fatalf("%s: %v\n%s", check, err, &messages)
	}
	cases := loadCases(t, out)
	for _, want := range append(words(wanted), "diverged=0") {
		key, value, _ := strings.Cut(want, "=")
		if got := observed(summary, cases, key); got != value && (key != "gap" || !strings.Contains(got, value)) {
			t.Errorf("%s: %s is %q, want %q\n%s", line, key, got, value, printed)
		}
	}
	return cases
}

func loadCases(t *testing.T, out string) (cases []*testcase.Case) {
	dirs, _ := filepath.Glob(filepath.Join(out, "cases", "*"))
	for _, dir := range dirs {
		c, err := testcase.Load(dir)
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

func observed(summary map[string]any, cases []*testcase.Case, key string) string {
	last := &testcase.Case{Input: world.Input{Argv: []string{""}}}
	for _, c := range cases {
		if len(c.Reached) > 0 || len(last.Reached) == 0 {
			last = c
		}
	}
	switch key {
	case "gap":
		return fmt.Sprint(summary["gaps"])
	case "stdin":
		return strings.TrimSuffix(string(last.Input.Stdin), "\n")
	case "stdout":
		return strings.TrimSuffix(string(last.Result.Stdout), "\n")
	case "argument":
		return strings.Join(last.Input.Argv[1:], " ")
	case "outcome":
		return string(last.Result.Outcome.Kind)
	case "status":
		return fmt.Sprint(last.Result.Outcome.Status)
	case "signal":
		return last.Result.Outcome.Signal
	case "error":
		return append(last.Result.Errors, world.BadAccess{})[0].Kind
	case "last-error":
		return append([]world.BadAccess{{}}, last.Result.Errors...)[len(last.Result.Errors)].Kind
	case "errors":
		return fmt.Sprint(len(slices.DeleteFunc(slices.Clone(cases), func(c *testcase.Case) bool { return c.Result.Errors == nil })))
	}
	if group, field, ok := strings.Cut(key, "."); ok {
		summary, _ = summary[group].(map[string]any)
		key = field
	}
	return fmt.Sprint(summary[key])
}

func hasErrorForValgrind(c *testcase.Case) bool { return len(valgrind.Errors(c)) > 0 }

func askValgrind(t *testing.T, cases []*testcase.Case) {
	testbuild.Need(t, "valgrind")
	for _, c := range cases {
		if !hasErrorForValgrind(c) {
			continue
		}
		output, err := valgrind.Run(t.Context(), c)
		if errors.Is(err, sandbox.ErrUnavailable) {
			t.Skip(err)
		} else if err != nil {
			t.Fatal(err)
		}
		for _, e := range valgrind.Errors(c) {
			if !valgrind.Reports(output, e) {
				t.Errorf("on %q %q valgrind does not see the %s (%s):\n%s", c.Input.Argv[1:], c.Input.Stdin, e.Kind, e.Description, output)
			}
		}
	}
}
