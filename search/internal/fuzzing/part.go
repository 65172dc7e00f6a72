package fuzzing

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/target"
)

// A part runs mutants between a search's steps. They cost no query and no fork, and put together
// what different paths have found. The symbolic search takes over from those that find something.
type part struct {
	search     *engine.Search
	corpus     *Corpus
	nearMisses NearMisses
	workers    []fuzzer
}

// A fuzzer is what the part keeps for one worker.
type fuzzer struct {
	probe *Probe // of the mutant that is running, if it has one

	work           uint64 // of the whole worker, when allowed was last raised
	allowed, spent uint64
	favouredUntil  uint64 // a value of spent

	looks, looksAt uint64 // at the place of a fault, and the step in which they were taken
}

const (
	// Mutants get this part of the work at least, and half at most.
	leastShare = 16
	// They get the half for this much work after one of them has found something, and once there are near misses.
	workPerFind = 60_000_000
	// They wait until a search that is over at once would be.
	firstMutant = 3_000_000

	// Each mutant is a copy of the whole input, which for a large one would cost more than it brings.
	largestInput = 1 << 14
)

// Join adds mutants to a search whose strategy asks for them.
func Join(s *engine.Search) (*engine.Part, error) {
	if !s.Steering.Environment.WantsMutants || s.Program.Shape().Size() > largestInput {
		return nil, nil
	}
	p := &part{search: s, corpus: NewCorpus(s.Program), workers: make([]fuzzer, s.Options.Jobs)}
	return &engine.Part{Instrument: p.instrument, Interleave: p.runMutants, Import: p.take}, nil
}

func (p *part) take(f engine.Find) {
	if f.HasEdges || f.IsGiven {
		p.corpus.Add(f.State.Witness(), f.Instructions, f.Distance)
	}
}

// instrument adds the hooks from which the corpus learns.
func (p *part) instrument(w *engine.Worker, config *machine.Config) {
	program, f := p.search.Program, &p.workers[w.Index]
	for site, hook := range p.corpus.Hooks(program) {
		engine.Prepend(config.Hooks, []machine.Site{site}, hook)
	}
	for site, limited := range program.Comparisons() {
		engine.Prepend(config.Hooks, []machine.Site{site}, func(m *machine.Machine) {
			if f.probe != nil {
				f.probe.Note(m, limited)
			}
		})
	}
	for _, g := range p.search.Goals {
		if g.MustFault() {
			engine.Prepend(config.Hooks, target.Sites(g.Sites), func(m *machine.Machine) { p.noteNearMiss(w, m, g) })
		}
	}
}

// noteNearMiss keeps an input that gets to the place of a fault with its stack.
func (p *part) noteNearMiss(w *engine.Worker, m *machine.Machine, g *engine.Goal) {
	const mostLooks = 16 // in one step, since the place may be in a loop
	f, state := &p.workers[w.Index], m.State()
	if f.looksAt != w.Steps() {
		f.looks, f.looksAt = 0, w.Steps()
	}
	f.looks++
	if f.looks <= mostLooks && !g.IsMet() && !p.search.Is(state, engine.Hypothetical) && g.Stack.IsAt(m) {
		f.looks = mostLooks
		p.nearMisses.Add(w.Random, state.Witness(), state.Instructions())
	}
}

func (f *fuzzer) isDue(work uint64, hasNearMisses bool) bool {
	share := uint64(leastShare)
	if f.spent < f.favouredUntil || hasNearMisses {
		share = 2
	}
	f.allowed, f.work = f.allowed+(work-f.work)/share, work
	return work > firstMutant && f.spent < f.allowed
}

func (p *part) runMutants(w *engine.Worker) {
	const mostAtOnce = 16
	f, before := &p.workers[w.Index], w.Machine.Work()
	if !f.isDue(before, !p.nearMisses.IsEmpty()) {
		return
	}
	for range mostAtOnce {
		if mutant, ok := p.next(w); ok && !w.IsStopped() {
			p.run(w, mutant)
		}
	}
	f.spent += w.Machine.Work() - before
	w.Charge(w.Machine.Work() - before)
}

// next takes most mutants from the near misses, once there are any.
func (p *part) next(w *engine.Worker) (Mutant, bool) {
	if !p.nearMisses.IsEmpty() && w.Random.IntN(4) > 0 {
		return p.corpus.MutantOf(&p.nearMisses, w.Random), true
	}
	return p.corpus.Mutant(w.Random)
}

func (p *part) run(w *engine.Worker, mutant Mutant) {
	f := &p.workers[w.Index]
	f.probe = mutant.Probe
	run, isNovel := w.Try(mutant.Witness, 2*mutant.Instructions)
	f.probe = nil
	if run != nil && run.End().Kind == machine.Exited && run.End().Status == memory.Concrete(0) {
		p.corpus.Accept(mutant.Witness, run.Instructions(), w.Random)
	}
	if isNovel {
		f.favouredUntil = f.spent + workPerFind
	}
	if mutant.Probe != nil {
		p.corpus.Learn(mutant.Probe, w.Random)
	}
}
