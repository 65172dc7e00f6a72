package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/search/testcase"
)

// The strategy under which --prune=auto is measured too.
const defaultStrategy = "auto"

// pruningVariants has pruning off and then on for each strategy, and auto last.
func pruningVariants(strategies []string) (variants []variant) {
	with := func(strategy, prune string) variant {
		return variant{strategy + "." + prune, []string{"--strategy", strategy, "--prune", prune}}
	}
	for _, strategy := range strategies {
		variants = append(variants, with(strategy, "off"), with(strategy, "on"))
	}
	if slices.Contains(strategies, defaultStrategy) {
		variants = append(variants, with(defaultStrategy, "auto"))
	}
	return variants
}

// A race is when each of two searches got to the highest coverage that both did.
type race struct {
	blocks  int
	off, on testcase.Moment
}

func newRace(off, on *testcase.Summary) race {
	blocks := min(off.Blocks.Covered, on.Blocks.Covered)
	return race{blocks, firstWith(off, blocks), firstWith(on, blocks)}
}

func firstWith(s *testcase.Summary, blocks int) testcase.Moment {
	if i := slices.IndexFunc(s.Timeline, func(m testcase.Moment) bool { return m.Blocks >= blocks }); i >= 0 {
		return s.Timeline[i]
	}
	return testcase.Moment{Seconds: s.Seconds, Work: s.Work, Paths: s.Paths, Queries: s.Solver.Queries, Blocks: s.Blocks.Covered}
}

func (r race) byTime() float64    { return r.off.Seconds / r.on.Seconds }
func (r race) byWork() float64    { return ratio(r.off.Work, r.on.Work) }
func (r race) byPaths() float64   { return ratio(r.off.Paths, r.on.Paths) }
func (r race) byQueries() float64 { return ratio(r.off.Queries, r.on.Queries) }

func ratio(off, on uint64) float64 { return float64(max(off, 1)) / float64(max(on, 1)) }

func printPruning(w io.Writer, rows []row, strategies []string) {
	for i, strategy := range strategies {
		fmt.Fprintf(w, "Strategy %s, with pruning off / on:\n\n", strategy)
		printRaces(w, rows, 2*i, 2*i+1)
	}
	if i := slices.Index(strategies, defaultStrategy); i >= 0 {
		fmt.Fprintf(w, "Strategy %s, with pruning off / auto:\n\n", defaultStrategy)
		printRaces(w, rows, 2*i, 2*len(strategies))
	}
}

// printRaces compares two variants.
func printRaces(w io.Writer, rows []row, without, with int) {
	table := [][]string{{"program", "blocks", "seconds", "speed-up", "by work", "paths", "queries", "pruned", "exhausted", "lines %", "gain"}}
	var races []race
	var gains []float64
	var exhaustedOff, exhaustedOn int
	for _, row := range rows {
		off, on := row.results[without], row.results[with]
		r, gain := newRace(&off.Summary, &on.Summary), on.Lines.Percent()-off.Lines.Percent()
		races, gains = append(races, r), append(gains, gain)
		table = append(table, []string{
			row.label(), fmt.Sprint(r.blocks), fmt.Sprintf("%.2f / %.2f", r.off.Seconds, r.on.Seconds),
			fmt.Sprintf("%.2f", r.byTime()), fmt.Sprintf("%.2f", r.byWork()),
			fmt.Sprint(r.off.Paths, " / ", r.on.Paths), fmt.Sprint(r.off.Queries, " / ", r.on.Queries), fmt.Sprint(on.Summary.Pruned),
			noteExhausted(off, &exhaustedOff) + " / " + noteExhausted(on, &exhaustedOn),
			fmt.Sprintf("%.1f / %.1f", off.Lines.Percent(), on.Lines.Percent()), fmt.Sprintf("%+.1f", gain),
		})
	}
	rig.PrintMarkdown(w, table)
	fmt.Fprintf(w, "\nMedians of off over on, at the same coverage: time %.2f, work %.2f, paths %.2f, queries %.2f.\n",
		rig.Midpoint(each(races, race.byTime)), rig.Midpoint(each(races, race.byWork)), rig.Midpoint(each(races, race.byPaths)), rig.Midpoint(each(races, race.byQueries)))
	fmt.Fprintf(w, "Exhausted: %d / %d of %d programs.\n", exhaustedOff, exhaustedOn, len(rows))
	worst := slices.Index(gains, slices.Min(gains))
	fmt.Fprintf(w, "Points of line coverage gained: mean %+.1f, least %+.1f (%s).\n\n", rig.Mean(gains), gains[worst], rows[worst].name)
}

func noteExhausted(r *result, count *int) string {
	if r.Summary.Verdict != "exhausted" {
		return "no"
	}
	*count++
	return "yes"
}
