package engine_test

import (
	"context"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/cluster/clustertest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/redundant"
	"github.com/binexec/binexec/search/techniques"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/corpus"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func newSearch(t *testing.T, p *guest.Program, options engine.Options, parts []engine.Maker) *engine.Search {
	t.Helper()
	options.Out, options.Native = filepath.Join(t.TempDir(), "out"), engine.NativeOff
	s, err := engine.New(p, options, parts)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func finish(t *testing.T, s *engine.Search) *engine.Result {
	t.Helper()
	result, err := s.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func checkpoint(t *testing.T, s *engine.Search) {
	if err := s.Checkpoint(); err != nil {
		t.Error(err)
	}
}

// saving writes a checkpoint once in so many steps.
func saving(t *testing.T, interval uint64) engine.Maker {
	return func(s *engine.Search) (*engine.Part, error) {
		var steps atomic.Uint64
		return &engine.Part{Interleave: func(*engine.Worker) {
			if steps.Add(1)%interval == 0 {
				checkpoint(t, s)
			}
		}}, nil
	}
}

// evicting acts as if memory were short, a few times.
func evicting(s *engine.Search) (*engine.Part, error) {
	turns := 0
	return &engine.Part{Plan: func(*engine.Worker) {
		if turns++; turns%8 == 0 && turns < 64 {
			s.Relieve(0.5)
		}
	}}, nil
}

// No input gets to never, so a search has to deal with every path.
const twoTargets = `
#include <unistd.h>
int noise, matches, locked = 1;
void target(void) {}
void never(void) {}
void tally(char *in) { for (int i = 0; i < 6; i++) if (in[i] == '0') noise++; }
void count(char *in) { for (int i = 0; i < 3; i++) if (in[i] == "key"[i]) matches++; }
void scan(char *in) { count(in); tally(in + 4); }
void check(char last) {
	if (matches == 3 && last == '!') target();
	if (matches == 0 && last == '#') *(volatile int *)0 = 0;
	if (noise == 6 && !locked) never();
}
int main(void) {
	char in[10];
	read(0, in, sizeof in);
	scan(in);
	check(in[3]);
}`

// make test runs this under the race detector, like every test with Workers in its name.
func TestWorkersUseEachTechniqueAmidCheckpointsAndEvictions(t *testing.T) {
	p := engine.LoadForTest(t, testbuild.C(t, twoTargets, "-O0", "-w"), "--sym-stdin", "10")
	targets, given := []string{"target", "never"}, make([]corpus.Input, 4)
	for i := range given {
		given[i].Input = p.Shape().First()
		given[i].Stdin = []byte("ke?!000000abc"[i:][:10])
	}
	evicts := func(s *testcase.Summary) bool { return s.Evicted > 0 }
	for name, c := range map[string]struct {
		options engine.Options
		parts   []engine.Maker // nil for all
		wasUsed func(s *testcase.Summary) bool
	}{
		"default":  {options: engine.Options{Targets: targets}, wasUsed: evicts},
		"backward": {options: engine.Options{Targets: targets, Strategy: "mix-ccbse(bfs)"}, wasUsed: evicts},
		"given inputs": {
			options: engine.Options{Strategy: "klee", Given: given},
			wasUsed: func(s *testcase.Summary) bool { return s.Given.Inputs == len(given) },
		},
		"chopping": {
			options: engine.Options{Targets: targets, Strategy: "random-state", Skip: []string{"scan"}, Slice: "on"},
			wasUsed: func(s *testcase.Summary) bool { return s.Chop.Recoveries > 0 && s.Chop.Slices > 0 },
		},
		"automatic chopping": {
			options: engine.Options{Targets: targets, Strategy: "random-path", Skip: []string{techniques.SkipAuto}},
			wasUsed: func(s *testcase.Summary) bool { return s.Chop.Snapshots > 0 },
		},
		"pruning": {
			options: engine.Options{Strategy: "random-path", Prune: techniques.PruneOn, Merge: "off"},
			wasUsed: func(s *testcase.Summary) bool { return s.Pruned > 0 },
		},
		"merging": {
			options: engine.Options{Strategy: "random-path", Prune: techniques.PruneOn, Merge: "on"},
			wasUsed: func(s *testcase.Summary) bool { return s.Merged > 0 },
		},
		"pruning by proof": {
			options: engine.Options{Targets: targets, Strategy: "dfs", Prune: techniques.PruneAuto, Merge: "off"},
			parts:   []engine.Maker{engine.Forward, redundant.JoinEagerly(false)},
			wasUsed: func(s *testcase.Summary) bool { return s.PrunedByProof > 0 },
		},
	} {
		t.Run(name, func(t *testing.T) {
			if c.options.Jobs = 3; c.parts == nil {
				c.parts = techniques.All()
			}
			// The workers may finish so small a search before a technique has had its turn.
			for range 8 {
				r := finish(t, newSearch(t, p, c.options, append(c.parts, saving(t, 128), evicting)))
				if wantAllOfTwoTargets(t, r); c.wasUsed(&r.Summary) {
					return
				}
			}
			t.Error("the technique was not put to the test")
		})
	}
	t.Run("remote workers", func(t *testing.T) {
		var s *engine.Search
		var tasks atomic.Uint64
		remote := clustertest.New(t, 2, func(ctx context.Context, task []byte) ([]byte, error) {
			checkpoint(t, s)
			return techniques.RunTask(ctx, p, engine.Options{Jobs: 2, Work: 500_000 * tasks.Add(1)}, task)
		})
		s = newSearch(t, p, engine.Options{Targets: targets, Strategy: "bfs", Cluster: remote}, techniques.All())
		if wantAllOfTwoTargets(t, finish(t, s)); remote.Submitted() < 2 {
			t.Errorf("there were only %d tasks", remote.Submitted())
		}
	})
}

func wantAllOfTwoTargets(t *testing.T, r *engine.Result) {
	t.Helper()
	hasKey := slices.ContainsFunc(courseOf(t, r).cases, func(c *testcase.Case) bool { return string(c.Input.Stdin[:4]) == "key!" })
	if len(r.Summary.Targets) > 0 && !slices.Equal(r.Missed, []string{"never"}) || !hasKey || r.Waiting > 0 {
		t.Errorf("%+v", r.Summary)
	}
}
