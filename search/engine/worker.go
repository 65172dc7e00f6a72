package engine

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/binexec/solver/smtlib"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/internal/chopped"
	"github.com/binexec/binexec/search/internal/directed"
)

const (
	// How many instructions a state runs before the scheduler hears of it.
	shortestSlice, longestSlice = 4_000, 500_000

	// A few hard queries would take most of the time. So a query gets little at first, and
	// queryTimeGrowth times as much each time that its state is picked again.
	firstQueryTime  = 2 * time.Millisecond
	queryTimeGrowth = 8
	queryAttempts   = 5
)

// A worker runs states on one core.
type worker struct {
	search   *Search
	index    int
	ctx      context.Context
	random   *rand.Rand
	rerunner *rerunner
	tally    tally
	trials   trials
	student  *student // nil unless familiar states are put behind
	outcomes outcomeSeeker
	ambient  ambientBudget
	pruning  pruningStep
	audits   audits
	side     side
	hand     hand
	hangs    hangSeeker

	// machine is the one of the two that the current step uses. tracer, if there is a backward search, runs its states.
	machine, forward, tracer *machine.Machine
	queryTime                time.Duration      // of forward
	inspector                *machine.Machine   // looks into states that have ended; made when first needed
	rebuilder                *machine.Rebuilder // likewise

	// errorGoals stand for the sites of memory errors, in a search that has no target.
	errorGoals map[machine.Site]*goal
	// chancesTaken counts the inputs that were run from the start for each fault.
	chancesTaken map[string]int

	// lately is what this worker has covered in its current epoch; nil in the first.
	lately *coverage.Set
	epoch  uint64

	amongTwins bool // it has run a state that refuses shortcuts

	// What the current step has come across.
	novel, fresh, unconfirmed, faulted bool
	sightings                          []sighting
	discoveries                        []discovery
	nearLooks                          int
}

func newWorker(exploring, finishing context.Context, s *Search, index int) *worker {
	w := &worker{search: s, index: index, ctx: exploring, tally: newTally(), random: rand.New(rand.NewPCG(s.options.Seed, uint64(index)+1)), errorGoals: map[machine.Site]*goal{}}
	w.chancesTaken, w.hangs.prover = map[string]int{}, s.program.Prover(exploring, s.stubs)
	config := machine.Config{
		Code: s.code, Seed: s.options.Seed + uint64(index), Hooks: w.hooks(),
		Observer: w, Owner: w, OnGap: w.tally.addGap,
		External: smtlib.New(exploring, s.options.Solver, s.options.Memory/uint64(s.options.Jobs)),
	}
	w.forward = machine.New(w.seekOutcomes(s.watchStrays(s.program.Checked(s.chopping.attach(config), w.sightError), w.noteStray)))
	w.machine = w.forward
	context.AfterFunc(exploring, w.forward.Interrupt)
	if backward := s.direction.backward; backward != nil {
		w.tracer = machine.New(backward.Configure(config))
		w.tracer.Solver().SetLimits(exploring, firstQueryTime*queryTimeGrowth)
		context.AfterFunc(exploring, w.tracer.Interrupt)
	}
	w.enrol()
	w.rerunner = newRerunner(finishing, s, w.forward)
	return w
}

func (s *Search) newWorkers(exploring, finishing context.Context) []*worker {
	workers := make([]*worker, s.options.Jobs)
	for i := range workers {
		w := newWorker(exploring, finishing, s, i)
		workers[i], s.scheduler.hands = w, append(s.scheduler.hands, &w.hand)
		s.scheduler.leaders.machines = append(s.scheduler.leaders.machines, w.forward)
	}
	if s.autoSkip != nil {
		s.autoSkip.start = workers[0].initialState()
	}
	return workers
}

// workerOf returns the worker that runs a machine. States move between workers,
// so what a state carries must not name one.
func workerOf(m *machine.Machine) *worker { return m.Owner().(*worker) }

func (w *worker) initialState() *machine.State {
	state := w.search.program.Start(w.machine, linux.Options{
		// The prover of hangs runs copies of states on a machine that is no worker's.
		OnOutput: func(m *machine.Machine, fd, before int) {
			if m.Owner() != nil {
				workerOf(m).checkOutput(fd, before)
			}
		},
		OnIncident: func(m *machine.Machine) {
			if m.Owner() != nil {
				workerOf(m).noteIncident(m.State())
			}
		},
		Races:  w.search.raceOptions(),
		OnLack: w.search.lacks.add,
	})
	state.VaryAmbient(w.search.program.Shape().Size())
	return state
}

// Edge implements machine.Observer.
func (w *worker) Edge(m *machine.Machine, from, to *machine.Unit) bool {
	if graph := w.search.direction.graph; graph != nil {
		graph.Observe(m, from, to)
	}
	if m.IsRebuilding() {
		return w.search.explored.Lacks(from, to) || w.search.reportedCoverage().Lacks(from, to)
	}
	if w.side.isRunning {
		return w.sideEdge(m, from, to)
	}
	if w.lately != nil && w.lately.Add(from, to) {
		w.fresh = true
	}
	if w.search.explored.Add(from, to) {
		w.novel = true
		w.noteChoppedEdge(m, from, to)
		w.discoveries = append(w.discoveries, discovery{to.IR.Addr(), m.CallStack(), m.State().Instructions()})
		w.unconfirmed = w.unconfirmed || w.search.confirmed.Lacks(from, to)
	} else if m.State().RefusesShortcuts() {
		w.unconfirmed = w.unconfirmed || w.search.confirmed.Lacks(from, to)
	}
	return false
}

func (w *worker) limitQueries(limit time.Duration) {
	if limit != w.queryTime {
		w.queryTime = limit
		w.forward.Solver().SetLimits(w.ctx, limit)
	}
}

func (w *worker) step(j job) (r report) {
	run := w.stepForward
	if w.machine = w.forward; j.entry.Keeper != nil && !w.side.isRunning {
		w.machine, run = w.tracer, w.stepBackward
	}
	if r.familiar = w.isFamiliar(j); r.familiar {
		return r
	}
	w.turnEpoch()
	w.meetTwins(j.entry.State)
	w.forgetStep()
	w.pruning = pruningStep{gaps: w.tally.gapCount}
	before := w.machine.Work()
	asked, pendingSite := w.machine.Solver().Stats(), pendingSiteOf(j.entry.State)
	r.Ended, r.undecided = run(j)
	w.chargeSolving(j.entry.State, pendingSite, asked)
	r.forks, r.Novel, r.Work = w.machine.Forks(), w.novel, w.machine.Work()-before
	w.chargeAmbient(j.entry.State, r.Work)
	r.Fresh, r.found = w.novel || w.fresh, w.discoveries
	w.makeCases(j.entry.State)
	w.finishPruning(j, &r)
	r.forks = append(r.forks, w.startAudits(j.entry.State)...)
	w.study(j.entry.State)
	return r
}

// pendingSiteOf returns the branch that is to be solved before a state can run, or zero.
func pendingSiteOf(state *machine.State) uint64 {
	if state.IsPending() {
		return state.ForkSite()
	}
	return 0
}

// chargeSolving puts a step's solver time down to the branch that it began with, or else to its path's latest.
func (w *worker) chargeSolving(state *machine.State, pendingSite uint64, before solver.Stats) {
	if now := w.machine.Solver().Stats(); now.Time > before.Time {
		c := w.tally.costAt(state, cmp.Or(pendingSite, state.ForkSite(), state.PC()))
		c.queries, c.time = c.queries+now.Queries-before.Queries, c.time+now.Time-before.Time
	}
}

func (w *worker) counts() counts {
	c := counts{paths: w.tally.completed, forks: w.tally.forks}
	c.addMachine(w.forward)
	if w.tracer != nil {
		c.addMachine(w.tracer)
		c.symbolicReads = w.forward.Stats().SymbolicReads
	}
	if w.student != nil {
		c.work += w.student.machine.Work()
	}
	return c
}

func (w *worker) forgetStep() {
	w.novel, w.fresh, w.unconfirmed, w.faulted, w.nearLooks = false, false, false, false, 0
	w.sightings, w.discoveries = w.sightings[:0], w.discoveries[:0]
}

// turnEpoch forgets, now and then, which edges have been taken. The path that found an edge
// first may have used up the input that what follows needs; this lets another path stand for it.
func (w *worker) turnEpoch() {
	const epochWork = 100_000_000
	if epoch := w.forward.Work() / epochWork; epoch > w.epoch {
		w.epoch, w.lately = epoch, coverage.NewSet(w.search.program)
		w.forward.Relink()
	}
}

func (w *worker) stepForward(j job) (ended, undecided bool) {
	state, limit := j.entry.State, firstQueryTime
	for range j.entry.Attempts {
		limit *= queryTimeGrowth
	}
	if w.isSpentAudit(state) || w.givesUpAmbient(j) {
		w.forward.ForgetForks()
		return true, false
	}
	w.limitQueries(limit)
	if j.entry.Scouting && !chopped.HasSkipped(state) {
		if j.entry.Scouting = false; w.forward.Confirm(state) == solver.Sat {
			w.scout(state)
		}
	}
	// A state that forks often is soon back anyway; one that loops for ever should cost little at first.
	work, depth := w.forward.Work(), state.Depth()
	stop := w.runUnlessRedundant(j, min(shortestSlice+j.entry.Quiet/2, longestSlice))
	for _, fork := range w.forward.Forks() {
		w.tally.addFork(fork)
	}
	if stop == machine.Forked {
		w.probeForHang(state, depth)
	} else if stop == machine.OutOfBudget && w.endIfSpinning(state, j.entry.Quiet, j.entry.Quiet+w.forward.Work()-work) {
		stop, w.pruning.isCut = machine.Ended, true
	}
	switch {
	case stop == machine.Ended:
		w.tally.addEnding(state)
		w.checkUnfinished(state)
		w.checkEnd(state)
		w.checkAudit(state)
	case stop == machine.Undecided && j.entry.Attempts+1 >= queryAttempts && w.ctx.Err() == nil:
		w.tally.addGap(solverGaveUp, state.SiteOf(state.ForkSite()))
	case stop != machine.Infeasible:
		return false, stop == machine.Undecided
	}
	return true, false
}

// stepBackward counts no path and no gap: the forward search answers for those.
func (w *worker) stepBackward(j job) (ended, undecided bool) {
	state := j.entry.State
	ended = w.search.direction.backward.Step(w.tracer, state, j.entry.Quiet)
	if state.End().Kind == machine.Killed && directed.IsReal(state) {
		w.checkEnd(state)
	}
	return ended, false
}

const solverGaveUp = "the solver gave up"

// counts are running totals.
type counts struct {
	paths, forks, work, instructions, symbolicReads uint64
	solver                                          solver.Stats
}

func (c *counts) addMachine(m *machine.Machine) {
	stats := m.Stats()
	c.add(counts{work: m.Work(), instructions: stats.Instructions, symbolicReads: stats.SymbolicReads, solver: m.Solver().Stats()})
}

func (c *counts) add(other counts) {
	c.paths += other.paths
	c.forks += other.forks
	c.work += other.work
	c.instructions += other.instructions
	c.symbolicReads += other.symbolicReads
	c.solver.Queries += other.solver.Queries
	c.solver.SATCalls += other.solver.SATCalls
	c.solver.Time += other.solver.Time
}
