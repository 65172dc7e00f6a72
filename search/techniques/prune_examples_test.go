package techniques

import (
	"fmt"
	"slices"
	"testing"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

const examplePrelude = `
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define APART __attribute__((noipa))
APART void target(void) { __asm__ volatile(""); }
unsigned char in[64];
volatile int noise;
`

func loadExample(t *testing.T, source, level string, words ...string) *guest.Program {
	t.Helper()
	return load(t, testbuild.C(t, examplePrelude+source, level, "-w"), words...)
}

// The program of the paper's section 2. A fork for each value of w stands for its initial states.
const overviewExample = `
int main(void) {
	read(0, in, 2);
	int w = 0, m = 0;
	if (in[1]) m = 1;
	for (int i = 0; i < 7; i++) if (in[0] == i) { w = i; break; }
	if (w) printf("X"); else printf("Y");
	if (m) exit(0); else exit(1);
}`

// Section 3.2: what the block on reference_file does has no bearing on the target.
const chownExample = `
struct { int recurse; char *user_name, *group_name; } chopt;
int preserve_root;
int main(int argc, char **argv) {
	read(0, in, 8);
	if (!strcmp(argv[1], "-R")) chopt.recurse = 1;
	if (!strcmp(argv[2], "--preserve-root")) preserve_root = 1;
	for (int i = 0; i < 8; i++)
		if (in[i] & 1) {
			chopt.user_name = "user";
			chopt.group_name = "group";
			noise++;
		} else if (!chopt.user_name && chopt.group_name)
			chopt.user_name = "";
	if (chopt.recurse)
		if (preserve_root) target();
}`

// The limit that the paper names: a read of 5 bytes or of 7 is all one to a test for failure.
const countExample = `
APART int receive(int i) { if (in[i] & 1) { noise++; return 5; } return 7; }
int main(void) {
	read(0, in, 12);
	int counts[12];
	for (int i = 0; i < 12; i++) counts[i] = receive(i);
	for (int i = 0; i < 12; i++) if (counts[i] <= 0) target();
}`

func TestPruningSavesPathsInThePapersExamples(t *testing.T) {
	for _, example := range []struct {
		name, source string
		words        []string
		targets      []string
		saving       uint64 // it leaves at most one path in so many
	}{
		{"overview", overviewExample, []string{"--sym-stdin", "2"}, nil, 2},
		{"chown", chownExample, []string{"--sym-arg", "2", "--sym-arg", "14", "--sym-stdin", "8"}, []string{"target"}, 20},
		{"chown covered", chownExample, []string{"--sym-arg", "2", "--sym-arg", "14", "--sym-stdin", "8"}, nil, 10},
		{"counts", countExample, []string{"--sym-stdin", "12"}, []string{"target"}, 50},
	} {
		t.Run(example.name, func(t *testing.T) {
			p := loadExample(t, example.source, "-O0", example.words...)
			plain := run(t, p, engine.Options{Targets: example.targets, Strategy: "dfs", Jobs: 1, Prune: PruneOff}).Summary
			pruned := run(t, p, engine.Options{Targets: example.targets, Strategy: "dfs", Jobs: 1, Prune: PruneOn, Merge: "off"}).Summary
			if plain.Verdict == engine.Unknown || pruned.Verdict != plain.Verdict || len(example.targets) == 0 && pruned.Blocks != plain.Blocks {
				t.Errorf("%s with %v, but plain search gives %s with %v", pruned.Verdict, pruned.Blocks, plain.Verdict, plain.Blocks)
			}
			if plain.Pruned != 0 || pruned.Pruned == 0 || pruned.Paths*example.saving > plain.Paths {
				t.Errorf("%d paths and %d pruned, against %d and %d", pruned.Paths, pruned.Pruned, plain.Paths, plain.Pruned)
			}
		})
	}
}

// In each of these one input of many gets to the target, through one kind of dependence. All the others
// meet at the same places first, so a detector that overlooks that kind says "unreachable".
func TestPruningKeepsEveryKindOfDependence(t *testing.T) {
	const frame = `
int key, flag, other, *where = &other, table[8];
APART void set(int *p) { *p = 1; }
APART void quit_unless(int n) { if (n != 5) exit(0); }
APART void nothing(void) {}
void (*volatile actions[8])(void) = {nothing, nothing, nothing, nothing, nothing, target, nothing, nothing};
APART void meet(void) { for (int i = 3; i < 6; i++) if (in[i] & 1) noise++; }
int main(void) {
	read(0, in, 6);
	for (int i = 0; i < 3; i++) if (in[i] & 1) { noise++; key |= 1 << i; }
	%s
}`
	for name, example := range map[string]struct{ rest, target string }{
		"data":                   {"meet(); other = key + 1; meet(); if (other == 6) target();", "target"},
		"control":                {"meet(); flag = 1; if (key != 5) { noise++; flag = 0; } meet(); if (flag) target();", "target"},
		"potential":              {"meet(); if (key == 5) { noise++; flag = 1; } meet(); if (flag) target();", "target"},
		"potential, in a callee": {"int local = 0; meet(); if (key == 5) set(&local); meet(); if (local) target();", "target"},
		"potential, in libc":     {`meet(); if (key == 5) sscanf("1", "%d", &flag); meet(); if (flag) target();`, "target"},
		"embedded halt":          {"meet(); quit_unless(key); target();", "target"},
		"address of a store":     {"meet(); table[key] = 1; meet(); if (table[5]) target();", "target"},
		"address of a load":      {"table[5] = 1; meet(); if (table[key]) target();", "target"},
		"pointer":                {"if (key == 5) where = &flag; meet(); set(where); if (flag) target();", "target"},
		"indirect call":          {"meet(); actions[key]();", "target"},
		"constraint":             {"meet(); if ((in[0] & 1) + (in[2] & 1) - (in[1] & 1) == 2) target();", "target"},
		"file offset":            {"read(0, in + 8, key); meet(); if (read(0, in + 8, 8) == 3) target();", "target"},
		"exit status":            {"meet(); return key;", "exit:5"},
		"division":               {"meet(); noise = noise / (key - 5);", "signal:SIGFPE"},
		"heap":                   {"volatile char *p = malloc(4 + (key != 5)); meet(); p[4] = 1;", "crash"},
		"buffered output":        {"putchar('0' + key); meet(); putchar('!');", "stdout:5!"},
		"written output":         {`char c = '0' + key; write(1, &c, 1); meet(); write(1, "!", 1);`, "stdout:5!"},
	} {
		for _, level := range []string{"-O0", "-O2"} {
			t.Run(name+level, func(t *testing.T) {
				t.Parallel()
				p := loadExample(t, fmt.Sprintf(frame, example.rest), level, "--sym-stdin", "14")
				for _, options := range []engine.Options{{Strategy: "dfs"}, {Strategy: "dfs", Prune: PruneOn, Merge: "off"}, {Strategy: "bfs", Prune: PruneOn, Merge: "off"}} {
					options.Targets, options.Jobs = []string{example.target}, 1
					if r := run(t, p, options); r.Summary.Verdict != engine.Reached {
						t.Errorf("%s: %s after pruning %d", options.Strategy, r.Summary.Verdict, r.Summary.Pruned)
					}
				}
				wantReachedDespiteProofs(t, p, example.target)
			})
		}
	}
}

const fortyBranches = `
int locked = 1;
APART void count(int i) { noise += i; }
int main(void) {
	read(0, in, 41);
	for (int i = 0; i < 40; i++) if (in[i] > 'm') count(i);
	if (in[40] == 'x' && !locked) target();
}`

func TestATargetBehindATrillionPathsIsShownUnreachable(t *testing.T) {
	const fiveSeconds = 1_500_000_000 // of work
	for _, level := range []string{"-O0", "-O2"} {
		p := loadExample(t, fortyBranches, level, "--sym-stdin", "41")
		for _, options := range []engine.Options{
			{Jobs: 1, Prune: PruneAuto}, {Jobs: 2, Prune: PruneAuto},
			{Jobs: 1, Prune: PruneOn, Strategy: "dfs"}, {Jobs: 1, Prune: PruneOn, Strategy: "bfs"},
			{Jobs: 1, Prune: PruneOn, Strategy: "klee"}, {Jobs: 2, Prune: PruneOn, Strategy: "random-state"},
		} {
			options.Targets, options.Work = []string{"target"}, fiveSeconds/5
			for _, options.Merge = range []string{"off", "auto"} {
				if r := run(t, p, options); r.Summary.Verdict != engine.Unreachable {
					t.Errorf("%s, %q with %d jobs, merging %s: %s after pruning %d", level, options.Strategy, options.Jobs, options.Merge, r.Summary.Verdict, r.Summary.Pruned)
				}
			}
		}
	}
}

func TestCoverProvesCodeDeadBehindATrillionPaths(t *testing.T) {
	r := run(t, loadExample(t, fortyBranches, "-O0", "--sym-stdin", "41"), engine.Options{Jobs: 1, Prune: PruneOn, Merge: "off", Work: 300_000_000})
	var dead []string
	for _, f := range r.Summary.Dead {
		dead = append(dead, f.Function)
	}
	if !slices.Contains(dead, "target") || slices.Contains(dead, "count") {
		t.Errorf("%s, with dead code in %q", r.Summary.Verdict, dead)
	}
}
