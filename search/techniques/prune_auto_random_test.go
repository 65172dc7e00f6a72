package techniques

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/redundant"
	"github.com/binexec/binexec/testbins/support/randprog"
)

// pruningAtOnce has --prune auto prune a search that it would leave alone as too small.
func pruningAtOnce(guesses bool) []engine.Maker {
	return replacing(redundant.Join, redundant.JoinEagerly(guesses))
}

// keptFor lists all that the cases of a search for coverage were kept for.
func keptFor(s *engine.Search, r *engine.Result) (reasons []string) {
	saved := s.Confirmed.Save()
	for _, e := range saved.Edges {
		if e[0] != 0 {
			reasons = append(reasons, fmt.Sprintf("edge %#x", e))
		}
	}
	for what, addrs := range map[string][]uint64{"held": saved.Held, "failed": saved.Failed} {
		for _, addr := range addrs {
			reasons = append(reasons, fmt.Sprintf("%s %#x", what, addr))
		}
	}
	for _, fault := range r.Faults {
		reasons = append(reasons, fmt.Sprint("crash ", fault.ID))
	}
	return reasons
}

// compareAuto is like comparePruning for --prune auto, which must also keep every edge, outcome and crash.
func compareAuto(t *testing.T, s specimen, question engine.Options, guesses bool) (differences string, pruned *engine.Result) {
	t.Helper()
	var search *engine.Search
	plainOptions := question
	plainOptions.Prune, plainOptions.Strategy, plainOptions.Jobs, question.Prune, question.Merge = PruneOff, "dfs", 1, PruneAuto, "off"
	s.parts = append(All(), seeing(&search))
	want, plain := s.search(t, plainOptions)
	if isIncomplete(plain) {
		return "", nil
	}
	wanted := keptFor(search, plain)
	s.parts = append(pruningAtOnce(guesses), seeing(&search))
	got, pruned := s.search(t, question)
	differences = got.differences(want)
	kept := keptFor(search, pruned)
	if lost := slices.DeleteFunc(wanted, func(r string) bool { return slices.Contains(kept, r) }); len(question.Targets) == 0 && len(lost) > 0 {
		differences += fmt.Sprint(" lost ", lost)
	}
	if pruned.Summary.Assumes != "" {
		differences += " assumes that " + pruned.Summary.Assumes
	}
	return differences, pruned
}

// SEEDS=1000+500 go test -run AutoLoses ./search/engine asks more of other programs.
func TestAutoLosesNothingOnRandomProgramsWhoseWritesStray(t *testing.T) {
	first, count, thorough := seedRange(t, 30)
	var searches, decided, pruning atomic.Uint64
	var shrunk atomic.Bool
	forSpecimens(t, randprog.FirstStraying+first, count, func(t *testing.T, s specimen) {
		random := rand.New(rand.NewPCG(s.Seed, 2))
		for _, question := range pruningQuestions(s, s.targets(t, t.TempDir()), thorough) {
			guesses := random.IntN(2) == 0
			differences, pruned := compareAuto(t, s, question, guesses)
			if searches.Add(1); differences != "" {
				t.Errorf("seed %d %v, to %q, avoid %q, stub %q, %s -j%d, guessing %t: %s %v", s.Seed-randprog.FirstStraying, s.flags,
					question.Targets, question.Avoid, question.Stubs, question.Strategy, question.Jobs, guesses, differences, pruned.Summary.Gaps)
				if !shrunk.Swap(true) {
					t.Logf("it shrinks to\n%s", randprog.Source(shrinkForPruning(t, s, question, func(smaller specimen) string {
						differences, _ := compareAuto(t, smaller, question, guesses)
						return differences
					})))
				}
				return
			}
			if pruned != nil {
				decided.Add(1)
				pruning.Add(min(pruned.Summary.Pruned, 1))
			}
		}
	})
	t.Logf("of %d searches %d had no gap and %d pruned", searches.Load(), decided.Load(), pruning.Load())
	if decided.Load() < searches.Load()*3/4 || pruning.Load() < searches.Load()/5 {
		t.Error("too few searches put pruning to the test")
	}
}
