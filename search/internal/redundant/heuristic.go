package redundant

import (
	"maps"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/share"
)

// A heuristic is the Filter that holds back the states which are likely redundant (section 3.6 of the paper).
type heuristic struct {
	search  *engine.Search
	table   *guessTable
	workers []*learner
}

// A learner is what the heuristic keeps for one worker.
type learner struct {
	// machine has no observer, so that what a trace runs into is still news when a state gets there.
	machine   *machine.Machine
	trace     machine.Trace
	bases     engine.Bases
	credit    share.Credit
	finds     []expr.Witness // of states that found new code, not yet learnt from
	isCurious bool           // about the path of the present step
}

// JoinHeuristic adds the heuristic to a search for coverage alone, under --prune on.
func JoinHeuristic(s *engine.Search) (*engine.Part, error) {
	if s.Options.Prune != On || len(s.Goals)+len(s.Avoid) > 0 {
		return nil, nil
	}
	h := &heuristic{search: s, table: newGuessTable(s.Program, s.Explored)}
	return &engine.Part{Filter: h, Explorer: newHeldQueue(s.Random), Instrument: h.instrument}, nil
}

func (h *heuristic) instrument(w *engine.Worker, _ *machine.Config) {
	const learningPart = 1.0 / 9
	hooks := maps.Clone(h.search.Program.Summaries())
	maps.Copy(hooks, h.search.Stubs)
	m := w.NewMachine(machine.Config{Code: h.search.Code, Hooks: hooks})
	h.workers = append(h.workers, &learner{machine: m, credit: share.Credit{Part: learningPart}})
}

// Before judges an entry when the strategy first picks it, which is before its query.
func (h *heuristic) Before(w *engine.Worker, j *engine.Job) engine.Decision {
	e, l := j.Entry, h.workers[w.Index]
	if e.Owner != nil || !j.IsStrategys() || e.Attempts > 0 || !e.State.IsPending() || e.State.Instructions() == 0 || h.search.Is(e.State, engine.Incomplete) {
		return engine.Run
	}
	isLikelyRedundant, paths := h.table.meet(l.machine, e.State)
	if l.isCurious = !isLikelyRedundant && w.Random.IntN(1+4*paths*paths) == 0; isLikelyRedundant {
		return engine.Hold
	}
	return engine.Run
}

// After learns from a path, if little is known of where the step began and the share allows.
func (h *heuristic) After(w *engine.Worker, j *engine.Job, r *engine.Report) {
	const mostFinds = 256
	l, state := h.workers[w.Index], j.Entry.State
	if r.Novel && len(l.finds) < mostFinds {
		l.finds = append(l.finds, state.Witness())
	}
	l.credit.Follow(w.Machine.Work())
	isDue := l.isCurious && !state.IsPending() && l.credit.IsDue()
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
		h.table.learn(l.machine, base.Concrete(witness), &l.trace)
	}
	l.credit.Pay(l.machine.Work() - before)
}
