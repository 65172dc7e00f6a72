package engine_test

import (
	"reflect"
	"testing"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/techniques"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// The products take the SAT solver from a few attempts to more than it ever gets, and compete with cheap paths.
const factoring = `
#include <unistd.h>
int main(void) {
	struct { unsigned x, y; char rest[12]; } in;
	int noise = 0;
	read(0, &in, sizeof in);
	unsigned long product = (unsigned long)in.x * in.y;
	if (in.x > 1 && in.y > 1) {
		if (product == 16381ul * 12007) return 101;
		if (product == 4294967291ul * 3037000493) return 102;
	}
	for (int i = 0; i < 12; i++) if (in.rest[i] > 'm') noise++;
	return noise;
}`

// Each path leaves an exact state behind when it prints, more in all than are kept in memory.
const printingPaths = `
#include <stdio.h>
#include <unistd.h>
int main(void) {
	char in[14];
	int noise = 0;
	read(0, in, sizeof in);
	for (int i = 0; i < 12; i++) if (in[i] > 'm') noise++;
	if (noise < 4 && in[12]) noise++;
	fputs(in + 13, stderr);
	_exit(0);
}`

// A course is all that a search has done, less the times.
type course struct {
	summary testcase.Summary
	cases   []*testcase.Case
}

func courseOf(t *testing.T, r *engine.Result) course {
	t.Helper()
	c := course{summary: r.Summary}
	c.summary.Seconds, c.summary.Solver.Seconds, c.summary.Timeline, c.summary.Sites = 0, 0, nil, nil
	dirs, err := testcase.List(r.Dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, dir := range dirs {
		loaded, err := testcase.Load(dir)
		if err != nil {
			t.Fatal(err)
		}
		c.cases = append(c.cases, loaded)
	}
	return c
}

func TestOneJobRepeatsExactly(t *testing.T) {
	for name, c := range map[string]struct {
		program  string
		words    []string
		options  engine.Options
		satCalls uint64
	}{
		"uniq": {
			"/usr/bin/uniq", []string{"--sym-arg", "3", "--sym-stdin", "3"},
			engine.Options{Strategy: "random-path+auto", Prune: techniques.PruneAuto, Work: 10_000_000}, 0,
		},
		"hard queries": {testbuild.C(t, factoring, "-O0", "-w"), []string{"--sym-stdin", "20"}, engine.Options{Work: 110_000_000}, 3},
		"exact states": {testbuild.C(t, printingPaths, "-O0", "-w"), []string{"--sym-stdin", "14"}, engine.Options{Strategy: "bfs"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			p := engine.LoadForTest(t, c.program, c.words...)
			c.options.Jobs, c.options.Seed = 1, 7
			first := courseOf(t, finish(t, newSearch(t, p, c.options, techniques.All())))
			if first.summary.Solver.SATCalls < c.satCalls || len(first.cases) < 2 {
				t.Errorf("the search is too plain: %+v", first.summary)
			}
			// Checkpoints come when the clock says, so they must change nothing.
			for _, interval := range []uint64{250, 1100} {
				parts := append(techniques.All(), saving(t, interval))
				if again := courseOf(t, finish(t, newSearch(t, p, c.options, parts))); !reflect.DeepEqual(first, again) {
					t.Errorf("the runs differ:\n%+v\n%+v", first.summary, again.summary)
				}
			}
		})
	}
}
