package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/checkpoint"
)

const statusOfInput = `int main(void) { read(0, in, 1); return in[0]; }`

func TestAStepThatAnInterruptSpoilsIsDoneAgain(t *testing.T) {
	p, dir := loadExample(t, statusOfInput, "-O1", "--sym-stdin", "1"), t.TempDir()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	options := Options{Targets: []string{"exit:7"}, Jobs: 1, Checkpoint: checkpoint.At(dir)}
	options.Accept = func(world.Input, *world.Result) bool {
		interrupt()
		return false
	}
	if first := finish(ctx, t, prepare(t, p, options)); first.Waiting != 1 || first.Summary.Paths != 0 {
		t.Errorf("%d states wait after %d paths; gaps %v", first.Waiting, first.Summary.Paths, first.Summary.Gaps)
	}
	options.Accept = func(world.Input, *world.Result) bool { return true }
	if sum := finish(t.Context(), t, prepare(t, p, options)).Summary; sum.Verdict != Reached || sum.Paths != 1 || len(sum.Gaps) > 0 {
		t.Errorf("%s after %d paths; gaps %v", sum.Verdict, sum.Paths, sum.Gaps)
	}
}

func TestACaseThatCannotBeWrittenLeavesTheVerdictOpen(t *testing.T) {
	p := loadExample(t, statusOfInput, "-O1", "--sym-stdin", "1")
	for _, targets := range [][]string{{"exit:7"}, nil} {
		options := Options{Targets: targets, KeepAll: true, Jobs: 1, Out: filepath.Join(t.TempDir(), "out"), Native: NativeOff}
		s, dir := prepare(t, p, options), filepath.Join(options.Out, "cases")
		if os.RemoveAll(dir) != nil || os.WriteFile(dir, nil, 0o600) != nil {
			t.Fatal("the cases have a place still")
		}
		if result, err := s.Run(t.Context()); err == nil || result.Summary.Verdict != Unknown {
			t.Errorf("%v: %s, with the error %v", targets, result.Summary.Verdict, err)
		}
	}
}

func TestAResumedSearchAnswersForWhatWasPruned(t *testing.T) {
	p := loadExample(t, strayWrite, "-O0", "--sym-stdin", "48")
	options := Options{Targets: []string{"target"}, Strategy: "dfs", Jobs: 1, Prune: PruneOn, Out: filepath.Join(t.TempDir(), "out"), Native: NativeOff}
	s := prepare(t, p, options)
	var beforeTheWrite snapshot
	s.scheduler.strategy = &meddling{Strategy: s.scheduler.strategy, every: 1, meddle: func() {
		if s.scheduler.dropped.count > 0 {
			beforeTheWrite = s.scheduler.takeSnapshot()
		}
	}}
	finish(t.Context(), t, s)
	options.Resume = true
	for _, options.Prune = range []PruneMode{PruneOn, PruneOff} {
		total := s.account(beforeTheWrite.statement, nil)
		total.Refuted = false
		if err := s.save(beforeTheWrite, total, nil); err != nil {
			t.Fatal(err)
		}
		sum := finish(t.Context(), t, prepare(t, p, options)).Summary
		if sum.Verdict != Unknown || !strings.Contains(fmt.Sprint(sum.Gaps), prunedTooSoon) {
			t.Errorf("--prune %s: %s after pruning %d; gaps %v", options.Prune, sum.Verdict, sum.Pruned, sum.Gaps)
		}
	}
}

func TestACaseDoesNotMeetOnResumingWhatLiesBeyondAPlaceToAvoid(t *testing.T) {
	p := loadExample(t, `APART void first(void) { noise++; } APART void between(void) { noise--; } int main(void) { first(); between(); return 7; }`, "-O1")
	options := Options{Targets: []string{"first", "exit:7"}, Avoid: []string{"between"}, Jobs: 1, Out: filepath.Join(t.TempDir(), "out"), Native: NativeOff}
	for _, options.Resume = range []bool{false, true} {
		if r := finish(t.Context(), t, prepare(t, p, options)); r.Summary.Verdict != Unreachable || len(r.Found) != 1 {
			t.Errorf("resumed %t: %s, with %d targets met", options.Resume, r.Summary.Verdict, len(r.Found))
		}
	}
}
