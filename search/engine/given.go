package engine

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/corpus"
)

// A Misfit is a given input that the shape does not hold.
type Misfit struct {
	Path  string
	Meets []string // the targets that it gets to, although it is no answer
}

// givenRuns is what came of Options.Given.
type givenRuns struct {
	search     *Search
	mutex      sync.Mutex
	misfits    []Misfit
	statistics testcase.Given
}

// run shares the given inputs among the workers, before any state runs.
func (g *givenRuns) run(workers []*Worker) {
	s := g.search
	inputs := s.Options.Given
	if len(inputs) == 0 {
		return
	}
	shareOut(workers, len(inputs), func(w *Worker, i int) { g.runOne(w, inputs[i]) })
	g.statistics.Blocks, _ = s.reportedCoverage().Blocks()
	slices.SortFunc(g.misfits, func(a, b Misfit) int {
		return cmp.Or(cmp.Compare(len(b.Meets), len(a.Meets)), cmp.Compare(a.Path, b.Path))
	})
}

// shareOut has the workers do so many things, before any state runs, and reports whether the search's time sufficed.
func shareOut(workers []*Worker, count int, do func(w *Worker, i int)) bool {
	var next atomic.Int64
	var group sync.WaitGroup
	for _, w := range workers[:min(count, len(workers))] {
		group.Go(func() {
			for i := next.Add(1) - 1; i < int64(count) && w.ctx.Err() == nil; i = next.Add(1) - 1 {
				do(w, int(i))
			}
			w.search.scheduler.progress.noteCounts(w)
		})
	}
	group.Wait()
	return workers[0].ctx.Err() == nil
}

// noteCounts takes in what a worker has done outside any job.
func (p *progress) noteCounts(w *Worker) {
	s := p.scheduler
	if w.hasDoubtfulGaps() {
		clear(w.Counters.gaps) // they are of no path
	}
	counts := w.counts()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.work += counts.work - p.counts[w.Index].work
	p.takeCounts(w, counts)
}

// runOne runs an input as it is, and then the nearest one that the shape holds.
func (g *givenRuns) runOne(w *Worker, in corpus.Input) {
	s := w.search
	witness, fits := s.Program.Shape().Nearest(in.Input)
	misfit := Misfit{Path: in.Path}
	if len(s.Goals) == 0 || !fits {
		run := w.judge.replayer.run(in.Input, 0)
		if run == nil {
			return
		}
		if len(s.Goals) == 0 {
			w.judge.keep(run, false)
		}
		for _, t := range s.Targets() {
			if run.meets(t) {
				misfit.Meets = append(misfit.Meets, t.Text)
			}
		}
	}
	w.Runner.addSeed(witness)

	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.statistics.Inputs++; !fits {
		g.statistics.Misfits++
		g.misfits = append(g.misfits, misfit)
	}
}

func (p *reporter) reportGiven(r *Result) {
	s := p.search
	if len(s.Options.Given) > 0 {
		r.Summary.Given, r.Misfits = &s.given.statistics, s.given.misfits
	}
}
