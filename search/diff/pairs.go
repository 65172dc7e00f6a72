package diff

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/binexec/solver/smtlib"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/printing"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
)

const (
	// turnWork is how long a pair runs before others have their turn.
	turnWork = 20 * solver.WorkPerMillisecond
	// A query gets little at first, and eight times as much at each of so many further attempts.
	firstQueryWork, mostGrowths = 4 * solver.WorkPerMillisecond, 8
	// Paths that branch on the clock and the like can be endless, and are a gap after this much.
	mostAmbientWork = 500 * solver.WorkPerMillisecond
	// stateSize is about what a waiting pair takes, with the collector's share.
	stateSize = 32 << 10
)

// A pairSearch runs both builds on each path of the stated input. It can be stopped and taken up again.
type pairSearch struct {
	programs both[*guest.Program]
	triage   *triage
	frontier *frontier
	workers  []*pairWorker
	room     int            // for waiting pairs; zero is no limit
	start    *machine.State // of the new build, as far as all inputs share it

	// followsOld, if set, picks the forks of the old build that are explored. The search then proves nothing.
	followsOld func(fork *machine.State) bool

	workOfEach         uint64 // after which a worker stops; zero is no limit
	paths, ambientWork atomic.Uint64

	mutex sync.Mutex
	gaps  map[testcase.Gap]uint64
}

// A pairWorker runs pairs on one core.
type pairWorker struct {
	*pairSearch
	machines both[*machine.Machine]
}

func newPairSearch(ctx context.Context, programs both[*guest.Program], t *triage, options *engine.Options) *pairSearch {
	s := &pairSearch{programs: programs, triage: t, frontier: newFrontier(options.Seed), room: int(options.Memory / stateSize), gaps: map[testcase.Gap]uint64{}}
	codes := both[*machine.Code]{programs[before].Code(nil), programs[after].Code(nil)}
	for i := range options.Jobs {
		w := &pairWorker{pairSearch: s}
		external := smtlib.New(ctx, options.Solver, options.Memory/uint64(options.Jobs))
		for side, program := range programs {
			hooks := maps.Clone(program.Summaries())
			for _, more := range []map[machine.Site]machine.Hook{printing.HooksTelling(program, notePrinted), program.AmbientHooks()} {
				for site, hook := range more {
					engine.Prepend(hooks, []machine.Site{site}, hook)
				}
			}
			w.machines[side] = machine.New(machine.Config{
				Code: codes[side], Seed: options.Seed + uint64(i), Hooks: hooks, External: external, Observer: t.observers()[side],
				OnGap: func(reason string, site machine.Site) { s.addGap(reason, program.Describe(site)) },
			})
		}
		s.workers = append(s.workers, w)
	}
	s.frontier.add(&pair{state: s.workers[0].initialState(before)})
	s.start = s.workers[0].sharedStart(ctx)
	return s
}

func (s *pairSearch) addGap(reason, place string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.gaps[testcase.Gap{Reason: reason, Place: place}]++
}

func (s *pairSearch) addGapAt(reason string, p *pair) {
	s.addGap(reason, s.programs[p.side()].Describe(p.state.SiteOf(p.state.PC())))
}

// run explores until ctx ends or no path is left.
func (s *pairSearch) run(ctx context.Context) {
	var group sync.WaitGroup
	for _, w := range s.workers {
		group.Go(func() {
			for p, b := s.frontier.take(ctx); p != nil; p, b = s.frontier.take(ctx) {
				work := w.work()
				w.turn(ctx, p)
				s.frontier.done(b, w.work()-work+1)
				if s.workOfEach > 0 && w.work() > s.workOfEach {
					return
				}
			}
		})
	}
	group.Wait()
}

// runShare runs for some percent of the time that is left, and reports whether every input is then answered for.
func (s *pairSearch) runShare(ctx context.Context, percent int) bool {
	ctx, release := context.WithTimeout(ctx, shareOfRest(ctx, percent))
	defer release()
	s.run(ctx)
	return s.frontier.size() == 0 && len(s.gaps) == 0
}

// count adds the search's account to a summary.
func (s *pairSearch) count(summary *testcase.Summary) {
	summary.Paths, summary.Waiting = s.paths.Load(), s.frontier.size()
	for gap, count := range s.gaps {
		gap.Count = count
		summary.Gaps = append(summary.Gaps, gap)
	}
	for _, w := range s.workers {
		for _, m := range w.machines {
			asked := m.Solver().Stats()
			summary.Instructions += m.Stats().Instructions
			summary.Forks += m.Stats().Forks
			summary.Work += m.Work()
			summary.Solver.Queries += asked.Queries
			summary.Solver.SATCalls += asked.SATCalls
			summary.Solver.Seconds += asked.Time.Seconds()
		}
	}
}

func (w *pairWorker) work() uint64 { return w.machines[before].Work() + w.machines[after].Work() }

func (w *pairWorker) initialState(s side) *machine.State {
	program := w.programs[s]
	races := program.RaceOptions(linux.ReportRaces)
	races.OutputMatters = true
	state := program.Start(w.machines[s], linux.Options{Races: races})
	state.VaryAmbient(program.Shape().Size())
	return state
}

// sharedStart runs the new build until just before it first decides anything, which saves each path the loader.
func (w *pairWorker) sharedStart(ctx context.Context) *machine.State {
	const stride = 1000
	m, s := w.machines[after], w.initialState(after)
	start := s.Clone()
	for s.Instructions() < longestRun && ctx.Err() == nil {
		if m.Run(s, stride) != machine.OutOfBudget || len(m.Forks()) > 0 || s.Path() != start.Path() {
			break
		}
		start = s.Clone()
	}
	return start
}

// turn follows a pair along its witness, until it has been judged or has had its share.
func (w *pairWorker) turn(ctx context.Context, p *pair) {
	for _, m := range w.machines {
		m.Solver().SetLimits(ctx, firstQueryWork<<(3*min(p.attempts, mostGrowths)))
	}
	for limit := w.work() + turnWork; w.work() < limit && ctx.Err() == nil; {
		switch ended := p.state.End().Kind != 0; {
		case !ended:
			if !w.step(p) {
				return
			}
		case p.old == nil:
			w.switchBuilds(p)
		case w.judge(p):
			w.paths.Add(1)
			return
		default:
			w.postpone(p)
			return
		}
	}
	w.frontier.add(p)
}

// step runs a pair's state up to its next fork. It reports whether the worker still has the pair.
func (w *pairWorker) step(p *pair) bool {
	const slice = 200_000
	m, s := w.machines[p.side()], p.state
	dependence := s.Dependence()
	if dependence != nil && w.ambientWork.Load() > mostAmbientWork {
		w.addGap(dependence.Source.Gap(), w.programs[p.side()].Describe(dependence.Site))
		return false
	}
	work, length := m.Work(), s.Instructions()
	stop := m.Run(s, slice)
	if dependence != nil {
		w.ambientWork.Add(m.Work() - work)
	}
	for _, fork := range m.Forks() {
		p.noteFork(fork.ForkSite())
		isTwin := fork.RefusesShortcuts() && s.IsApproximate()
		switch {
		case isTwin && p.old != nil && p.old.IsApproximate(): // the old build's twin answers for it
		case p.old == nil && w.followsOld != nil && !w.followsOld(fork):
		case w.room > 0 && w.frontier.size() >= w.room:
			w.addGapAt("there was no memory for more paths", p)
		default:
			w.frontier.add(&pair{state: fork, old: p.old, forks: p.forks})
		}
	}
	switch stop {
	case machine.Undecided:
		w.postpone(p)
	case machine.Infeasible:
	default:
		if length < longestRun && s.Instructions() >= longestRun { // only one of the builds may hang
			w.offer(s.Witness())
		}
		p.attempts = 0
		return true
	}
	return false
}

// postpone leaves the hardest queries to the exact twin.
func (w *pairWorker) postpone(p *pair) {
	const approximateAttempts = 3
	if p.attempts++; p.attempts < approximateAttempts || !p.isApproximate() {
		w.frontier.add(p)
	}
}

// switchBuilds starts the new build on the inputs that take the old one's path.
func (w *pairWorker) switchBuilds(p *pair) {
	w.mutex.Lock() // to clone a state may change it
	defer w.mutex.Unlock()
	p.old, p.state = p.state, w.start.Within(p.state)
	clear(p.forks[:])
	if p.old.RefusesShortcuts() {
		p.state.RefuseShortcuts()
	}
}
