package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// tableSubjects returns the programs of KLEE's table, in its order, and one more.
func tableSubjects(t *testing.T) []subject {
	t.Helper()
	subjects, err := subjectsAt(strings.Fields("cat comm csplit cut dd expand fold head join ls mkdir mkfifo mknod nl od paste pr ptx seq stty tac tail tr uniq wc"))
	if err != nil {
		t.Fatal(err)
	}
	return subjects
}

func TestProgramsAreChosenByNameOrGroup(t *testing.T) {
	known := tableSubjects(t)
	for list, want := range map[string]string{
		"held-out":   "csplit expand join mkfifo od ptx tac uniq",
		"wc,cat,cat": "cat wc",
		"sample,wc":  "cat dd join mknod pr tac wc",
	} {
		chosen, err := choose(known, list)
		var names []string
		for _, s := range chosen {
			names = append(names, s.name)
		}
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("%s: %s, %v", list, got, err)
		}
	}
	for list, want := range map[string]int{"table": 24, "tuning": 16, "all": 25} {
		if chosen, _ := choose(known, list); len(chosen) != want {
			t.Errorf("%s has %d programs", list, len(chosen))
		}
	}
	if _, err := choose(known, "cat,dog"); err == nil || !strings.Contains(err.Error(), `"dog"`) {
		t.Errorf("an unknown program gives %v", err)
	}
}

func TestTheDefaultsSearchForUnderEightMinutes(t *testing.T) {
	for prune, runs := range map[bool]int{false: 1, true: len(pruningVariants([]string{"klee", defaultStrategy}))} {
		o := options{prune: prune}.withDefaults()
		chosen, err := choose(tableSubjects(t), o.programs)
		if total := time.Duration(len(chosen)*runs) * o.limit; err != nil || total == 0 || total > 8*time.Minute {
			t.Errorf("with prune %v: %v, %v", prune, total, err)
		}
	}
}

// Of its eight lines that count, the two that abort or are never called cannot be covered.
const tool = `#include <stdlib.h>
#define TWICE(a, b) int a(void) { return 1; } int b(void) { return 2; }
TWICE(one, two)
int helper(void);
int
main (int argc, char **argv)
{
	if (argc == 2)
		return one();
	if (argc == 3)
		abort();
	return helper();
}
int unused(void) { return 3; }
`

func gcovTree(t *testing.T) string {
	t.Helper()
	testbuild.Need(t, "gcov")
	tree := t.TempDir()
	if err := os.Mkdir(filepath.Join(tree, "src"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"tool.c": tool, "helper.c": "int helper(void) { return 0; }\n"} {
		if err := os.WriteFile(filepath.Join(tree, "src", name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	gcc := exec.Command(testbuild.Need(t, "gcc"), "-O0", "--coverage", "-o", "src/tool", "src/helper.c", "src/tool.c")
	gcc.Dir = tree
	if out, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return tree
}

func storeCases(t *testing.T, commands ...string) string {
	t.Helper()
	out, err := testcase.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range commands {
		c := &testcase.Case{Program: "/usr/bin/tool", Input: world.Input{Argv: strings.Fields(command)}, Native: testcase.NotRun}
		c.Result.Outcome.Kind = world.Exited
		if _, err := out.Add(c); err != nil {
			t.Fatal(err)
		}
	}
	return out.Dir()
}

func TestLinesAreCountedAfreshInTheFileOfMain(t *testing.T) {
	tree := gcovTree(t)
	for _, test := range []struct {
		commands []string
		covered  int
	}{
		{[]string{"tool", "tool a", "tool a b"}, 6},
		{[]string{"tool"}, 4},
	} {
		count, err := countLines(t.Context(), tree, "tool", storeCases(t, test.commands...))
		if errors.Is(err, sandbox.ErrUnavailable) {
			t.Skip(err)
		}
		if err != nil || count.Covered != test.covered || count.Total != 8 || strings.Contains(count.Listing, "helper.c") {
			t.Errorf("%q: %d of %d lines, %v\n%s", test.commands, count.Covered, count.Total, err, count.Listing)
		}
	}
	if _, err := countLines(t.Context(), tree, "tool", storeCases(t, "tool a b")); err == nil {
		t.Error("a case that aborts leaves no counters, but there is no error")
	}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(got), " "), part) {
			t.Errorf("no %q in\n%s", part, got)
		}
	}
}

func TestCoverageIsSetBesideKLEEs(t *testing.T) {
	known := tableSubjects(t)
	covering := func(s subject, covered, total int) row {
		return row{s, []*result{{Lines: rig.Lines{Covered: covered, Total: total}}}}
	}
	var text strings.Builder
	// comm equals KLEE's 95.38%, to which 165 of 173 rounds.
	printCoverage(&text, []row{covering(known[0], 252, 280), covering(known[1], 165, 173), covering(known[2], 250, 500), covering(known[24], 1, 10)})
	wantText(t, text.String(), "| cat | 280 | 90.0 | 74.3 | +15.7 |", "| csplit † |", "All 4: mean 61.3%, median 70.0%",
		"The 3 in KLEE's table: mean 78.5% against KLEE's 79.7% (-1.3); higher on 1, lower on 1", "csplit has 500 lines, and KLEE's had 564")
}

func TestPruningIsTimedToTheCoverageThatBothReach(t *testing.T) {
	searching := func(verdict string, lines int, moments ...testcase.Moment) *result {
		r := &result{Summary: testcase.Summary{Verdict: verdict, Timeline: moments}, Lines: rig.Lines{Covered: lines, Total: 100}}
		r.Summary.Blocks.Covered = moments[len(moments)-1].Blocks
		return r
	}
	at := func(seconds uint64, blocks int) testcase.Moment {
		return testcase.Moment{Seconds: float64(seconds), Work: 10 * seconds, Paths: seconds * seconds, Queries: seconds + 2, Blocks: blocks}
	}
	off := searching("unknown", 50, at(1, 10), at(8, 20))
	on := searching("exhausted", 60, at(1, 10), at(2, 25), at(9, 30))
	auto := searching("unknown", 48, at(4, 10))
	var text strings.Builder
	printPruning(&text, []row{{tableSubjects(t)[0], []*result{off, on, auto}}}, []string{defaultStrategy})
	wantText(t, text.String(), "| cat | 20 | 8.00 / 2.00 | 4.00 |", "time 4.00, work 4.00, paths 16.00, queries 2.50", "Exhausted: 0 / 1 of 1",
		"| cat | 10 | 1.00 / 4.00 | 0.25 |", "least -2.0 (cat)")
}
