package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/search/internal/fuzzing"
)

// trials are a worker's concrete runs of mutated inputs. They cost no query and no fork, and put
// together what different paths have found. The symbolic search takes over from those that find something.
type trials struct {
	bases []*machine.State // each just before the first fork of one number of arguments
	probe *fuzzing.Probe   // of the trial that is running, if it has one

	work           uint64 // of the whole worker, when allowed was last raised
	allowed, spent uint64
	favouredUntil  uint64 // a value of spent
}

const (
	// Trials get this part of the work at least, and half at most.
	leastTrialShare = 16
	// They get the half for this much work after one of them has found something, and once there are near misses.
	workPerFind = 60_000_000
	// They wait until a search that is over at once would be.
	firstTrial = 3_000_000

	trialInstructions = 300_000
	// Each mutant is a copy of the whole input, which for a large one would cost more than it brings.
	largestMutant = 1 << 14
)

func (t *trials) due(work uint64, hasNearMisses bool) bool {
	share := uint64(leastTrialShare)
	if t.spent < t.favouredUntil || hasNearMisses {
		share = 2
	}
	t.allowed, t.work = t.allowed+(work-t.work)/share, work
	return work > firstTrial && t.spent < t.allowed
}

// watchForTrials adds the hooks from which the corpus learns.
func (w *worker) watchForTrials(hooks map[machine.Site][]machine.Hook) {
	program, corpus := w.search.program, w.search.corpus
	if corpus == nil {
		return
	}
	for site, hook := range corpus.Hooks(program) {
		prepend(hooks, []machine.Site{site}, hook)
	}
	for site, limited := range program.Comparisons() {
		prepend(hooks, []machine.Site{site}, func(m *machine.Machine) {
			if w.trials.probe != nil {
				w.trials.probe.Note(m, limited)
			}
		})
	}
}

// tryMutants runs trials while their share lasts.
func (w *worker) tryMutants() {
	const mostAtOnce = 16
	m, corpus := w.forward, w.search.corpus
	if corpus == nil || !w.trials.due(m.Work(), !w.search.nearMisses.IsEmpty()) {
		return
	}
	before := m.Work()
	for range mostAtOnce {
		if mutant, ok := w.nextMutant(); ok && w.ctx.Err() == nil {
			w.trials.probe = mutant.Probe
			w.try(mutant.Witness, max(trialInstructions, 2*mutant.Instructions))
			if w.trials.probe = nil; mutant.Probe != nil {
				corpus.Learn(mutant.Probe, w.random)
			}
		}
	}
	w.trials.spent += m.Work() - before
	w.search.scheduler.charge(m.Work() - before)
}

// scoutFromBase runs a witness concretely and makes its cases. It returns nil for one that the shape rules out.
func (w *worker) scoutFromBase(witness expr.Witness, instructions uint64) *machine.State {
	w.machine = w.forward
	w.forgetStep()
	base := w.baseOf(witness, w.forward, &w.trials.bases)
	if base == nil {
		return nil
	}
	scout := base.Scout(witness)
	w.runScout(scout, instructions)
	w.makeCases(scout)
	return scout
}

func (w *worker) try(witness expr.Witness, instructions uint64) {
	scout := w.scoutFromBase(witness, instructions)
	if scout == nil {
		return
	}
	if end := scout.End(); w.search.corpus != nil && end.Kind == machine.Exited && end.Status == memory.Concrete(0) {
		w.search.corpus.Accept(witness, scout.Instructions(), w.random)
	}
	if !w.novel {
		return
	}
	w.trials.favouredUntil = w.trials.spent + workPerFind
	w.search.scheduler.adopt(scout, w.discoveries, func(s *machine.State) bool { return w.forward.Admits(s, witness) }, func(cond *expr.Expr) bool {
		return w.forward.Evaluator().Eval(cond, witness) != 0
	})
}

// baseOf returns a state that the witness leads to, from which a scout can go on. bases are those that m has made.
func (w *worker) baseOf(witness expr.Witness, m *machine.Machine, bases *[]*machine.State) *machine.State {
	const mostBases, stride, farthest = 64, 2000, 200_000_000
	if i := slices.IndexFunc(*bases, func(base *machine.State) bool { return m.Admits(base, witness) }); i >= 0 {
		return (*bases)[i]
	}
	s := w.initialState()
	if !m.Admits(s, witness) {
		return nil
	}
	s.SetWitness(witness)
	base := s.Clone()
	for s.Instructions() < farthest && w.ctx.Err() == nil {
		// The forks on the number of arguments come before the first instruction.
		if stop := m.Run(s, stride); stop == machine.Ended || stop == machine.Forked && s.Instructions() > 0 {
			break
		}
		base = s.Clone()
	}
	if len(*bases) == mostBases {
		*bases = (*bases)[1:]
	}
	*bases = append(*bases, base)
	return base
}
