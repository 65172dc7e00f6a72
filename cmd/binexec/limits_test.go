package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestARunawayCostsOnePath(t *testing.T) {
	program := testbuild.File(t, "testdata/runaway.c", "-w", "-O1", "-pthread")
	binexec := func(t *testing.T, args ...string) (stdout []byte, stderr string) {
		var notes strings.Builder
		command := exec.CommandContext(t.Context(), "binexec", args...)
		command.Dir, command.Stderr = t.TempDir(), &notes
		stdout, _ = command.Output() // each caller checks what it printed
		return stdout, notes.String()
	}

	// These meet a limit, so the search runs out of paths.
	for how, gap := range map[string]string{
		"touch": "too much memory", "read": "too much memory", "shared": "too much memory", "attributes": "too much memory",
		"write": "too much output", "fork": "too many processes", "threads": "too many processes",
		"truncate": "", "sparse": "", "recurse": "",
	} {
		t.Run(how, func(t *testing.T) {
			out := filepath.Join(t.TempDir(), "out")
			text, notes := binexec(t, "cover", "-j1", "--strategy=dfs", "--native=off", "--memory=128M", "--json", "-o", out, "--", program, how, "--sym-stdin", "4")
			var summary testcase.Summary
			if err := json.Unmarshal(text, &summary); err != nil {
				t.Fatal(err, notes)
			}
			if gap != "" && !slices.ContainsFunc(summary.Gaps, func(g testcase.Gap) bool { return g.Reason == gap }) {
				t.Errorf("the gaps are %+v, want %q among them", summary.Gaps, gap)
			}
			inputs, _ := filepath.Glob(filepath.Join(out, "cases/*/stdin"))
			if !slices.ContainsFunc(inputs, func(name string) bool { data, _ := os.ReadFile(name); return strings.HasPrefix(string(data), "ok") }) {
				t.Errorf("none of %d cases takes the other branch", len(inputs))
			}
		})
	}

	// These go on for long, beside the other paths.
	for _, how := range []string{"mprotect", "files", "print-symbolic", "hash", "sleep"} {
		t.Run(how, func(t *testing.T) {
			if text, notes := binexec(t, "reach", "--to=exit:42", "-j1", "--native=off", "--", program, how, "--sym-stdin", "4"); !strings.Contains(string(text), "Reached") {
				t.Error(string(text), notes)
			}
		})
	}

	for how, c := range map[string]struct{ memory, want string }{
		"memset": {"96M", "; raise --memory"}, "children": {"96M", "too much memory"}, "code": {"2G", "too much generated code"},
	} {
		t.Run("run "+how, func(t *testing.T) {
			if _, notes := binexec(t, "run", "--memory", c.memory, "--", program, how); !strings.Contains(notes, c.want) {
				t.Errorf("got %q, want %q", notes, c.want)
			}
		})
	}
}
