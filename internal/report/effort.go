package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/binexec/binexec/internal/casestore"
)

const (
	mostShares = 12
	elsewhere  = "elsewhere"
)

// addEffort shows where the forks and the solver's time went, and how the paths ended.
func (b *builder) addEffort() {
	b.page.Chart = newChart(b.summary, b.commandName() == "repro")
	b.addForks()
	b.addSolving()
	b.addEndings()
}

func (b *builder) addForks() {
	s, p := b.summary, b.program
	sites, rest := casestore.MergeSites(s.Sites), s.Forks
	for _, site := range sites[:min(len(sites), mostShares)] {
		if site.Forks > 0 {
			at := p.mark(p.locate(site.Place), forksMark, plural(site.Forks, "fork"))
			b.page.Forks = append(b.page.Forks, share{at, fraction(site.Forks, s.Forks), count(site.Forks)})
			rest -= min(rest, site.Forks)
		}
	}
	if rest > 0 {
		b.page.Forks = append(b.page.Forks, share{link{Name: elsewhere}, fraction(rest, s.Forks), count(rest)})
	}
}

func (b *builder) addSolving() {
	s, p := b.summary, b.program
	sites, rest := casestore.MergeSites(s.Sites), s.Solver.Seconds
	slices.SortStableFunc(sites, func(a, b casestore.Site) int { return cmp.Compare(b.Seconds, a.Seconds) })
	for _, site := range sites[:min(len(sites), mostShares)] {
		if site.Seconds > 0 {
			at := p.mark(p.locate(site.Place), solverMark, duration(site.Seconds)+" for "+plural(site.Queries, "query"))
			b.page.Solving = append(b.page.Solving, share{at, fraction(site.Seconds, s.Solver.Seconds), duration(site.Seconds)})
			rest -= site.Seconds
		}
	}
	if rest > 0 && len(b.page.Solving) > 0 {
		b.page.Solving = append(b.page.Solving, share{link{Name: elsewhere}, fraction(rest, s.Solver.Seconds), duration(rest)})
	}
}

func (b *builder) addEndings() {
	endings, total := b.summary.Endings, uint64(0)
	for _, times := range endings {
		total += times
	}
	ways := slices.SortedFunc(maps.Keys(endings), func(x, y string) int { return cmp.Or(cmp.Compare(endings[y], endings[x]), cmp.Compare(x, y)) })
	for _, how := range firstOf(b, ways, mostShares, "ending") {
		b.page.Endings = append(b.page.Endings, share{link{Name: visible(how)}, fraction(endings[how], total), count(endings[how])})
	}
}
