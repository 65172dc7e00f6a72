package techniques

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/testbins/support/randprog"
)

// choppingQuestions returns chopped searches to make of a specimen. They name helpers that lead to
// the target too, which the search must refuse to skip. Marks that plain search met come first, since
// a whole run stands between chopping and a false find, but nothing between it and a miss.
func choppingQuestions(s specimen, missed []string, thorough bool) (questions []engine.Options) {
	random := rand.New(rand.NewPCG(s.Seed, 2))
	shuffled := func(all []string) []string {
		all = slices.Clone(all)
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		return all
	}
	met := slices.DeleteFunc(shuffled(s.Marks), func(mark string) bool { return slices.Contains(missed, mark) })
	marks := slices.Concat(met, met, shuffled(missed))
	goals := [][]string{marks[:1], marks[1:2]}
	strategies := []string{"dfs", "dfs", "sdse", "sdse", "random-state", "klee", "bfs"}
	if thorough {
		strategies = append(strategies, "auto") // slow to start, since its backward search lifts libc anew
		goals = append(goals, marks[2:3], marks[len(marks)-1:], s.Marks, shuffled(s.Outcomes)[:1], nil)
	}
	for i, targets := range goals {
		q := engine.Options{
			Targets: targets, Skip: s.Helpers, Seed: s.Seed, Jobs: 1 + random.IntN(8)/7,
			Strategy: strategies[random.IntN(len(strategies))],
			Slice:    []string{"on", "off"}[i%2],
			Prune:    []string{PruneOff, PruneOn}[random.IntN(2)],
		}
		if random.IntN(4) == 0 {
			q.Skip = shuffled(s.Helpers)[:2]
		}
		questions = append(questions, q)
	}
	return questions
}

// choppingFault says what is wrong with a chopped search, given plain search's answer to the same question.
// Outcomes and coverage may lie inside the calls that stayed skipped, so of those only a proof must be right,
// and a search that skipped nothing.
func choppingFault(s specimen, question engine.Options, want, got answer, chopped *engine.Result) string {
	isProof := got.verdict == engine.Unreachable || got.verdict == engine.Exhausted
	switch {
	case chopped.Waiting > 0 && got.verdict != engine.Reached:
		return "the search did not end"
	case len(question.Targets) == 0 && len(got.covered) == 0:
		return "no case covers anything"
	case isProof || chopped.Summary.Chop.Snapshots == 0 || len(question.Targets) > 0 && slices.Contains(s.Marks, question.Targets[0]):
		got.verdict = want.verdict
		return got.differences(want)
	}
	return ""
}

// plainAnswer tries every path. If that has a gap there is no telling.
func (s specimen) plainAnswer(t *testing.T, targets []string) (a answer, ok bool) {
	t.Helper()
	a, result := s.search(t, engine.Options{Targets: targets, Strategy: "dfs"})
	return a, !isIncomplete(result)
}

// compareChopping takes the answer for marks from the one for all of them, which saves a search.
func compareChopping(t *testing.T, s specimen, question engine.Options, forMarks answer) (fault string, chopped *engine.Result) {
	t.Helper()
	got, chopped := s.search(t, question)
	want := answer{missed: slices.DeleteFunc(slices.Clone(question.Targets), func(text string) bool { return !slices.Contains(forMarks.missed, text) })}
	if len(question.Targets) == 0 || !slices.Contains(s.Marks, question.Targets[0]) {
		var ok bool
		if want, ok = s.plainAnswer(t, question.Targets); !ok {
			return "", chopped
		}
	}
	return choppingFault(s, question, want, got, chopped), chopped
}

// SEEDS=1000+2000 go test -run ChoppingFinds ./search/engine asks more of other programs.
func TestChoppingFindsWhatPlainSearchDoesOnRandomPrograms(t *testing.T) {
	first, count, thorough := seedRange(t, 280)
	var programs, searches, skipping, recovering, finding atomic.Uint64
	var shrunk atomic.Bool
	forSpecimens(t, first, count, func(t *testing.T, s specimen) {
		if len(s.Helpers) == 0 {
			return
		}
		forMarks, ok := s.plainAnswer(t, s.Marks)
		if !ok {
			return
		}
		programs.Add(1)
		for _, question := range choppingQuestions(s, forMarks.missed, thorough) {
			fault, chopped := compareChopping(t, s, question, forMarks)
			searches.Add(1)
			skipping.Add(min(chopped.Summary.Chop.Snapshots, 1))
			recovering.Add(min(chopped.Summary.Chop.Recoveries, 1))
			if chopped.Summary.Chop.Recoveries > 0 && len(chopped.Found) > 0 {
				finding.Add(1)
			}
			if fault == "" {
				continue
			}
			t.Errorf("seed %d %v, %s: %s %v", s.Seed, s.flags, describeChopping(question), fault, chopped.Summary.Gaps)
			if !shrunk.Swap(true) {
				t.Logf("it shrinks to\n%s", randprog.Source(shrinkForChopping(t, s, question)))
			}
			return
		}
	})
	t.Logf("of %d searches of %d programs, %d skipped calls, %d recovered some, and %d of those found a target",
		searches.Load(), programs.Load(), skipping.Load(), recovering.Load(), finding.Load())
	if programs.Load() < uint64(count)/2 || skipping.Load() < searches.Load()/3 || recovering.Load() < searches.Load()/8 {
		t.Error("too few searches put chopping to the test")
	}
	// Two searches that find nothing agree.
	if finding.Load() < recovering.Load()/5 {
		t.Error("too few searches found a target")
	}
}

func describeChopping(q engine.Options) string {
	return fmt.Sprintf("to %q, skip %q, slice %s, prune %s, %s -j%d", q.Targets, q.Skip, q.Slice, q.Prune, q.Strategy, q.Jobs)
}

func shrinkForChopping(t *testing.T, s specimen, question engine.Options) *randprog.Program {
	return s.Shrink(func(p *randprog.Program) bool {
		smaller := compileSpecimens(t, s.flags, p)[0]
		for _, text := range slices.Concat(question.Targets, question.Skip) {
			if _, err := target.Parse(text, smaller.loaded, 0); err != nil {
				return false
			}
		}
		forMarks, ok := smaller.plainAnswer(t, smaller.Marks)
		fault, _ := compareChopping(t, smaller, question, forMarks)
		return ok && fault != ""
	})
}
