package engine

import (
	"context"
	"maps"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/internal/chopped"
	"github.com/binexec/binexec/search/internal/redundant/heuristic"
)

// A student is a worker's part in telling familiar states from new ones.
type student struct {
	*heuristic.Learner
	// machine has no observer, so that what a lesson runs into is still news when a state gets there.
	machine *machine.Machine
	bases   []*machine.State
	learnt  uint64         // work
	finds   []expr.Witness // of states that found new code, not yet learnt from
	curious bool           // about the path of the present step
}

// learningShare is how many parts of the work go to exploring, for one that goes to learning.
const learningShare = 8

func (w *worker) enrol() {
	s := w.search
	if s.familiar == nil {
		return
	}
	hooks := maps.Clone(s.program.Summaries())
	maps.Copy(hooks, s.stubs)
	w.student = &student{Learner: s.familiar.NewLearner(), machine: machine.New(machine.Config{Code: s.code, Hooks: hooks, Owner: w})}
	context.AfterFunc(w.ctx, w.student.machine.Interrupt)
}

// isFamiliar judges an entry when the strategy first picks it, which is before its query.
func (w *worker) isFamiliar(j job) bool {
	e := j.entry
	if w.student == nil || w.side.isRunning || j.tour != nil || j.lane != nil || e.Attempts > 0 || !e.State.IsPending() || e.State.Instructions() == 0 || chopped.HasSkipped(e.State) {
		return false
	}
	isFamiliar, paths := w.search.familiar.Meet(w.student.machine, e.State)
	w.student.curious = !isFamiliar && w.random.IntN(1+4*paths*paths) == 0
	return isFamiliar
}

// study learns from a path, if little is known of where the step began and the share allows.
func (w *worker) study(state *machine.State) {
	const mostFinds = 256
	s := w.student
	if s == nil {
		return
	}
	if w.novel && len(s.finds) < mostFinds {
		s.finds = append(s.finds, state.Witness())
	}
	isDue := s.curious && !state.IsPending() && s.learnt*learningShare <= w.forward.Work()
	if s.curious = false; !isDue {
		return
	}
	witness := state.Witness()
	if last := len(s.finds) - 1; last >= 0 && w.random.IntN(2) == 0 {
		witness, s.finds = s.finds[last], s.finds[:last]
	}
	before := s.machine.Work()
	if base := w.baseOf(witness, s.machine, &s.bases); base != nil {
		s.Learn(s.machine, base.Scout(witness))
	}
	s.learnt += s.machine.Work() - before
}

// prepareFamiliar has familiar states put behind, in a search that is after coverage alone.
func (s *Search) prepareFamiliar() {
	if s.options.Prune == PruneOn && len(s.goals)+len(s.avoid) == 0 {
		s.familiar = heuristic.NewTable(s.program, s.explored)
	}
}
