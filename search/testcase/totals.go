package testcase

import (
	"cmp"
	"maps"
	"slices"

	"github.com/binexec/binexec/posixmodel/world"
)

// PruningAssumption is what a verdict rests on if states were PrunedOnAssumption.
const PruningAssumption = "no write leaves its object, and functions keep to the ABI"

// PrunedOnAssumption counts the pruned states that were not proved redundant.
func (s *Summary) PrunedOnAssumption() uint64 { return s.Pruned - min(s.Pruned, s.PrunedByProof) }

// Add adds what another part of a search has done, but for its time and coverage.
// It changes no map or slice in place, so a copy of the summary keeps its values.
func (s *Summary) Add(more *Summary) {
	s.Instructions += more.Instructions
	s.Work += more.Work
	s.Paths += more.Paths
	s.Forks += more.Forks
	s.Pruned += more.Pruned
	s.PrunedByProof += more.PrunedByProof
	s.Merged += more.Merged
	s.Diverged += more.Diverged
	s.Evicted += more.Evicted
	s.Solver.Queries += more.Solver.Queries
	s.Solver.SATCalls += more.Solver.SATCalls
	s.Solver.Seconds += more.Solver.Seconds
	s.Chop.Snapshots += more.Chop.Snapshots
	s.Chop.Recoveries += more.Chop.Recoveries
	s.Chop.Slices += more.Chop.Slices
	s.Chop.SliceInstructions += more.Chop.SliceInstructions
	s.Chop.WholeInstructions += more.Chop.WholeInstructions
	s.Chop.Chosen, s.Chop.Dropped = union(s.Chop.Chosen, more.Chop.Chosen), union(s.Chop.Dropped, more.Chop.Dropped)
	s.Gaps = MergeGaps(s.Gaps, more.Gaps)
	s.AskedInVain = world.AddLacks(s.AskedInVain, more.AskedInVain...)
	s.Sites = MergeSites(s.Sites, more.Sites)

	endings := map[string]uint64{}
	maps.Copy(endings, s.Endings)
	for how, count := range more.Endings {
		endings[how] += count
	}
	s.Endings = endings
}

func union(names, more []string) []string {
	names = slices.Clip(names)
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// ExtendTimeline adds the gains of a run that began after so many seconds. It leaves both lists as they are.
func ExtendTimeline(moments, later []Moment, seconds float64) []Moment {
	moments = slices.Clip(moments)
	for _, m := range later {
		if last := len(moments) - 1; last < 0 || m.Blocks > moments[last].Blocks {
			m.Seconds += seconds
			moments = append(moments, m)
		}
	}
	return moments
}

// MergeGaps adds up those of one reason and place, and puts the most frequent first.
func MergeGaps(lists ...[]Gap) []Gap {
	counts := map[Gap]uint64{}
	for _, g := range slices.Concat(lists...) {
		counts[Gap{Reason: g.Reason, Place: g.Place}] += g.Count
	}
	merged := []Gap{}
	for g, count := range counts {
		g.Count = count
		merged = append(merged, g)
	}
	slices.SortFunc(merged, func(a, b Gap) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Place, b.Place))
	})
	return merged
}

// MergeSites adds up those of one place, and puts those with most forks first.
func MergeSites(lists ...[]Site) []Site {
	sums := map[string]Site{}
	for _, site := range slices.Concat(lists...) {
		sum := sums[site.Place]
		sums[site.Place] = Site{site.Place, sum.Forks + site.Forks, sum.Queries + site.Queries, sum.Seconds + site.Seconds}
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b Site) int {
		return cmp.Or(cmp.Compare(b.Forks, a.Forks), cmp.Compare(a.Place, b.Place))
	})
}

// busiest returns the sites with most forks, and those with most of the solver's time.
func busiest(sites []Site) []Site {
	const mostOfEach = 25
	if len(sites) <= 2*mostOfEach {
		return sites
	}
	sites = MergeSites(sites)
	rest := sites
	for len(sites)-len(rest) < mostOfEach && rest[0].Forks > 0 {
		rest = rest[1:]
	}
	slices.SortStableFunc(rest, func(a, b Site) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return sites[:2*mostOfEach]
}
