package techniques

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/checkpoint"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/redundant"
)

const statusOfInput = `int main(void) { read(0, in, 1); return in[0]; }`

func TestAStepThatAnInterruptSpoilsIsDoneAgain(t *testing.T) {
	p, dir := loadExample(t, statusOfInput, "-O1", "--sym-stdin", "1"), t.TempDir()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	options := engine.Options{Targets: []string{"exit:7"}, Jobs: 1, Checkpoint: checkpoint.At(dir)}
	options.Accept = func(world.Input, *world.Result) bool {
		interrupt()
		return false
	}
	if first := finish(ctx, t, prepare(t, p, options)); first.Waiting != 1 || first.Summary.Paths != 0 {
		t.Errorf("%d states wait after %d paths; gaps %v", first.Waiting, first.Summary.Paths, first.Summary.Gaps)
	}
	options.Accept = func(world.Input, *world.Result) bool { return true }
	if sum := finish(t.Context(), t, prepare(t, p, options)).Summary; sum.Verdict != engine.Reached || sum.Paths != 1 || len(sum.Gaps) > 0 {
		t.Errorf("%s after %d paths; gaps %v", sum.Verdict, sum.Paths, sum.Gaps)
	}
}

func TestACaseThatCannotBeWrittenLeavesTheVerdictOpen(t *testing.T) {
	p := loadExample(t, statusOfInput, "-O1", "--sym-stdin", "1")
	for _, targets := range [][]string{{"exit:7"}, nil} {
		options := engine.Options{Targets: targets, KeepAll: true, Jobs: 1, Out: filepath.Join(t.TempDir(), "out"), Native: engine.NativeOff}
		s, dir := prepare(t, p, options), filepath.Join(options.Out, "cases")
		if os.RemoveAll(dir) != nil || os.WriteFile(dir, nil, 0o600) != nil {
			t.Fatal("the cases have a place still")
		}
		if result, err := s.Run(t.Context()); err == nil || result.Summary.Verdict != engine.Unknown {
			t.Errorf("%v: %s, with the error %v", targets, result.Summary.Verdict, err)
		}
	}
}

func TestAResumedSearchAnswersForWhatWasPruned(t *testing.T) {
	p := loadExample(t, strayWrite, "-O0", "--sym-stdin", "48")
	options := engine.Options{Targets: []string{"target"}, Strategy: "dfs", Jobs: 1, Prune: PruneOn, Merge: "off", Out: filepath.Join(t.TempDir(), "out"), Native: engine.NativeOff}
	for _, resumed := range []string{PruneOn, PruneOff} {
		// The first run stops once it has pruned, and before it has seen the write.
		options.Prune, options.Resume = PruneOn, false
		for options.Work = 100_000; ; options.Work += 4_000 {
			options.Out = filepath.Join(t.TempDir(), "out")
			if sum := finish(t.Context(), t, prepare(t, p, options)).Summary; sum.Pruned > 0 || sum.Waiting == 0 {
				break
			}
		}
		options.Prune, options.Resume, options.Work = resumed, true, 0
		sum := finish(t.Context(), t, prepare(t, p, options)).Summary
		if sum.Verdict != engine.Unknown || !strings.Contains(fmt.Sprint(sum.Gaps), redundant.TooSoon) {
			t.Errorf("--prune %s: %s after pruning %d; gaps %v", options.Prune, sum.Verdict, sum.Pruned, sum.Gaps)
		}
	}
}

func TestACaseDoesNotMeetOnResumingWhatLiesBeyondAPlaceToAvoid(t *testing.T) {
	p := loadExample(t, `APART void first(void) { noise++; } APART void between(void) { noise--; } int main(void) { first(); between(); return 7; }`, "-O1")
	options := engine.Options{Targets: []string{"first", "exit:7"}, Avoid: []string{"between"}, Jobs: 1, Out: filepath.Join(t.TempDir(), "out"), Native: engine.NativeOff}
	for _, options.Resume = range []bool{false, true} {
		if r := finish(t.Context(), t, prepare(t, p, options)); r.Summary.Verdict != engine.Unreachable || len(r.Found) != 1 {
			t.Errorf("resumed %t: %s, with %d targets met", options.Resume, r.Summary.Verdict, len(r.Found))
		}
	}
}
