package engine

import (
	"context"
	"math/rand/v2"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver/smtlib"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/search/internal/share"
)

// A Worker runs states on one core.
type Worker struct {
	// Index counts from zero to Options.Jobs, for a part to keep something for each worker.
	Index  int
	Random *rand.Rand
	// Machine runs the paths of the search.
	Machine *machine.Machine
	Runner  Runner
	// Counters are those that the current step or task counts in.
	Counters *Counters

	search   *Search
	ctx      context.Context
	observer observer
	detector detector
	judge    judge
	outcomes outcomeSeeker
	ambient  ambientBudget
	hangs    hangSeeker
	batch    batch

	allCounters struct{ own, aside Counters }

	active    *machine.Machine   // that the current step uses
	others    []*machine.Machine // of NewMachine
	queryWork uint64             // the limit of Machine
	rebuilder *machine.Rebuilder // made when first needed

	// What the current step has come across.
	steps                     uint64
	novel, fresh, unconfirmed bool
	discoveries               []discovery
	forks                     []*machine.State // room for them
	report                    Report
}

func newWorker(exploring, finishing context.Context, s *Search, index int) *Worker {
	w := &Worker{search: s, Index: index, ctx: exploring, Random: rand.New(rand.NewPCG(s.Options.Seed, uint64(index)+1))}
	w.allCounters.own, w.allCounters.aside, w.Counters = newCounters(), newCounters(), &w.allCounters.own
	w.detector, w.hangs = detector{worker: w, chancesTaken: map[string]int{}}, newHangSeeker(w)
	w.observer.worker, w.judge.worker, w.outcomes.worker, w.Runner.worker = w, w, w, w
	w.ambient = ambientBudget{worker: w, credit: share.NewCredit(ambientPart, leastAmbientWork, 0)}
	config := machine.Config{
		Code: s.Code, Seed: s.Options.Seed + uint64(index), Hooks: w.detector.hooks(), Observer: &w.observer, Owner: w,
		OnGap:   func(reason string, site machine.Site) { w.Counters.AddGap(reason, site) },
		Merging: s.merging(), OnJump: s.aimJump,
		External: smtlib.New(exploring, s.Options.Solver, s.Options.Memory/uint64(s.Options.Jobs)),
	}
	for _, p := range s.parts {
		if p.Instrument != nil {
			p.Instrument(w, &config)
		}
	}
	w.Machine = machine.New(w.outcomes.seekOutcomes(s.watchBounds(s.Program.Checked(config, w.detector.proposeError), w.detector.noteOutOfBounds)))
	w.active = w.Machine
	context.AfterFunc(exploring, w.Machine.Interrupt)
	w.judge.replayer = newReplayer(finishing, s, func() uint64 { return w.counts().work })
	return w
}

func (s *Search) newWorkers(exploring, finishing context.Context) []*Worker {
	workers := make([]*Worker, s.Options.Jobs)
	for i := range workers {
		workers[i] = newWorker(exploring, finishing, s, i)
		s.scheduler.batches = append(s.scheduler.batches, &workers[i].batch)
	}
	return workers
}

// NewMachine returns one more machine for a part. It stops with the search, its queries are short, and its work counts.
// Unless its Owner is the worker, what its states print or fault at is not held against the goals.
func (w *Worker) NewMachine(config machine.Config) *machine.Machine {
	m := machine.New(config)
	m.Solver().SetLimits(w.ctx, firstQueryWork*queryWorkGrowth)
	context.AfterFunc(w.ctx, m.Interrupt)
	w.others = append(w.others, m)
	return m
}

// Context ends when the search is cut short.
func (w *Worker) Context() context.Context { return w.ctx }

// IsStopped reports whether the search is over.
func (w *Worker) IsStopped() bool { return w.ctx.Err() != nil || w.search.scheduler.isExhausted.Load() }

// Steps counts the worker's steps and concrete runs.
func (w *Worker) Steps() uint64 { return w.steps }

// Charge counts work that the worker has done outside any step.
func (w *Worker) Charge(work uint64) {
	s := w.search.scheduler
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.work += work
}

// InitialState returns the start of the program, on all inputs.
func (w *Worker) InitialState() *machine.State {
	state := w.search.Program.Start(w.active, linux.Options{
		OnOutput: func(m *machine.Machine, fd, before int) {
			if w, ok := m.Owner().(*Worker); ok {
				w.detector.checkOutput(fd, before)
			}
		},
		OnIncident: func(m *machine.Machine) {
			if w, ok := m.Owner().(*Worker); ok {
				w.detector.noteIncident(m.State())
			}
		},
		Races:  w.search.raceOptions(),
		OnLack: w.search.lacks.add,
	})
	state.VaryAmbient(w.search.Program.Shape().Size())
	return state
}

func (w *Worker) counts() counts {
	c := counts{paths: w.allCounters.own.completed, forks: w.allCounters.own.forks, runs: w.allCounters.own.runs}
	for _, m := range w.others {
		c.addMachine(m)
	}
	c.symbolicReads = 0 // theirs need not be of the input
	c.addMachine(w.Machine)
	return c
}
