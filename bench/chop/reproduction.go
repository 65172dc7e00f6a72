package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/search/testcase"
)

// A way is how a search of the parser chops. The plain one skips none.
type way struct{ skip, slice string }

const noSkip = "none"

// An attempt is one search for the parser's error.
type attempt struct {
	Summary testcase.Summary
	Seconds float64 // of the whole command
}

func (a *attempt) found() bool { return a.Summary.Verdict == "reached" }

// A series holds an attempt for each seed.
type series struct {
	strategy string
	way
	attempts []*attempt
}

// A reproduction is the paper's first experiment: the time to a known error, plain and chopped.
type reproduction struct {
	*bench
	parser subject
	rows   []series // a strategy's plain one first
}

func newReproduction(b *bench) (*reproduction, error) {
	path, err := compile("tree", "testbins/chop/tree.c")
	r := &reproduction{bench: b, parser: subject{"tree", path, 64}}
	for _, strategy := range b.strategiesOr("dfs,random-state,klee,auto") {
		for _, w := range []way{{noSkip, "off"}, {"append_value", "on"}, {"append_value", "off"}, {"auto", "on"}, {"auto", "off"}} {
			r.rows = append(r.rows, series{strategy, w, make([]*attempt, b.seeds)})
		}
	}
	return r, err
}

func (r *reproduction) jobs() (jobs []rig.Job) {
	for _, row := range r.rows {
		for i := range row.attempts {
			jobs = append(jobs, func(ctx context.Context, core rig.Core) (err error) {
				row.attempts[i], err = r.attempt(ctx, core, row, i+1)
				return err
			})
		}
	}
	return jobs
}

func (r *reproduction) attempt(ctx context.Context, core rig.Core, row series, seed int) (*attempt, error) {
	varied := []string{"--strategy", row.strategy, "--skip", row.skip, "--seed", fmt.Sprint(seed)}
	if row.skip != noSkip {
		varied = append(varied, "--slice", row.slice)
	}
	args := slices.Concat([]string{"--to", "crash", "--time", r.reachTime.String(), "--prune", r.prune}, varied, r.parser.words())
	return resume(r.bench, r.parser.path, args, func() (*attempt, error) {
		summary, elapsed, err := r.SearchOn(ctx, core, "reach", args...)
		if err != nil {
			return nil, err
		}
		if summary.Diverged > 0 {
			return nil, fmt.Errorf("the case of reach %q diverged on the real CPU", args)
		}
		log.Printf("%s: %s in %.2f s", strings.Join(varied, " "), summary.Verdict, elapsed.Seconds())
		return &attempt{summary, elapsed.Seconds()}, nil
	})
}

// middle returns the attempt that took the median time, a miss being slower than any find, or nil if one has not ended.
func (s series) middle() *attempt {
	if slices.Contains(s.attempts, nil) {
		return nil
	}
	byTime := slices.SortedFunc(slices.Values(s.attempts), func(a, b *attempt) int { return cmp.Compare(a.Seconds, b.Seconds) })
	finds := slices.DeleteFunc(slices.Clone(byTime), func(a *attempt) bool { return !a.found() })
	return append(finds, slices.DeleteFunc(byTime, (*attempt).found)...)[len(s.attempts)/2]
}

func (s series) finds() (count int) {
	for _, a := range s.attempts {
		if a.found() {
			count++
		}
	}
	return count
}

// sooner says how many times sooner than the plain attempt another found the error, by time and by work.
// If the plain one missed, these are lower bounds.
func sooner(plain, chopped *attempt) (byTime, byWork string) {
	if plain == nil || plain == chopped || !chopped.found() {
		return "", ""
	}
	return bound(plain, "%.1f", plain.Seconds/chopped.Seconds), bound(plain, "%.1f", float64(plain.Summary.Work)/float64(chopped.Summary.Work))
}

func bound(a *attempt, format string, value float64) string {
	if !a.found() {
		format = "> " + format
	}
	return fmt.Sprintf(format, value)
}

func (r *reproduction) print(w io.Writer) {
	table := [][]string{append([]string{"strategy", "skip", "slice", "found", "seconds", "work, millions", "sooner", "by work"}, chopHeads()...)}
	var plain *attempt
	for _, row := range r.rows {
		a, slice := row.middle(), row.slice
		if row.skip == noSkip {
			plain, slice = a, ""
		}
		if a == nil {
			continue
		}
		byTime, byWork := sooner(plain, a)
		table = append(table, append([]string{
			row.strategy, row.skip, slice, fmt.Sprint(row.finds(), "/", len(row.attempts)),
			bound(a, "%.2f", a.Seconds), bound(a, "%.1f", float64(a.Summary.Work)/1e6), byTime, byWork,
		}, chopCells(&a.Summary)...))
	}
	fmt.Fprintf(w, "\nbinexec reach -j1 --to crash --time %v --prune %s -- tree --sym-stdin %d\n\n", r.reachTime, r.prune, r.parser.inputSize)
	rig.PrintMarkdown(w, table)
}
