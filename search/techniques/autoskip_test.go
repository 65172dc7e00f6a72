package techniques

import (
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/chopped"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// The forks lie in tally, whose result nothing needs. The target needs what pick returns.
const tallying = `
#include <unistd.h>
int digits;
void target(void) {}
void tally(char *in) { for (int i = 0; i < SIZE; i++) if (in[i] == '0') digits++; }
int pick(char *in) { int n = 0; for (int i = 0; i < 6; i++) if (in[i] == "secret"[i]) n++; return n; }
int main(void) {
	char in[SIZE + 6];
	read(0, in, sizeof in);
	int n = pick(in + SIZE);
	tally(in);
	if (n == WANTED) target();
}`

func TestAutoSkipsWhereForksPileUp(t *testing.T) {
	p := load(t, testbuild.C(t, tallying, "-O0", "-w", "-DSIZE=40", "-DWANTED=6"), "--sym-stdin", "46")
	options := engine.Options{Targets: []string{"target"}, Strategy: "dfs", Jobs: 1, Work: 15_000_000}
	if plain := run(t, p, options); plain.Summary.Verdict != engine.Unknown {
		t.Fatalf("plain search is enough: %+v", plain.Summary)
	}
	options.Skip = []string{SkipAuto}
	for _, options.Jobs = range []int{1, 3} {
		options.Work *= uint64(options.Jobs)
		r := run(t, p, options)
		if r.Summary.Verdict != engine.Reached || !slices.Contains(r.Summary.Chop.Chosen, "tally") || string(r.Found[0].Case.Input.Stdin[40:]) != "secret" {
			t.Errorf("%+v", r.Summary)
		}
	}
}

func TestAutoLeavesVerdictsAndCoverageAsTheyWere(t *testing.T) {
	p := load(t, testbuild.C(t, tallying, "-O0", "-w", "-DSIZE=4", "-DWANTED=7"), "--sym-stdin", "10")
	for _, targets := range [][]string{{"target"}, nil} {
		plain := run(t, p, engine.Options{Targets: targets, Strategy: "random-path", Jobs: 1}).Summary
		for _, jobs := range []int{1, 3} {
			got := run(t, p, engine.Options{Targets: targets, Strategy: "random-path", Jobs: jobs, Skip: []string{SkipAuto}}).Summary
			if got.Verdict == engine.Unknown || got.Verdict != plain.Verdict || got.Paths != plain.Paths || got.Blocks != plain.Blocks || got.Chop.Snapshots == 0 {
				t.Errorf("%+v, but plainly %+v", got, plain)
			}
		}
	}
}

// SEEDS=1000+2000 go test -run AutoChanges ./search/engine tries other programs.
func TestAutoChangesNoAnswerOnRandomPrograms(t *testing.T) {
	first, count, _ := seedRange(t, 20)
	var skipping atomic.Int64
	forSpecimens(t, first, count, func(t *testing.T, s specimen) {
		for _, targets := range [][]string{s.Marks, s.Outcomes, nil} {
			want, ok := s.plainAnswer(t, targets)
			if !ok {
				continue
			}
			name := []string{"dfs", "klee", "auto", "sdse"}[s.Seed%4]
			got, result := s.search(t, engine.Options{Targets: targets, Strategy: name, Seed: s.Seed, Jobs: 1 + int(s.Seed%3/2), Skip: []string{SkipAuto}})
			if fault := got.differences(want); fault != "" {
				t.Errorf("seed %d %v, to %q under %s: %s %v", s.Seed, s.flags, targets, name, fault, result.Summary.Gaps)
			}
			skipping.Add(int64(min(result.Summary.Chop.Snapshots, 1)))
		}
	})
	if t.Logf("%d searches skipped calls", skipping.Load()); skipping.Load() == 0 {
		t.Error("no search put the choice of calls to the test")
	}
}

func TestAutoFindsACrashThatHasNoPlace(t *testing.T) {
	source, err := os.ReadFile("../../testbins/chop/tree.c")
	if err != nil {
		t.Fatal(err)
	}
	p := load(t, testbuild.C(t, string(source), "-O2"), "--sym-stdin", "64")
	r := run(t, p, engine.Options{Targets: []string{"crash"}, Strategy: "dfs", Jobs: 1, Seed: 1, Skip: []string{SkipAuto}, Work: 60_000_000})
	if c := r.Summary.Chop; r.Summary.Verdict != engine.Reached || !slices.Contains(c.Chosen, "set_text") || slices.Contains(c.Chosen, "get_length") {
		t.Errorf("%+v", r.Summary)
	}
}

func TestTheDefaultStrategyChopsOnceItStalls(t *testing.T) {
	p := load(t, testbuild.C(t, tallying, "-O0", "-w", "-DSIZE=40", "-DWANTED=7"), "--sym-stdin", "46")
	const work = 8_000_000
	for _, stall := range []uint64{work / 2, work} {
		options := engine.Options{Targets: []string{"target"}, Jobs: 1, Work: work, Native: engine.NativeOff, Out: t.TempDir()}
		s, err := engine.New(p, options, replacing(chopped.Join, chopped.JoinAtStall(stall)))
		if err != nil {
			t.Fatal(err)
		}
		if r, err := s.Run(t.Context()); err != nil || r.Summary.Chop.Snapshots > 0 != (stall < work) || len(r.Summary.Gaps) > 0 {
			t.Errorf("with a stall after %d: %+v, %v", stall, r.Summary, err)
		}
	}
	options := engine.Options{Targets: []string{"target"}, Skip: []string{SkipNone}, Jobs: 1, Work: work, Native: engine.NativeOff, Out: t.TempDir()}
	if r := finish(t.Context(), t, prepare(t, p, options, replacing(chopped.Join, chopped.JoinAtStall(work/2))...)); r.Summary.Chop.Snapshots > 0 {
		t.Errorf("--skip none chops: %+v", r.Summary.Chop)
	}
}
