package techniques

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/cluster/clustertest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// inInstalments stops a search again and again, and resumes it.
func (s specimen) inInstalments(t *testing.T, options engine.Options) (answer, *engine.Result, int) {
	t.Helper()
	for runs := 1; ; runs++ {
		options.Work = 40_000 * uint64(runs)
		got, result := s.search(t, options)
		if result.Waiting == 0 || result.Summary.Verdict == engine.Reached {
			return got, result, runs
		}
		options.Out, options.Resume = result.Dir, true
	}
}

// assistants returns a cluster whose tasks get little work at first, so that the search is cut into many.
func assistants(t *testing.T, program *guest.Program, work uint64) *clustertest.Cluster {
	var tasks atomic.Uint64
	return clustertest.New(t, 2, func(ctx context.Context, task []byte) ([]byte, error) {
		return RunTask(ctx, program, engine.Options{Work: work * tasks.Add(1)}, task)
	})
}

func TestRandomProgramsHaveTheSamePathsWhenResumedOrSharedOut(t *testing.T) {
	first, count, _ := seedRange(t, 20)
	var runs, tasks atomic.Int64
	forSpecimens(t, first, count, func(t *testing.T, s specimen) {
		question := engine.Options{Strategy: []string{"bfs", "klee", "dfs", "random-state"}[s.Seed%4], Seed: s.Seed, Jobs: 1 + int(s.Seed%3/2)}
		if s.Seed%2 == 1 {
			question.Targets = s.Marks
		}
		if s.Seed%5 == 0 {
			question.Skip = s.Helpers
		}
		want, whole := s.search(t, question)
		compare := func(how string, got answer, result *engine.Result) {
			if len(question.Skip) > 0 && len(question.Targets) == 0 {
				got.covered = want.covered // what runs in skipped calls depends on the witness
			}
			isCounted := want.verdict == engine.Exhausted || want.verdict == engine.Unreachable
			if differences := got.differences(want); differences != "" || isCounted && result.Summary.Paths != whole.Summary.Paths {
				t.Errorf("seed %d %s: %d paths, not %d; %s; gaps %v", s.Seed, how, result.Summary.Paths, whole.Summary.Paths, differences, result.Summary.Gaps)
			}
			if strings.Contains(fmt.Sprint(result.Summary.Gaps), "rebuilt") {
				t.Errorf("seed %d %s: %v", s.Seed, how, result.Summary.Gaps)
			}
		}
		got, result, count := s.inInstalments(t, question)
		compare("resumed", got, result)
		runs.Add(int64(count))

		remote := assistants(t, s.loaded, 300_000)
		question.Cluster = remote
		got, result = s.search(t, question)
		compare("shared out", got, result)
		tasks.Add(int64(remote.Submitted()))
	})
	if runs.Load() < int64(2*count) || tasks.Load() < int64(2*count) {
		t.Errorf("%d programs took only %d runs and %d tasks", count, runs.Load(), tasks.Load())
	}
}

func loadTokens(t *testing.T, size string) *guest.Program {
	t.Helper()
	return load(t, testbuild.File(t, "../../testbins/workloads/tokens.c", "-O0"), "--sym-stdin", size)
}

func TestWorkersLoseNoStateThatIsEvicted(t *testing.T) {
	p := loadTokens(t, "6")
	for _, name := range []string{"auto", "bfs", "random-state", "klee", "sage", "sdse"} {
		turns := 0
		evicting := func(s *engine.Search) (*engine.Part, error) {
			return &engine.Part{Plan: func(*engine.Worker) {
				if turns++; turns%10 == 0 && turns < 200 {
					s.Relieve(0.3)
				}
			}}, nil
		}
		s := prepare(t, p, engine.Options{Strategy: name, Jobs: 3, Out: filepath.Join(t.TempDir(), "out"), Native: engine.NativeOff}, append(All(), evicting)...)
		if sum := finish(t.Context(), t, s).Summary; sum.Verdict != engine.Exhausted || sum.Paths != 4096 || sum.Evicted == 0 {
			t.Errorf("%s: %s with %d paths after %d evictions; gaps %v", name, sum.Verdict, sum.Paths, sum.Evicted, sum.Gaps)
		}
	}
}

func stdins(t *testing.T, r *engine.Result) (all []string) {
	t.Helper()
	for _, c := range cases(t, r) {
		all = append(all, string(c.Input.Stdin))
	}
	slices.Sort(all)
	return all
}

func TestTasksThatAreDoneTwiceCountOnce(t *testing.T) {
	p := loadTokens(t, "4")
	remote := assistants(t, p, 100_000)
	remote.Repeats = true
	result := run(t, p, engine.Options{Cluster: remote, KeepAll: true})
	if sum := result.Summary; sum.Verdict != engine.Exhausted || sum.Paths != 256 || len(slices.Compact(stdins(t, result))) != 256 || remote.Submitted() < 3 {
		t.Errorf("%d tasks: %+v", remote.Submitted(), sum)
	}
}

func TestATaskThatKeepsFailingIsAGap(t *testing.T) {
	remote := clustertest.New(t, 1, func(context.Context, []byte) ([]byte, error) { return nil, errors.New("no room") })
	sum := run(t, loadTokens(t, "2"), engine.Options{Cluster: remote}).Summary
	if sum.Verdict != engine.Unknown || len(sum.Gaps) != 1 || sum.Gaps[0].Reason != "a worker failed: no room" || remote.Submitted() != 3 {
		t.Errorf("%d tasks: %+v", remote.Submitted(), sum)
	}
}

func TestTwinsOfARealProgramAreSavedAndSharedOut(t *testing.T) {
	p := load(t, "/usr/bin/dirname", "--sym-arg", "2")
	whole := run(t, p, engine.Options{Strategy: "bfs", Jobs: 1}).Summary
	shared := run(t, p, engine.Options{Strategy: "bfs", Cluster: assistants(t, p, 500_000)}).Summary
	if whole.Verdict != engine.Exhausted || shared.Verdict != engine.Exhausted || shared.Paths != whole.Paths || shared.Blocks != whole.Blocks {
		t.Errorf("alone %+v\nshared %+v", whole, shared)
	}
}

func TestStatesOfAnotherBuildAreExploredAfresh(t *testing.T) {
	p := loadTokens(t, "3")
	options := engine.Options{KeepAll: true, Jobs: 1, Strategy: "dfs", Work: 500_000, Native: engine.NativeOff}
	first := run(t, p, options)
	index := filepath.Join(first.Dir, "resume", "checkpoint.json")
	text, err := os.ReadFile(index)
	if err == nil {
		err = os.WriteFile(index, []byte(strings.Replace(string(text), `"build":"`, `"build":"old`, 1)), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	options.Out, options.Resume, options.Work = first.Dir, true, 0
	result := finish(t.Context(), t, prepare(t, p, options))
	if sum := result.Summary; result.Restart == "" || sum.Verdict != engine.Exhausted || sum.Paths != 64 || sum.Cases != 64 {
		t.Errorf("after %d cases: %+v", first.Summary.Cases, sum)
	}
}
