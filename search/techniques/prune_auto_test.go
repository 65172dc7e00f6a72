package techniques

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// runAuto searches under --prune auto.
func runAuto(t *testing.T, p *guest.Program, options engine.Options, parts []engine.Maker) *engine.Result {
	t.Helper()
	options.Prune, options.Merge, options.Jobs, options.Native, options.Out = PruneAuto, "off", 1, engine.NativeOff, filepath.Join(t.TempDir(), "out")
	return finish(t.Context(), t, prepare(t, p, options, parts...))
}

func wantReachedDespiteProofs(t *testing.T, p *guest.Program, target string) {
	t.Helper()
	if s := runAuto(t, p, engine.Options{Targets: []string{target}, Strategy: "dfs"}, pruningAtOnce(false)).Summary; s.Verdict != engine.Reached {
		t.Errorf("with proofs: %s after pruning %d", s.Verdict, s.Pruned)
	}
}

// In each of these a branch that the first paths do not take does what no footprint may overlook.
func TestAProofAllowsForWhatAnUntakenSideDoes(t *testing.T) {
	const frame = `
volatile int key, flag, other, row[8];
APART void meet(void) { if (in[3] & 1) noise++; }
APART void set(volatile int *p, int really) { if (really) *p = 1; }
void clobber(void), divert(void), divert_through(void **slot);
__asm__(".text\n"
	"clobber: mov $1, %%ebx; ret\n"
	"divert: lea landing(%%rip), %%rax; mov %%rax, (%%rsp); ret\n"
	"divert_through: lea landing(%%rip), %%rax; mov %%rax, (%%rdi); ret\n"
	"landing: and $-16, %%rsp; call target; xor %%edi, %%edi; call _exit@PLT\n");
int main(void) {
	read(0, in, 4);
	for (int i = 0; i < 3; i++) if (in[i] & 1) key |= 1 << i;
	%s
	return 0;
}`
	for name, example := range map[string]struct{ rest, target string }{
		"saved register": {`meet(); register long kept __asm__("rbx") = 0; __asm__ volatile("" : "+r"(kept));
			if (key == 5) clobber(); __asm__ volatile("" : "+r"(kept)); if (kept) target();`, "target"},
		"return address": {"meet(); if (key == 5) divert();", "target"},
		"return address, by a pointer": {`void **slot; __asm__("lea -8(%%rsp), %0" : "=r"(slot)); meet();
			if (key == 5) divert_through(slot);`, "target"},
		"base of a store": {"volatile int *volatile p = key == 5 ? &flag : &other; meet(); set(p, 1); if (flag) target();", "target"},
		"masked index":    {"meet(); row[key & 7] = 1; if (row[5]) target();", "target"},
		"base of an index": {`volatile int *volatile p = row + 4 * (key == 5); meet();
			p[noise & 1] = 1; if (row[4] | row[5]) target();`, "target"},
		"faulting load":  {"meet(); if (key == 5) noise = *(volatile int *)8;", "crash"},
		"faulting store": {`meet(); if (key == 5) *(volatile char *)"constant" = 1;`, "crash"},
		"division":       {"meet(); if (key == 5) noise = noise / other;", "crash"},
		"heap":           {"volatile char *p = malloc(4); meet(); if (key == 5) p[4] = 1;", "crash"},
	} {
		for _, level := range []string{"-O0", "-O2"} {
			t.Run(name+level, func(t *testing.T) {
				t.Parallel()
				wantReachedDespiteProofs(t, loadExample(t, fmt.Sprintf(frame, example.rest), level, "--sym-stdin", "4"), example.target)
			})
		}
	}
}

func TestProofsEndATrillionIrrelevantPaths(t *testing.T) {
	const frame = `
int locked = 1;
unsigned hash, table[16];
char kept[40];
APART void bump(int *p) { ++*p; }
APART int mix(int i) { hash = hash * 31 + i; if (hash & 64) { noise++; return 1; } return 0; }
APART int ones(unsigned x) { int n = 0; for (; x; x >>= 1) n += x & 1; return n; }
int main(void) {
	int n = 0;
	read(0, in, 41);
	for (int i = 0; i < 40; i++) if (in[i] > 'm') { noise++; %s }
	if (in[40] == 'x' && !locked) _exit(42);
	%s
	return n & 1;
}`
	for name, example := range map[string]struct{ turn, end string }{
		"printed count": {"bump(&n);", `printf("%d\n", n);`},
		"copy":          {"kept[n++] = in[i];", ""},
		"leaf calls":    {"mix(i); noise = ones(hash);", ""},
		"hashed slot":   {"hash = hash * 33 + i; table[hash % 16]++;", ""},
		"printing":      {"putchar('a' + i);", ""},
	} {
		for _, level := range []string{"-O0", "-O2"} {
			t.Run(name+level, func(t *testing.T) {
				t.Parallel()
				p := load(t, testbuild.C(t, examplePrelude+fmt.Sprintf(frame, example.turn, example.end), level, "-w", "-s"), "--sym-stdin", "41")
				s := runAuto(t, p, engine.Options{Targets: []string{"exit:42"}, Work: 300_000_000}, pruningAtOnce(true)).Summary
				if s.Verdict != engine.Unreachable || s.Pruned == 0 || s.Assumes != "" {
					t.Errorf("%s after pruning %d, assuming %q", s.Verdict, s.Pruned, s.Assumes)
				}
			})
		}
	}
}

func TestTheDefaultsFindAnOverflowIntoANeighbour(t *testing.T) {
	const source = `
char name[64] = {1};
int admin = 0x100;
int main(void) {
	unsigned char b[72];
	int n = 0;
	read(0, b, 72);
	for (int i = 0; i < 72; i++) if (b[i] == (unsigned char)(i * 37 + 11)) name[n++] = 7;
	if (admin != 0x100) target();
}`
	p := loadExample(t, source, "-O0", "--sym-stdin", "72")
	if s := runAuto(t, p, engine.Options{Targets: []string{"target"}, Work: 1_000_000_000}, All()).Summary; s.Verdict != engine.Reached {
		t.Errorf("%s after pruning %d", s.Verdict, s.Pruned)
	}
}

// All blocks of these are soon covered, and the overflow takes many more turns of the loop.
func TestCoverDoesNotPruneAnOverflowAway(t *testing.T) {
	for name, example := range map[string]struct{ body, size string }{
		"fields": {`char **fields = malloc(16 * sizeof *fields);
			for (int i = 0; i + 1 < n; i++) if (b[i] == ',' && b[i + 1] != ',') fields[count++] = b + i + 1;
			free(fields);`, "40"},
		"brackets": {`char *stack = malloc(32);
			for (int i = 0; i < n; i++) if (b[i] == '(') stack[count++] = i; else if (b[i] == ')' && count > 0) count--;
			free(stack);`, "48"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := loadExample(t, "int main(void) { char b[64]; int count = 0, n = read(0, b, sizeof b);"+example.body+"}", "-O0", "--sym-stdin", example.size)
			r := runAuto(t, p, engine.Options{Work: 150_000_000}, pruningAtOnce(true))
			if r.Summary.Pruned == 0 || r.Summary.Verdict == engine.Exhausted && len(r.Crashes) == 0 {
				t.Errorf("%s with no crash, after pruning %d", r.Summary.Verdict, r.Summary.Pruned)
			}
		})
	}
}

func TestCoverProvesCodeDeadWithNoAssumption(t *testing.T) {
	s := runAuto(t, loadExample(t, fortyBranches, "-O2", "--sym-stdin", "41"), engine.Options{Work: 300_000_000}, pruningAtOnce(true)).Summary
	var dead []string
	for _, f := range s.Dead {
		dead = append(dead, f.Function)
	}
	if !slices.Contains(dead, "target") || slices.Contains(dead, "count") || s.Assumes != "" {
		t.Errorf("%s, with dead code in %q, assuming %q", s.Verdict, dead, s.Assumes)
	}
}

// One path of eight gives the comparison its other outcome, with no branch.
func TestCoverDoesNotPruneAnOutcomeAway(t *testing.T) {
	const frame = `
volatile int key;
int main(void) {
	read(0, in, 6);
	for (int i = 0; i < 3; i++) if (in[i] & 1) key |= 1 << i;
	if (in[3] & 1) noise++;
	noise = %s;
}`
	for _, comparison := range []string{"key == 5", "(in[5] & 1) + key * 2 == 11"} {
		p := loadExample(t, fmt.Sprintf(frame, comparison), "-O1", "--sym-stdin", "6")
		var search *engine.Search
		r := runAuto(t, p, engine.Options{Strategy: "dfs"}, append(pruningAtOnce(false), seeing(&search)))
		if saved := search.Confirmed.Save(); len(saved.Held) == 0 || len(saved.Held) != len(saved.Failed) || r.Summary.Pruned == 0 {
			t.Errorf("%s: %x held and %x failed, after pruning %d", comparison, saved.Held, saved.Failed, r.Summary.Pruned)
		}
	}
}

func TestACheckpointHasTheStatesThatWerePutOff(t *testing.T) {
	p := loadExample(t, fortyBranches, "-O0", "--sym-stdin", "41")
	options := engine.Options{Targets: []string{"target"}, Strategy: "dfs", Prune: PruneAuto, Jobs: 1, Native: engine.NativeOff, Out: t.TempDir()}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	postponed := 0
	stopping := func(s *engine.Search) (*engine.Part, error) {
		return &engine.Part{Plan: func(*engine.Worker) {
			if postponed, _ = s.Queue.Postponed(); postponed > 1 {
				stop()
			}
		}}, nil
	}
	first := finish(ctx, t, prepare(t, p, options, append(pruningAtOnce(true), stopping)...))
	options.Resume = true
	if waiting := prepare(t, p, options).Progress().Waiting; postponed == 0 || waiting != first.Waiting {
		t.Errorf("%d states are saved of %d, with %d put off", waiting, first.Waiting, postponed)
	}
}
