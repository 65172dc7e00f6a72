package techniques

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/randprog"
)

// pruningQuestions returns searches to make of a specimen. A lone target is the hardest test, since it leaves least relevant.
func pruningQuestions(s specimen, targets []string, thorough bool) []engine.Options {
	random := rand.New(rand.NewPCG(s.Seed, 1))
	questions := []engine.Options{{}}
	for _, text := range targets {
		questions = append(questions, engine.Options{Targets: []string{text}})
	}
	avoided := slices.Concat(s.Marks, s.Helpers, s.Outcomes)
	questions = append(questions,
		engine.Options{Targets: targets},
		engine.Options{Targets: s.Marks[1:], Avoid: s.Marks[:1]},
		engine.Options{Targets: []string{targets[random.IntN(len(targets))]}, Avoid: []string{avoided[random.IntN(len(avoided))]}},
	)
	if len(s.Helpers) > 0 {
		questions = append(questions, engine.Options{Targets: s.Marks, Stubs: []string{s.Helpers[random.IntN(len(s.Helpers))] + "=1"}})
	}
	rest := questions[1:]
	random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	if questions = questions[:6]; !thorough {
		questions = questions[:2]
	}
	strategies := []string{"dfs", "dfs", "dfs", "bfs", "random-path", "random-state", "klee", "sage", "sdse", "auto"}
	for i := range questions {
		q := &questions[i]
		q.Strategy, q.Seed, q.Jobs = strategies[random.IntN(len(strategies))], s.Seed, 1+random.IntN(5)/4
	}
	return questions
}

// isIncomplete overlooks the gap that any report's stack leaves when it is missed, which says nothing of the search.
func isIncomplete(r *engine.Result) bool {
	isOfSearch := func(g testcase.Gap) bool { return !strings.Contains(g.Reason, "another build") }
	return r.Summary.Verdict == engine.Unknown && (r.Waiting > 0 || slices.ContainsFunc(r.Summary.Gaps, isOfSearch))
}

// comparePruning returns how pruning changes the answer to a question. If plain search has a gap there is no telling.
func comparePruning(t *testing.T, s specimen, question engine.Options) (differences string, plain, pruned *engine.Result) {
	t.Helper()
	plainOptions := question
	plainOptions.Prune, plainOptions.Strategy, plainOptions.Jobs, question.Prune, question.Merge = PruneOff, "dfs", 1, PruneOn, "off"
	want, plain := s.search(t, plainOptions)
	if isIncomplete(plain) {
		return "", plain, plain
	}
	got, pruned := s.search(t, question)
	return got.differences(want), plain, pruned
}

// SEEDS=1000+2000 go test -run PruningChanges ./search/engine asks more of other programs.
func TestPruningChangesNoAnswerOnRandomPrograms(t *testing.T) {
	first, count, thorough := seedRange(t, 200)
	var searches, undecided, pruning, plainPaths, prunedPaths atomic.Uint64
	var shrunk atomic.Bool
	forSpecimens(t, first, count, func(t *testing.T, s specimen) {
		for _, question := range pruningQuestions(s, s.targets(t, t.TempDir()), thorough) {
			differences, plain, pruned := comparePruning(t, s, question)
			searches.Add(1)
			switch {
			case differences != "":
				t.Errorf("seed %d %v, to %q, avoid %q, stub %q, %s -j%d: %s %v", s.Seed, s.flags,
					question.Targets, question.Avoid, question.Stubs, question.Strategy, question.Jobs, differences, pruned.Summary.Gaps)
				if !shrunk.Swap(true) {
					t.Logf("it shrinks to\n%s", randprog.Source(shrinkForPruning(t, s, question, func(smaller specimen) string {
						differences, _, _ := comparePruning(t, smaller, question)
						return differences
					})))
				}
				return
			case isIncomplete(plain):
				undecided.Add(1)
			case plain.Summary.Verdict != engine.Reached:
				pruning.Add(min(pruned.Summary.Pruned, 1))
				plainPaths.Add(plain.Summary.Paths)
				prunedPaths.Add(pruned.Summary.Paths)
			}
		}
	})
	t.Logf("of %d searches %d had gaps and %d pruned; %d paths became %d", searches.Load(), undecided.Load(), pruning.Load(), plainPaths.Load(), prunedPaths.Load())
	if undecided.Load() > searches.Load()/10 || pruning.Load() < searches.Load()/4 {
		t.Error("too few searches put pruning to the test")
	}
}

func shrinkForPruning(t *testing.T, s specimen, question engine.Options, compare func(specimen) string) *randprog.Program {
	return s.Shrink(func(p *randprog.Program) bool {
		smaller := compileSpecimens(t, s.flags, p)[0]
		for _, text := range question.Targets {
			if _, err := target.Parse(text, smaller.loaded, 0); err != nil {
				return false
			}
		}
		return compare(smaller) != ""
	})
}
