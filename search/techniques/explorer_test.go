package techniques

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/strategy"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// youngest is a worked example of a technique: now and then, it runs the waiting state with the fewest instructions.
// Its methods run under the scheduler's lock, so it needs none of its own.
type youngest struct {
	strategy.Strategy // the search's, which it wraps to hear of each state that waits

	tickets []strategy.Ticket
	others  int // steps that others have chosen since its last
	steps   int // that it has chosen
}

const youngestPeriod = 8

// join is its engine.Maker. It comes right after engine.Forward, which makes the strategy.
func (y *youngest) join(s *engine.Search) (*engine.Part, error) {
	y.Strategy, s.Strategy = s.Strategy, y
	return &engine.Part{Explorer: y}, nil
}

// Add leaves the entry to the strategy too, so no path depends on the explorer.
func (y *youngest) Add(e *strategy.Entry) {
	y.tickets = append(y.tickets, e.Ticket())
	y.Strategy.Add(e)
}

func (y *youngest) Choose(*engine.Worker, bool) engine.Job {
	// The state of a lapsed ticket may be running, or gone.
	y.tickets = slices.DeleteFunc(y.tickets, strategy.Ticket.Lapsed)
	if y.others < youngestPeriod-1 || len(y.tickets) == 0 {
		return engine.Job{}
	}
	y.others = 0
	t := slices.MinFunc(y.tickets, func(a, b strategy.Ticket) int {
		return cmp.Compare(a.State.Instructions(), b.State.Instructions())
	})
	return engine.Job{Entry: t.Entry, Note: y}
}

func (y *youngest) Done(_ *engine.Worker, j *engine.Job, _ *engine.Report) {
	if j.Note == y {
		y.steps++
	} else {
		y.others++
	}
}

func TestAnExplorerChangesTheOrderButNotThePaths(t *testing.T) {
	p := load(t, testbuild.C(t, spelling, "-O0", "-w"), "--sym-stdin", "3")
	explore := func(t *testing.T, jobs int, parts []engine.Maker) (verdict string, paths []string) {
		out := filepath.Join(t.TempDir(), "out")
		options := engine.Options{Strategy: "dfs", Jobs: jobs, KeepAll: true, Out: out, Native: engine.NativeOff}
		result := finish(t.Context(), t, prepare(t, p, options, parts...))
		for _, c := range cases(t, result) {
			paths = append(paths, string(c.Result.Stdout))
		}
		return result.Summary.Verdict, paths
	}
	wantVerdict, want := explore(t, 1, All())
	if wantVerdict != engine.Exhausted {
		t.Fatalf("the plain search is %s", wantVerdict)
	}
	for _, jobs := range []int{1, 4} {
		t.Run(fmt.Sprint(jobs, " jobs"), func(t *testing.T) {
			var y youngest
			verdict, got := explore(t, jobs, replacing(engine.Forward, engine.Forward, y.join))
			if y.steps == 0 || jobs == 1 && slices.Equal(got, want) {
				t.Errorf("the explorer chose %d steps, and the order is %q", y.steps, got)
			}
			if verdict != wantVerdict || !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
				t.Errorf("%s with %q, want %s with %q", verdict, got, wantVerdict, want)
			}
		})
	}
}
