// Package engine is the exploration loop: workers that run states in a
// strategy's order, and turn what they find into confirmed cases.
package engine

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/checkpoint"
	"github.com/binexec/binexec/search/cluster"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/internal/fuzzing"
	"github.com/binexec/binexec/search/internal/redundant/heuristic"
	"github.com/binexec/binexec/search/strategy"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/initial"
)

// Options adjust a search. With no targets it generates tests.
type Options struct {
	Targets []string
	Avoid   []string
	Base    uint64
	Stubs   []string // FUNCTION=VALUE

	// Crash is sought like one of Targets.
	Crash *target.Target
	// Accept, if set, takes the place of cases: nothing is stored or run natively. It is given each
	// input that meets Crash when it is run from the start in the model. For a HeapAbort it is also given
	// inputs that make a memory error: the first few of each site, and any that strays further than
	// those before. Calls do not overlap. The search goes on until it says stop.
	Accept func(in world.Input, result *world.Result) (stop bool)

	// Given are run first. They count as covered, and lead the search along their paths.
	Given []initial.Input

	Strategy string
	Custom   strategy.Strategy // used in place of Strategy
	Prune    PruneMode
	Seed     uint64
	Jobs     int // all cores if zero

	// Solver takes the queries that gini does not settle; see smtlib.Names.
	Solver string

	// Skip names calls to skip: FUNCTION, FUNCTION@CALLSITE, SkipAuto or SkipNone. The zero values of the others are their defaults.
	Skip             []string
	Slice            string // auto, on or off
	RecoveryShare    float64
	RecoveryStrategy string

	// Budgets; zero is no limit.
	Time   time.Duration
	Work   uint64
	Memory uint64
	Began  time.Time // when Time started to count; zero is now

	Command []string // its words, for the summary
	Out     string
	Access  testcase.Access // of Out; zero means shared
	Store   *testcase.Store // used in place of Out, and with no checkpoint
	KeepAll bool
	Native  NativeMode

	// Resume goes on from what Out holds.
	Resume bool
	// Checkpoint is where a search with no Out is saved. It goes on from there if it can.
	Checkpoint *checkpoint.Dir
	// Crew, if set, explores in place of this process, with Assist.
	Crew cluster.Crew
}

// A Search explores one program once.
type Search struct {
	program *guest.Program
	options Options
	goals   []*goal
	avoid   []*target.Target
	stubs   map[machine.Site][]machine.Hook
	code    *machine.Code

	// explored is what states have run; confirmed is what the cases run.
	explored, confirmed *coverage.Set
	// seen is what earlier runs have explored. It may have no case, so it is still news.
	seen *coverage.Set

	direction  direction
	corpus     *fuzzing.Corpus // nil unless the strategy goes with trials
	nearMisses fuzzing.NearMisses
	familiar   *heuristic.Table // nil unless familiar states are put behind
	given      givenRuns
	chopping   chopping
	autoSkip   *autoSkipper // nil unless calls may be chosen for skipping
	scheduler  *scheduler
	cases      *caseKeeper
	pruner     *pruner // nil if pruning is off
	saver      *saver  // nil if there are no checkpoints
	earlier    earlier
	lacks      lacks
	assistant  *assistant // nil unless the search is a task of another

	accepting sync.Mutex // held during Options.Accept
	accepted  atomic.Bool
}

// New checks the options and prepares the output directory. It must be followed by Run.
func New(program *guest.Program, options Options) (*Search, error) {
	if options.Crew != nil {
		options.Jobs = 1
	}
	s, err := newSearch(program, options, nil)
	if err != nil {
		return nil, err
	}
	if err := s.prepareSaving(); err != nil {
		s.cases.closeSandbox()
		s.closeStore()
		return nil, err
	}
	return s, nil
}

func newSearch(program *guest.Program, options Options, assistant *assistant) (*Search, error) {
	if options.Jobs <= 0 {
		options.Jobs = runtime.GOMAXPROCS(0)
	}
	options.Began = cmp.Or(options.Began, time.Now())
	s := &Search{
		program: program, options: options, assistant: assistant,
		explored: coverage.NewSet(program), confirmed: coverage.NewSet(program), seen: coverage.NewSet(program),
	}
	if err := s.resolveTargets(); err != nil {
		return nil, err
	}
	if options.Accept != nil && len(s.goals) == 0 {
		return nil, errors.New("there is no target whose inputs could be accepted")
	}
	random := rand.New(rand.NewPCG(options.Seed, 0))
	chosen, err := s.chooseStrategy(random)
	if err != nil {
		return nil, err
	}
	if chosen, err = s.prepareChopping(chosen, random); err != nil {
		return nil, err
	}
	if chosen, err = s.prepareAutoSkip(chosen, random); err != nil {
		return nil, err
	}
	s.scheduler = newScheduler(chosen, random, options)
	s.prepareFamiliar()
	s.scheduler.onNovelty = s.discovered
	s.scheduler.timeline = timeline{covered: s.reportedCoverage(), began: options.Began}
	if err := s.preparePruning(); err != nil {
		return nil, err
	}
	if s.cases, err = newCaseKeeper(program, options, options.Accept == nil && assistant == nil); err != nil {
		return nil, err
	}
	s.cases.takesFrames, s.scheduler.latestCase = s.wantsFrames(), s.cases.latest
	return s, nil
}

func (s *Search) closeStore() {
	if s.cases.out != nil && s.options.Store == nil {
		s.cases.out.Close()
	}
}

// finishingTime is how long cases that were found within the budget may take to be confirmed after it.
const finishingTime = 600 * time.Millisecond

// Run explores until every target is met, the paths or the budget run out, or ctx ends.
// It returns a result even with an error, since the cases written so far are whole.
func (s *Search) Run(ctx context.Context) (*Result, error) {
	defer s.closeStore()
	exploring, stop := context.WithCancel(ctx)
	finishing, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	s.scheduler.onStop = stop
	context.AfterFunc(exploring, func() {
		s.scheduler.stop()
		time.AfterFunc(finishingTime, abort)
	})
	go s.program.Main().Graph()
	s.cases.start(finishing, s.options.Jobs, stop)
	workers := s.newWorkers(exploring, finishing)

	var watchers sync.WaitGroup
	watchers.Go(func() { s.watchClock(exploring, stop) })
	watchers.Go(func() { s.watchMemory(exploring) })
	s.begin(workers)
	watchers.Go(func() { s.keepSaving(exploring) })
	s.explore(workers)
	// Unless the search was cut short, the last cases may take their time.
	s.cases.drain()
	stop()
	watchers.Wait()
	return s.end(workers, ctx.Err() != nil)
}

// begin runs the inputs that there are, and gives the scheduler its first state unless it has saved ones.
func (s *Search) begin(workers []*worker) {
	s.recallCases(workers)
	s.runGiven(workers)
	switch first := s.skippingNamed(workers[0].initialState()); {
	case s.earlier.hasStates:
	case s.options.Crew != nil:
		s.scheduler.mutex.Lock()
		defer s.scheduler.mutex.Unlock()
		s.scheduler.depot.addFirst([]machine.Record{first.Record()})
	default:
		s.scheduler.add(strategy.NewEntry(first))
	}
}

func (s *Search) explore(workers []*worker) {
	if s.options.Crew != nil {
		s.delegate(workers[0])
		return
	}
	var group sync.WaitGroup
	for _, w := range workers {
		group.Go(w.run)
	}
	group.Wait()
}

func (s *Search) end(workers []*worker, isInterrupted bool) (*Result, error) {
	s.storeArrivals()
	lost := s.cases.finish()
	err := cmp.Or(lost, s.scheduler.failure())
	if s.saver != nil {
		s.saver.mutex.Lock()
		defer s.saver.mutex.Unlock()
	}
	shot := snapshot{frontier: new(frontier), statement: s.scheduler.statement()}
	if s.saver != nil && !s.isReached() {
		shot = s.scheduler.snapshot()
	}
	total := s.account(shot.statement, workers)
	if s.saver != nil {
		err = cmp.Or(err, s.save(shot, total, s.metTargets()))
	}
	if lost != nil { // its path counts as explored, and may have been the last
		total.Summary.Gaps = append(total.Summary.Gaps, testcase.Gap{Reason: "a case could not be confirmed or written", Place: s.program.Main().Name, Count: 1})
	}
	result := s.result(total)
	result.Summary.Seconds = shot.elsewhere.Summary.Seconds + time.Since(s.options.Began).Seconds()
	result.Interrupted = isInterrupted
	result.Summary.SetFailure(err)
	return result, cmp.Or(err, s.writeResult(result))
}
