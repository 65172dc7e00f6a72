package fuzzing

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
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

	looks, looksAt uint64 // at the place of a fault, and the step in which they were taken
}

// Each mutant is a copy of the whole input, which for a large one would cost more than it brings.
const largestInput = 1 << 14

// Join adds mutants to a search whose strategy asks for them.
func Join(s *engine.Search) (*engine.Part, error) {
	if !s.Steering.Environment.WantsMutants || s.Program.Shape().Size() > largestInput {
		return nil, nil
	}
	p := &part{search: s, corpus: NewCorpus(s.Program), workers: make([]fuzzer, s.Options.Jobs)}
	p.corpus.tokens = func() [][]byte { return tokensOf(s, goalWords(s)) }
	return &engine.Part{Instrument: p.instrument, Generator: p, Import: p.corpus.take}, nil
}

// take is a part's Import.
func (c *Corpus) take(f engine.Find) {
	if (f.HasEdges || f.IsGiven) && f.Witness.Len() <= largestInput {
		c.Add(f.Witness, f.Instructions, f.Distance)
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

// Next implements engine.Generator.
func (p *part) Next(w *engine.Worker) engine.Task {
	return p.corpus.task(w, func() bool { return p.run(w, p.next(w)) }, !p.nearMisses.IsEmpty() || p.corpus.hasRequests())
}

// task returns one that tries some mutants, or nil if there is no input to change yet.
func (c *Corpus) task(w *engine.Worker, try func() (isNovel bool), isPromising bool) engine.Task {
	const mutants = 16
	if c.IsEmpty() {
		return nil
	}
	return func() engine.Yield {
		yield := engine.Yield{IsPromising: isPromising}
		for i := 0; i < mutants && !w.IsStopped(); i++ {
			if try() {
				yield.Finds++
			}
		}
		return yield
	}
}

// next takes most mutants from the near misses, once there are any.
func (p *part) next(w *engine.Worker) Mutant {
	if !p.nearMisses.IsEmpty() && w.Random.IntN(4) > 0 {
		return p.corpus.MutantOf(&p.nearMisses, w.Random)
	}
	return p.corpus.Mutant(w.Random)
}

func (p *part) run(w *engine.Worker, mutant Mutant) (isNovel bool) {
	f := &p.workers[w.Index]
	f.probe = mutant.Probe
	run, isNovel := w.Runner.Try(mutant.Witness, 2*mutant.Instructions)
	f.probe = nil
	if run != nil && linux.IsOrderly(run.End()) && run.End().Status == memory.Concrete(0) {
		p.corpus.Accept(mutant.Witness, run.Instructions(), w.Random)
		if shape := p.corpus.shape; shape.HasPeer() && p.search.MakesSuite() {
			answer := guest.Kernel(run).Sent().Eval(w.Machine.Evaluator(), mutant.Witness)
			if p.corpus.isNewExchange(shape.Input(mutant.Witness).Socket, answer) && !isNovel && mutant.Probe == nil { // those have their cases
				w.Runner.Keep(mutant.Witness, run.Instructions())
			}
		}
	}
	if mutant.Probe != nil {
		p.corpus.Learn(mutant.Probe, w.Random)
	}
	return isNovel
}
