package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/world"
)

// A Runner runs concrete inputs on one worker.
type Runner struct {
	worker  *Worker
	bases   Bases
	origins map[*machine.State]*machine.Origin // by base
}

// Try runs an input concretely for about so many instructions, and makes its cases. If it finds new code, the symbolic
// search goes on along its path. Try returns nil for a witness that the shape rules out. The run's memory lasts until the next one.
func (r *Runner) Try(witness expr.Witness, instructions uint64) (run *machine.State, isNovel bool) {
	w := r.worker
	const leastInstructions = 300_000
	if run = r.runInput(witness, max(instructions, leastInstructions)); run != nil && w.novel {
		w.search.scheduler.adopter.adopt(w, run, w.discoveries)
	}
	return run, w.novel
}

// Base returns a state that is about to use a witness, or nil if the shape rules that out. The caller must not change it.
func (r *Runner) Base(witness expr.Witness) *machine.State {
	w := r.worker
	if base := r.bases.find(w.Machine, witness); base != nil {
		return base
	}
	r.Try(witness, 0) // what the way there covers needs its case
	return r.bases.find(w.Machine, witness)
}

// Examine runs an input of about so many instructions from the start, with all checks. It makes a case if that meets a goal or has a new fault.
func (r *Runner) Examine(in world.Input, instructions uint64) {
	r.settle(r.worker.judge.replayer.run(in, instructions))
}

// ExamineWholly is Examine for an input that may have an error which only a tracked run shows.
func (r *Runner) ExamineWholly(in world.Input, instructions uint64) {
	r.settle(r.worker.judge.replayer.runTracked(in, instructions, memcheck.MostTracked))
}

// IsWanted reports whether an input with a finding is worth examining. It says so only a few times for each.
func (r *Runner) IsWanted(f world.Finding) bool { return r.worker.detector.takeChance(f) }

// Work returns that of all of the worker's machines.
func (r *Runner) Work() uint64 { return r.worker.counts().work }

func (r *Runner) settle(run *replay) {
	w := r.worker
	if run == nil {
		return
	}
	for _, g := range w.search.Goals {
		g.mutex.Lock()
		if meets := run.meets(g.Target); !g.IsMet() && (meets || g.Arrival != nil && run.meets(g.Arrival) || g.HeapAbort && len(run.errors) > 0) {
			w.judge.settleCandidate(Candidate{Goal: g, isPartial: !meets}, run)
		}
		g.mutex.Unlock()
	}
	if !w.search.makesSeeds() {
		w.judge.keep(run, false)
	} else if cases := w.search.cases; cases.claim(run.result.Findings) {
		cases.enqueue(run, false)
	}
}

// addSeed has the search take in all that a witness covers, and then fork along its path.
func (r *Runner) addSeed(witness expr.Witness) {
	const mostInstructions = 20_000_000
	if run := r.runInput(witness, mostInstructions); run != nil {
		r.worker.search.scheduler.seeds.add(run, r.worker.discoveries)
	}
}

func (r *Runner) runInput(witness expr.Witness, instructions uint64) *machine.State {
	w := r.worker
	w.active = w.Machine
	w.forgetStep()
	base := r.bases.For(w, w.Machine, witness)
	if base == nil {
		return nil
	}
	if r.origins == nil || len(r.origins) > mostBases {
		r.origins = map[*machine.State]*machine.Origin{}
	}
	if r.origins[base] == nil {
		r.origins[base] = machine.NewOrigin(base.Concrete(witness))
	}
	run := w.Machine.Rewind(r.origins[base])
	run.SetWitness(witness)
	w.Counters.AddRun()
	r.run(run, instructions)
	return run
}

// run runs a state that never forks for some instructions, and makes its cases.
func (r *Runner) run(run *machine.State, instructions uint64) {
	w := r.worker
	for goesOn, descent := true, w.search.WatchDescent(); goesOn; goesOn = descent.GoesOn(run) && w.ctx.Err() == nil {
		if w.Machine.Run(run, instructions) == machine.Ended {
			w.detector.checkEnd(run)
			break
		}
	}
	if w.search.SeeksHang() {
		w.hangs.tryWitness(run)
	}
	w.judge.makeCases(run)
	w.unconfirmed, w.detector.candidates = false, w.detector.candidates[:0]
}

// Bases are states from which concrete runs start on one machine, each just before the first fork of one number of arguments.
type Bases []*machine.State

const mostBases = 64

// For returns the base that a witness leads to, or nil if the shape rules it out.
func (bases *Bases) For(w *Worker, m *machine.Machine, witness expr.Witness) *machine.State {
	const stride, farthest, mostReads = 2000, 200_000_000, 1000
	if base := bases.find(m, witness); base != nil {
		return base
	}
	s := w.InitialState()
	if !m.Admits(s, witness) {
		return nil
	}
	s.SetWitness(witness)
	base, readsBefore := s.Clone(), m.Stats().SymbolicReads
	for s.Instructions() < farthest && w.ctx.Err() == nil {
		// The forks on the number of arguments come before the first instruction. That for the clock or another assumption decides nothing on the input.
		path := s.Path()
		stop := m.Run(s, stride)
		if stop == machine.Ended || stop == machine.Forked && s.Instructions() > 0 && (s.Path() != path || !m.Forks()[0].Repeats()) {
			break
		}
		// A long computation on the input is cheaper done concretely, and may fix values that other witnesses lack.
		if m.Stats().SymbolicReads-readsBefore > mostReads {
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

func (bases *Bases) find(m *machine.Machine, witness expr.Witness) *machine.State {
	if i := slices.IndexFunc(*bases, func(base *machine.State) bool { return m.Admits(base, witness) }); i >= 0 {
		return (*bases)[i]
	}
	return nil
}
