package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/binexec/binexec/search/testcase"
)

const (
	mostShares = 10
	elsewhere  = "elsewhere"
)

// addEffort shows where the forks and the solver's time went, and how the paths ended.
func (b *builder) addEffort() {
	b.page.Chart = newChart(b.summary, b.commandName() == "repro")
	b.addForks()
	b.addSolving()
	b.addEndings()
}

// shareAt also leaves a remark in the code, if the share is large.
func (p *program) shareAt(site testcase.Site, fraction float64, amount, kind, remark string) share {
	const leastRemarkable = 0.1
	at := p.locate(site.Place)
	if fraction >= leastRemarkable {
		p.mark(at, kind, remark)
	}
	return share{p.link(at), fraction, amount}
}

func (b *builder) addForks() {
	s, p := b.summary, b.program
	sites, rest := testcase.MergeSites(s.Sites), s.Forks
	for _, site := range sites[:min(len(sites), mostShares)] {
		if site.Forks > 0 {
			b.page.Forks = append(b.page.Forks, p.shareAt(site, fraction(site.Forks, s.Forks), count(site.Forks), forksMark, plural(site.Forks, "fork")))
			rest -= min(rest, site.Forks)
		}
	}
	if rest > 0 {
		b.page.Forks = append(b.page.Forks, share{link{Name: elsewhere}, fraction(rest, s.Forks), count(rest)})
	}
}

func (b *builder) addSolving() {
	s, p := b.summary, b.program
	sites, rest := testcase.MergeSites(s.Sites), s.Solver.Seconds
	slices.SortStableFunc(sites, func(a, b testcase.Site) int { return cmp.Compare(b.Seconds, a.Seconds) })
	for _, site := range sites[:min(len(sites), mostShares)] {
		if site.Seconds > 0 {
			remark := fmt.Sprintf("%s in the solver, for %s", duration(site.Seconds), plural(site.Queries, "query"))
			b.page.Solving = append(b.page.Solving, p.shareAt(site, fraction(site.Seconds, s.Solver.Seconds), duration(site.Seconds), solverMark, remark))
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
