// Package explore is the exploration loop: workers that run states in a
// strategy's order, and turn what they find into confirmed cases.
package explore

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"github.com/binexec/binexec/internal/casestore"
	"github.com/binexec/binexec/internal/coverage"
	"github.com/binexec/binexec/internal/familiar"
	"github.com/binexec/binexec/internal/given"
	"github.com/binexec/binexec/internal/guest"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/mutate"
	"github.com/binexec/binexec/internal/strategy"
	"github.com/binexec/binexec/internal/target"
	"github.com/binexec/binexec/internal/world"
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
	Given []given.Input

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

	Out     string
	Store   *casestore.Store // used in place of Out
	KeepAll bool
	Native  NativeMode
}

// A Search explores one program once.
type Search struct {
	program *guest.Program
	options Options
	created time.Time
	goals   []*goal
	avoid   []*target.Target
	stubs   map[machine.Site][]machine.Hook
	code    *machine.Code

	// explored is what states have run; confirmed is what the cases run.
	explored, confirmed *coverage.Set

	direction  direction
	corpus     *mutate.Corpus // nil unless the strategy goes with trials
	nearMisses mutate.NearMisses
	familiar   *familiar.Table // nil unless familiar states are put behind
	given      givenRuns
	chopping   chopping
	autoSkip   *autoSkipper // nil unless calls may be chosen for skipping
	scheduler  *scheduler
	cases      *caseKeeper
	pruner     *pruner // nil if pruning is off

	accepting sync.Mutex // held during Options.Accept
	accepted  bool
}

// New checks the options and prepares the output directory. It must be followed by Run.
func New(program *guest.Program, options Options) (*Search, error) {
	if options.Jobs <= 0 {
		options.Jobs = runtime.GOMAXPROCS(0)
	}
	s := &Search{
		program: program, options: options, created: time.Now(),
		explored: coverage.NewSet(program), confirmed: coverage.NewSet(program),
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
	s.scheduler.timeline = timeline{covered: s.reportedCoverage(), began: s.created}
	if err := s.preparePruning(); err != nil {
		return nil, err
	}
	if s.cases, err = newCaseKeeper(program, options); err != nil {
		return nil, err
	}
	s.cases.takesFrames = s.wantsFrames()
	return s, nil
}

// finishingTime is how long cases that were found within the budget may take to be confirmed after it.
const finishingTime = 800 * time.Millisecond

// Run explores until every target is met, the paths or the budget run out, or ctx ends.
// It returns a result even with an error, since the cases written so far are whole.
func (s *Search) Run(ctx context.Context) (*Result, error) {
	exploring, stop := context.WithCancel(ctx)
	if s.options.Time > 0 {
		timer := time.AfterFunc(s.options.Time-time.Since(s.created), stop)
		defer timer.Stop()
	}
	finishing, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	s.scheduler.onStop = stop
	context.AfterFunc(exploring, func() {
		s.scheduler.stop()
		time.AfterFunc(finishingTime, abort)
	})
	go s.program.Main().Graph()
	go s.watchMemory(exploring)

	s.cases.start(finishing, s.options.Jobs, stop)
	workers := make([]*worker, s.options.Jobs)
	for i := range workers {
		workers[i] = newWorker(exploring, finishing, s, i)
	}
	s.runGiven(workers)
	if s.autoSkip != nil {
		s.autoSkip.start = workers[0].initialState()
	}
	s.scheduler.add(strategy.NewEntry(s.skippingNamed(workers[0].initialState())))
	var group sync.WaitGroup
	for _, w := range workers {
		group.Go(w.run)
	}
	group.Wait()
	err := s.cases.finish()
	stop()

	result := s.result(workers)
	result.Interrupted = ctx.Err() != nil
	return result, errors.Join(err, s.writeResult(result))
}
