package explore

import (
	"context"
	"time"

	"github.com/binexec/binexec/internal/linux"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/solver"
)

const (
	// sliceInstructions is how long a state runs before the scheduler hears of it.
	sliceInstructions = 500_000

	// A query that takes longer than firstQueryTime waits in the slow lane, and gets
	// queryTimeGrowth times as long on each later attempt.
	firstQueryTime  = 100 * time.Millisecond
	queryTimeGrowth = 5
	queryAttempts   = 3
)

// A worker runs states on one core.
type worker struct {
	search    *Search
	index     int
	ctx       context.Context
	machine   *machine.Machine
	queryTime time.Duration
	rerunner  *rerunner
	tally     tally

	// What the current step has come across.
	novel, unconfirmed bool
	sightings          []sighting
}

func newWorker(exploring, finishing context.Context, s *Search, index int) *worker {
	w := &worker{search: s, index: index, ctx: exploring, tally: newTally()}
	w.machine = machine.New(machine.Config{
		Code: s.code, Seed: s.options.Seed + uint64(index), Hooks: w.hooks(),
		Observer: w, Owner: w, OnGap: w.tally.addGap,
	})
	w.rerunner = newRerunner(finishing, s)
	context.AfterFunc(exploring, w.machine.Interrupt)
	return w
}

// workerOf returns the worker that runs a machine. States move between workers,
// so what a state carries must not name one.
func workerOf(m *machine.Machine) *worker { return m.Owner().(*worker) }

func (w *worker) initialState() *machine.State {
	return w.search.program.Start(w.machine, linux.Options{
		OnOutput: func(m *machine.Machine, fd, before int) { workerOf(m).checkOutput(fd, before) },
	})
}

// Edge implements machine.Observer.
func (w *worker) Edge(_ *machine.Machine, from, to *machine.Unit) bool {
	if w.search.explored.Add(from, to) {
		w.novel = true
		w.unconfirmed = w.unconfirmed || w.search.confirmed.Lacks(from, to)
	}
	return false
}

func (w *worker) run() {
	var r report
	for j := w.search.scheduler.exchange(w.index, job{}, nil); j.entry != nil; j = w.search.scheduler.exchange(w.index, j, &r) {
		r = w.step(j)
	}
}

func (w *worker) limitQueries(limit time.Duration) {
	if limit != w.queryTime {
		w.queryTime = limit
		w.machine.Solver().SetLimits(w.ctx, limit)
	}
}

func (w *worker) step(j job) report {
	m, state := w.machine, j.entry.State
	limit := firstQueryTime
	if j.lane != nil && state.IsPending() {
		j.lane.attempts++
		for range j.lane.attempts {
			limit *= queryTimeGrowth
		}
	}
	w.limitQueries(limit)
	w.novel, w.unconfirmed, w.sightings = false, false, w.sightings[:0]

	var r report
	before := m.Work()
	switch m.Run(state, sliceInstructions) {
	case machine.Infeasible:
		r.Ended = true
	case machine.Undecided:
		r.undecided = true
		if r.Ended = j.lane != nil && j.lane.attempts >= queryAttempts && w.ctx.Err() == nil; r.Ended {
			w.tally.addGap(solverGaveUp, state.SiteOf(state.ForkSite()))
		}
	case machine.Ended:
		r.Ended = true
		w.tally.addEnding(state)
		w.checkEnd(state)
	}
	r.forks, r.Novel, r.Work = m.Forks(), w.novel, m.Work()-before
	for _, fork := range r.forks {
		w.tally.addFork(fork)
	}
	w.makeCases(state)
	r.counts = counts{machine: m.Stats(), solver: m.Solver().Stats(), paths: w.tally.completed, work: m.Work()}
	return r
}

const solverGaveUp = "the solver gave up"

// counts are a worker's running totals.
type counts struct {
	machine machine.Stats
	solver  solver.Stats
	paths   uint64
	work    uint64
}
