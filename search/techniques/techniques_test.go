package techniques

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func load(t *testing.T, program string, words ...string) *guest.Program {
	t.Helper()
	p, err := guest.Load(guest.Config{Program: program, Words: words, Input: syminput.Options{Env: world.DefaultEnv()}})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// prepare makes a search of some parts, or else of all.
func prepare(t *testing.T, p *guest.Program, options engine.Options, parts ...engine.Maker) *engine.Search {
	t.Helper()
	if parts == nil {
		parts = All()
	}
	s, err := engine.New(p, options, parts)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func finish(ctx context.Context, t *testing.T, s *engine.Search) *engine.Result {
	t.Helper()
	result, err := s.Run(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func run(t *testing.T, p *guest.Program, options engine.Options) *engine.Result {
	t.Helper()
	options.Out = filepath.Join(t.TempDir(), "out")
	if options.Native == "" {
		options.Native = engine.NativeOff
	}
	return finish(t.Context(), t, prepare(t, p, options))
}

func cases(t *testing.T, r *engine.Result) []*testcase.Case {
	t.Helper()
	dirs, err := testcase.List(r.Dir)
	if err != nil {
		t.Fatal(err)
	}
	var all []*testcase.Case
	for _, dir := range dirs {
		c, err := testcase.Load(dir)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, c)
	}
	return all
}

// Each path of this program prints a line of its own.
const spelling = `
#include <unistd.h>
int main(void) {
	char in[3], out[3];
	read(0, in, 3);
	for (int i = 0; i < 3; i++)
		if (in[i] < '0') out[i] = 'a';
		else if (i > 0 && in[i] == in[i - 1]) out[i] = 'b';
		else out[i] = 'c';
	write(1, out, 3);
}`

func TestEveryStrategyFindsTheSamePathsOnAnyNumberOfCores(t *testing.T) {
	want := []string{"aaa", "aac", "aca", "acb", "acc", "caa", "cac", "cba", "cbb", "cbc", "cca", "ccb", "ccc"}
	p := load(t, testbuild.C(t, spelling, "-O0", "-w"), "--sym-stdin", "3")
	for _, name := range []string{"auto", "dfs", "bfs", "random-state", "random-path", "dfs+random-path+bfs"} {
		for _, jobs := range []int{1, 4} {
			t.Run(fmt.Sprint(name, " ", jobs), func(t *testing.T) {
				result := run(t, p, engine.Options{Strategy: name, Jobs: jobs, KeepAll: true})
				var got []string
				for _, c := range cases(t, result) {
					got = append(got, string(c.Result.Stdout))
				}
				if slices.Sort(got); !slices.Equal(got, want) || result.Summary.Verdict != engine.Exhausted {
					t.Errorf("%s with %q", result.Summary.Verdict, got)
				}
			})
		}
	}
}

func TestWorkersShareARealProgram(t *testing.T) {
	p := load(t, "/usr/bin/cut", "--sym-args", "0", "2", "3", "--sym-files", "1", "2", "--sym-stdin", "2")
	result := run(t, p, engine.Options{Jobs: 4, Work: 30_000_000, Native: engine.NativeAuto})
	if result.Summary.Cases < 10 || result.Summary.Diverged > 0 {
		t.Errorf("%+v", result.Summary)
	}
}

// No solver inverts this hash, so the search ends only if the budget reaches into the query.
const hashing = `
#include <unistd.h>
int main(void) {
	unsigned long in[2];
	read(0, in, sizeof in);
	for (int i = 0; i < 300; i++) {
		in[0] = (in[0] ^ in[0] >> 31) * in[1] + i;
		in[1] = (in[1] ^ in[1] >> 27) * 0x94d049bb133111ebul ^ in[0];
	}
	if (in[0] == 1 && in[1] == 2) return 7;
}`

func TestTheBudgetHoldsInsideTheSolver(t *testing.T) {
	p := load(t, testbuild.C(t, hashing, "-O0", "-w"), "--sym-stdin", "16")
	result := run(t, p, engine.Options{Targets: []string{"exit:7"}, Time: 500 * time.Millisecond})
	if result.Summary.Verdict != engine.Unknown || result.Waiting == 0 {
		t.Errorf("%s with %d states waiting", result.Summary.Verdict, result.Waiting)
	}
}

func TestAnInterruptedSearchWritesItsSummary(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	s, err := New(load(t, "/usr/bin/sort", "--sym-stdin", "64"), engine.Options{Out: out, Native: engine.NativeOff})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	result, err := s.Run(ctx)
	if _, statErr := os.Stat(filepath.Join(out, "summary.json")); err != nil || statErr != nil || !result.Interrupted {
		t.Errorf("%v, %v, interrupted: %v", err, statErr, result.Interrupted)
	}
}

// replacing returns all techniques, with other makers in place of one.
func replacing(old engine.Maker, others ...engine.Maker) []engine.Maker {
	all := All()
	i := slices.IndexFunc(all, func(m engine.Maker) bool { return reflect.ValueOf(m).Pointer() == reflect.ValueOf(old).Pointer() })
	return slices.Replace(all, i, i+1, others...)
}

// seeing returns a maker that only notes the search.
func seeing(search **engine.Search) engine.Maker {
	return func(s *engine.Search) (*engine.Part, error) {
		*search = s
		return nil, nil
	}
}
