// Package testbins holds programs with known answers. Comments in each source say
// how to build it and what binexec must make of it:
//
//	// build: gcc -O0; gcc -O2 -static
//	// check: reach --to win -- @ --sym-stdin 4 => verdict=reached stdin=open
//
// Each check runs on each build, with @ for the binary. It compares fields of
// summary.json, a gap's reason, or the stdin, argument or stdout of the last case.
// No case may diverge on the real CPU.
package testbins

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/binexec/binexec/internal/testbuild"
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
		for build := range strings.SplitSeq(strings.Join(builds, ";"), ";") {
			t.Run(path+" "+strings.TrimSpace(build), func(t *testing.T) {
				t.Parallel()
				binary := compile(t, path, words(build))
				for _, check := range checks {
					verify(t, binexec, binary, check)
				}
			})
		}
	}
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

func verify(t *testing.T, binexec, binary, check string) {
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
	for _, want := range append(words(wanted), "diverged=0") {
		key, value, _ := strings.Cut(want, "=")
		if got := observed(summary, out, key); got != value && (key != "gap" || !strings.Contains(got, value)) {
			t.Errorf("%s: %s is %q, want %q\n%s", line, key, got, value, printed)
		}
	}
}

func observed(summary map[string]any, out, key string) string {
	last := filepath.Join(out, "cases", fmt.Sprintf("%06.0f", summary["cases"]))
	switch key {
	case "gap":
		return fmt.Sprint(summary["gaps"])
	case "stdin", "stdout":
		data, _ := os.ReadFile(filepath.Join(last, key))
		return strings.TrimSuffix(string(data), "\n")
	case "argument":
		argv, _ := os.ReadFile(filepath.Join(last, "argv"))
		_, rest, _ := strings.Cut(strings.TrimSuffix(string(argv), "\x00"), "\x00")
		return strings.ReplaceAll(rest, "\x00", " ")
	}
	return fmt.Sprint(summary[key])
}
