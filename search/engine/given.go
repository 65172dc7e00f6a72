package engine

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/search/internal/distance"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/initial"
)

// A Misfit is a given input that the shape does not hold.
type Misfit struct {
	Path  string
	Meets []string // the targets that it gets to, although it is no answer
}

// givenRuns is what came of Options.Given.
type givenRuns struct {
	mutex   sync.Mutex
	misfits []Misfit
	account testcase.Given
}

// runGiven shares the given inputs among the workers, before any state runs.
func (s *Search) runGiven(workers []*worker) {
	inputs := s.options.Given
	if len(inputs) == 0 {
		return
	}
	s.share(workers, len(inputs), func(w *worker, i int) { w.runGiven(inputs[i]) })
	s.given.account.Blocks, _ = s.reportedCoverage().Blocks()
	slices.SortFunc(s.given.misfits, func(a, b Misfit) int {
		return cmp.Or(cmp.Compare(len(b.Meets), len(a.Meets)), cmp.Compare(a.Path, b.Path))
	})
}

// share has the workers do so many things, before any state runs, and reports whether the search's time sufficed.
func (s *Search) share(workers []*worker, count int, do func(w *worker, i int)) bool {
	var next atomic.Int64
	var group sync.WaitGroup
	for _, w := range workers[:min(count, len(workers))] {
		group.Go(func() {
			for i := next.Add(1) - 1; i < int64(count) && w.ctx.Err() == nil; i = next.Add(1) - 1 {
				do(w, int(i))
			}
			s.scheduler.noteCounts(w)
		})
	}
	group.Wait()
	return workers[0].ctx.Err() == nil
}

// noteCounts takes in what a worker has done outside any job.
func (s *scheduler) noteCounts(w *worker) {
	if w.hasDoubtfulGaps() {
		clear(w.tally.gaps) // they are of no path
	}
	counts := w.counts()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.work += counts.work - s.counts[w.index].work
	s.takeAccounts(w, counts)
}

// runGiven runs an input as it is, and then the nearest one that the shape holds.
func (w *worker) runGiven(in initial.Input) {
	s := w.search
	witness, fits := s.program.Shape().Nearest(in.Input)
	misfit := Misfit{Path: in.Path}
	if len(s.goals) == 0 || !fits {
		run := w.rerunner.run(in.Input, 0)
		if run == nil {
			return
		}
		if len(s.goals) == 0 {
			w.keep(run, false)
		}
		for _, g := range s.goals {
			if run.meets(g.Target) {
				misfit.Meets = append(misfit.Meets, g.Text)
			}
		}
	}
	w.scoutGiven(witness)

	s.given.mutex.Lock()
	defer s.given.mutex.Unlock()
	if s.given.account.Inputs++; !fits {
		s.given.account.Misfits++
		s.given.misfits = append(s.given.misfits, misfit)
	}
}

// scoutGiven has the search take in all that a witness covers, and queues it as a leader.
func (w *worker) scoutGiven(witness expr.Witness) {
	const mostInstructions = 20_000_000
	s := w.search
	scout := w.scoutFromBase(witness, mostInstructions)
	if scout == nil {
		return
	}
	s.scheduler.addLeader(scout, w.discoveries)
	if s.corpus != nil && !w.novel {
		var far uint32
		if s.direction.toGoals != nil {
			far = distance.Infinite
		}
		s.corpus.Add(witness, scout.Instructions(), far)
	}
}

func (s *Search) reportGiven(r *Result) {
	if len(s.options.Given) > 0 {
		r.Summary.Given, r.Misfits = &s.given.account, s.given.misfits
	}
}
