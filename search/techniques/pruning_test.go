package techniques

import (
	"fmt"
	"strings"
	"testing"

	"github.com/binexec/binexec/search/engine"
)

// Each of these passes control to the target in a way that the program's graph does not show.
func TestPruningAllowsForHiddenControl(t *testing.T) {
	const frame = `
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
volatile int key;
jmp_buf back;
APART void meet(void) { for (int i = 3; i < 6; i++) if (in[i] & 1) noise++; }
APART void check(void) { if (key == 5) target(); }
APART void handler(int signal) { check(); _exit(0); }
APART void *thread(void *unused) { check(); return 0; }
APART int compare(const void *x, const void *y) { check(); return 0; }
APART void leave(void) { if (key == 5) longjmp(back, 1); }
void before(void), after(void);
int main(void) {
	read(0, in, 6);
	before();
	for (int i = 0; i < 3; i++) if (in[i] & 1) { noise++; key |= 1 << i; }
	meet();
	after();
	return 0;
}
`
	for name, rest := range map[string]string{
		"atexit":     "void before(void) { atexit(check); } void after(void) {}",
		"destructor": "void before(void) {} void after(void) {} __attribute__((destructor)) void last(void) { check(); }",
		"fault":      "void before(void) { signal(SIGSEGV, handler); } void after(void) { *(volatile int *)(key == 5 ? 0 : &noise) = 1; }",
		"raise":      "void before(void) { signal(SIGUSR1, handler); } void after(void) { if (key == 5) raise(SIGUSR1); }",
		"thread":     "void before(void) {} void after(void) { pthread_t t; pthread_create(&t, 0, thread, 0); pthread_join(t, 0); }",
		"child":      "void before(void) {} void after(void) { int s; if (!fork()) _exit(key); wait(&s); if (s == 5 << 8) target(); }",
		"callback":   "void before(void) {} void after(void) { int v[2] = {0}; qsort(v, 2, 4, compare); }",
		"longjmp":    "void before(void) {} void after(void) { if (setjmp(back)) target(); else { meet(); leave(); } }",
		"printed count": `void before(void) {}
			void after(void) { int n = printf("%d", key == 5 ? in[5] : 1); meet(); if (n == 3) target(); }`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := loadExample(t, frame+rest, "-O1", "--sym-stdin", "6")
			for _, strategy := range []string{"dfs", "bfs"} {
				r := run(t, p, engine.Options{Targets: []string{"target"}, Strategy: strategy, Jobs: 1, Prune: PruneOn, Merge: "off"})
				if r.Summary.Verdict != engine.Reached {
					t.Errorf("%s: %s after pruning %d", strategy, r.Summary.Verdict, r.Summary.Pruned)
				}
			}
			wantReachedDespiteProofs(t, p, "target")
		})
	}
}

// No goal lies ahead by the graph, so all but the first paths are pruned. One of those first smashes the stack, with zeros.
const strayWrite = `
__attribute__((noipa, optimize("no-stack-protector"))) void copy(int n) { char room[8]; memcpy(room, in + 8, n); noise = room[0]; }
int main(void) {
	read(0, in, 8);
	if (in[0] != 'x') {
		for (int i = 1; i < 5; i++) if (in[i] & 1) noise++;
		copy(8);
		return 0;
	}
	copy(40);
}`

func TestPrunedStatesComeBackAfterAStrayWrite(t *testing.T) {
	p := loadExample(t, strayWrite, "-O0", "--sym-stdin", "48")
	options := engine.Options{Targets: []string{"target"}, Strategy: "dfs", Jobs: 1, Native: engine.NativeOff, Merge: "off"}
	plain := run(t, p, options).Summary
	options.Prune = PruneOn
	if pruned := run(t, p, options).Summary; pruned.Verdict != plain.Verdict || pruned.Assumes != "" || pruned.Paths != plain.Paths || pruned.Pruned != 0 {
		t.Errorf("%s after %d paths and %d pruned, but plain search gives %s after %d", pruned.Verdict, pruned.Paths, pruned.Pruned, plain.Verdict, plain.Paths)
	}
}

// Each path has other bits, which are relevant only until the last block is covered.
func TestRelevanceEndsAsCodeIsCovered(t *testing.T) {
	const source = `
int main(void) {
	read(0, in, 40);
	unsigned long bits = 0;
	for (int i = 0; i < 40; i++) if (in[i] & 1) { noise++; bits |= 1ul << i; }
	if (bits % 251 == 200) noise = 7;
	return 0;
}`
	p := loadExample(t, source, "-O0", "--sym-stdin", "40")
	if s := run(t, p, engine.Options{Strategy: "dfs", Jobs: 1, Prune: PruneOn, Merge: "off", Work: 300_000_000}).Summary; s.Verdict != engine.Exhausted || s.Assumes == "" {
		t.Errorf("%s after %d paths and %d pruned, assuming %q", s.Verdict, s.Paths, s.Pruned, s.Assumes)
	}
}

func TestAutoLeavesSmallSearchesAndKeptPathsAlone(t *testing.T) {
	const source = `int main(int argc, char **argv) {
	int n = read(0, in, 64);
	for (int i = 0; i < n; i++) if (in[i] & 1) noise++;
}`
	small := run(t, loadExample(t, source, "-O1", "--sym-stdin", "6"), engine.Options{Strategy: "dfs", Jobs: 1, Prune: PruneAuto, Merge: "off"}).Summary
	if small.Paths != 64 || small.Pruned != 0 {
		t.Errorf("%d paths and %d pruned, want 64 and none", small.Paths, small.Pruned)
	}
	p := loadExample(t, source, "-O1", "--sym-stdin", "6")
	if all := runAuto(t, p, engine.Options{Strategy: "dfs", KeepAll: true}, pruningAtOnce(false)).Summary; all.Paths != 64 || all.Pruned != 0 {
		t.Errorf("with all paths kept: %d paths and %d pruned", all.Paths, all.Pruned)
	}
	if _, err := New(p, engine.Options{Prune: "yes"}); err == nil || !strings.Contains(err.Error(), "auto, on or off") {
		t.Errorf("an unknown mode gives %v", err)
	}
}

// One path of 16, the first or the last to be explored, gives mode a second value. All meet at the same branches afterwards.
func TestALocationThatChangesLateIsNotOverlooked(t *testing.T) {
	const frame = `
int mode = 7;
int main(void) {
	read(0, in, 12);
	int key = 0;
	for (int i = 0; i < 4; i++) if (in[i] & 1) { noise++; key++; }
	if (key == %d) mode = 8;
	for (int i = 4; i < 12; i++) if (in[i] & 1) noise++;
	if (mode * mode == 64) target(); // a square needs the exact value, where a comparison would leave a test
}`
	var pruned uint64
	for _, key := range []int{0, 4} {
		p := loadExample(t, fmt.Sprintf(frame, key), "-O0", "--sym-stdin", "12")
		s := run(t, p, engine.Options{Targets: []string{"target"}, Strategy: "dfs", Jobs: 1, Prune: PruneOn, Merge: "off"}).Summary
		if pruned += s.Pruned; s.Verdict != engine.Reached {
			t.Errorf("key %d: %s after pruning %d", key, s.Verdict, s.Pruned)
		}
	}
	if pruned == 0 {
		t.Error("nothing was pruned before the change")
	}
}

// The race detector runs this one. The relevant count keeps both workers matching, slicing and filing.
func TestWorkersPruneTogether(t *testing.T) {
	const source = `
int main(void) {
	read(0, in, 16);
	unsigned count = 0;
	for (int i = 0; i < 16; i++) if (in[i] & 1) { noise++; count++; }
	if (count * count == 200) target();
}`
	p := loadExample(t, source, "-O0", "--sym-stdin", "16")
	for _, targets := range [][]string{{"target"}, nil} {
		want := engine.Unreachable
		if targets == nil {
			want = engine.Exhausted
		}
		s := run(t, p, engine.Options{Targets: targets, Strategy: "random-state", Jobs: 2, Prune: PruneOn, Merge: "off", Work: 300_000_000}).Summary
		if s.Verdict != want || s.Pruned == 0 {
			t.Errorf("%s after %d paths and %d pruned, want %s", s.Verdict, s.Paths, s.Pruned, want)
		}
	}
}
