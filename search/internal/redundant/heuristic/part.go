package heuristic

import (
	"maps"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/engine"
)

// A part is the Filter that holds back the states which are likely to be redundant.
type part struct {
	search  *engine.Search
	table   *Table
	workers []*learning
}

// learning is what the part keeps for one worker.
type learning struct {
	*Learner
	// machine has no observer, so that what a slice runs into is still news when a state gets there.
	machine   *machine.Machine
	bases     engine.Bases
	work      uint64
	finds     []expr.Witness // of states that found new code, not yet learnt from
	isCurious bool           // about the path of the present step
}

// learningShare is how many parts of the work go to exploring, for one that goes to learning.
const learningShare = 8

// Join adds the guess to a search for coverage alone, under --prune on.
func Join(s *engine.Search) (*engine.Part, error) {
	if s.Options.Prune != "on" || len(s.Goals)+len(s.Avoid) > 0 {
		return nil, nil
	}
	p := &part{search: s, table: NewTable(s.Program, s.Explored)}
	return &engine.Part{Filter: p, Explorer: &queue{random: s.Random}, Instrument: p.instrument}, nil
}

func (p *part) instrument(w *engine.Worker, _ *machine.Config) {
	hooks := maps.Clone(p.search.Program.Summaries())
	maps.Copy(hooks, p.search.Stubs)
	p.workers = append(p.workers, &learning{Learner: p.table.NewLearner(), machine: w.NewMachine(machine.Config{Code: p.search.Code, Hooks: hooks})})
}

// Before judges an entry when the strategy first picks it, which is before its query.
func (p *part) Before(w *engine.Worker, j *engine.Job) engine.Decision {
	e, l := j.Entry, p.workers[w.Index]
	if e.Owner != nil || !j.IsStrategys() || e.Attempts > 0 || !e.State.IsPending() || e.State.Instructions() == 0 || p.search.Is(e.State, engine.Incomplete) {
		return engine.Run
	}
	isLikelyRedundant, paths := p.table.Meet(l.machine, e.State)
	if l.isCurious = !isLikelyRedundant && w.Random.IntN(1+4*paths*paths) == 0; isLikelyRedundant {
		return engine.Hold
	}
	return engine.Run
}

// After learns from a path, if little is known of where the step began and the share allows.
func (p *part) After(w *engine.Worker, j *engine.Job, r *engine.Report) {
	const mostFinds = 256
	l, state := p.workers[w.Index], j.Entry.State
	if r.Novel && len(l.finds) < mostFinds {
		l.finds = append(l.finds, state.Witness())
	}
	isDue := l.isCurious && !state.IsPending() && l.work*learningShare <= w.Machine.Work()
	l.isCurious = false
	if !isDue {
		return
	}
	witness := state.Witness()
	if last := len(l.finds) - 1; last >= 0 && w.Random.IntN(2) == 0 {
		witness, l.finds = l.finds[last], l.finds[:last]
	}
	before := l.machine.Work()
	if base := l.bases.For(w, l.machine, witness); base != nil {
		l.Learn(l.machine, base.Concrete(witness))
	}
	l.work += l.machine.Work() - before
}
