package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/backtrace"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/checkpoint"
	"github.com/binexec/binexec/search/cluster"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/hooks"
	"github.com/binexec/binexec/search/hooks/script"
	"github.com/binexec/binexec/search/strategy"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/corpus"
)

// Options adjust a search. With no targets it generates tests.
type Options struct {
	Targets []string
	Avoid   []string
	Base    uint64
	Stubs   []string // FUNCTION=VALUE
	// Hooks run before those of Script. Only a script can be sent to a Cluster.
	Hooks  []hooks.Hook
	Script script.Source

	// Crash is sought like one of Targets.
	Crash *target.Target
	// Accept, if set, takes the place of cases: nothing is stored or run natively. It is given each
	// input that meets Crash when it is run from the start in the model. For a HeapAbort it is also given
	// inputs that make a memory error: the first few of each site, and any that goes further out of bounds than
	// those before, and for a stack overflow those that are still recurring. Calls do not overlap. The search goes on until it says stop.
	Accept func(in world.Input, result *world.Result) (stop bool)

	// Infers has a program with no symbolic input searched on any that adds to the stated one.
	Infers bool
	// KeepsCommand then leaves the arguments and the environment as they are.
	KeepsCommand bool
	// ChecksEveryRun then has all runs checked for heap errors, and not only those that are kept.
	ChecksEveryRun bool
	// Dictionary holds tokens for mutants to use.
	Dictionary [][]byte

	// Given are run first. They count as covered, and lead the search along their paths.
	Given []corpus.Input

	Strategy string
	Custom   strategy.Strategy // used in place of Strategy
	Prune    string            // auto, on or off; empty is off
	Merge    string            // auto, on or off; empty is auto, which merges nothing without Prune or with KeepAll
	Seed     uint64
	Jobs     int // all cores if zero

	// Solver takes the queries that gini does not settle; see smtlib.Names.
	Solver string

	// Skip names calls to skip: FUNCTION, FUNCTION@CALLSITE, auto or none. The zero values of the others are their defaults.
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
	// Waits keeps a search going while its Backlog is empty.
	Waits bool
	// Cluster, if set, explores in place of this process, with Assist.
	Cluster cluster.Cluster
}

// A Search explores one program once. Its exported fields are for its parts.
type Search struct {
	Objective
	Options Options
	// Explored is what states have run; Confirmed is what the cases run.
	Explored, Confirmed *coverage.Set

	Strategy strategy.Strategy
	Steering Steering
	Queue    Queue
	// Random is for use under the scheduler's lock.
	Random *rand.Rand

	parts    []*Part
	filters  []Filter
	backlog  Backlog  // nil if there are states
	verifier Verifier // nil if no state is Incomplete

	// seen is what earlier runs have explored. It may have no case, so it is still news.
	seen *coverage.Set

	given        givenRuns
	scheduler    *scheduler
	cases        *caseWriter
	saver        saver
	reporter     reporter
	settler      settler
	earlier      earlier
	lacks        lacks
	remoteWorker *remoteWorker // nil unless the search is a task of another

	accepted atomic.Bool
	// hasExcluded says that an input has lost its case to an assumption of a hook.
	hasExcluded atomic.Bool
}

// New checks the options and prepares the output directory. It must be followed by Run.
func New(program *guest.Program, options Options, parts []Maker) (*Search, error) {
	if options.Cluster != nil {
		options.Jobs = 1
	}
	s, err := newSearch(program, options, parts, nil)
	if err != nil {
		return nil, err
	}
	if err := s.saver.prepareSaving(); err != nil {
		s.cases.closeSandbox()
		s.closeStore()
		return nil, err
	}
	return s, nil
}

func newSearch(program *guest.Program, options Options, parts []Maker, remoteWorker *remoteWorker) (*Search, error) {
	if options.Jobs <= 0 {
		options.Jobs = runtime.GOMAXPROCS(0)
	}
	options.Began = cmp.Or(options.Began, time.Now())
	if err := checkMerge(options.Merge); err != nil {
		return nil, err
	}
	var sent map[string]backtrace.Report
	if remoteWorker != nil {
		sent = make(map[string]backtrace.Report) // gob leaves out an empty one
		maps.Copy(sent, remoteWorker.Terms.Reports)
	}
	objective, err := newObjective(program, &options, sent)
	if err != nil {
		return nil, err
	}
	program = objective.Program
	s := &Search{
		Objective: objective, Options: options, remoteWorker: remoteWorker,
		Explored: coverage.NewSet(program), Confirmed: coverage.NewSet(program), seen: coverage.NewSet(program),
	}
	s.Steering.search, s.saver.search, s.reporter.search, s.settler.search, s.given.search = s, s, s, s, s
	s.Hooks.IsHypothetical = func(state *machine.State) bool { return s.Is(state, Hypothetical) }
	if remoteWorker != nil {
		remoteWorker.search = s
	}
	if options.Accept != nil && len(s.Goals) == 0 {
		return nil, errors.New("there is no target whose inputs could be accepted")
	}
	s.Random = rand.New(rand.NewPCG(options.Seed, 0))
	s.scheduler = newScheduler(s)
	s.Queue = Queue{s.scheduler}
	s.Steering.Environment = s.Steering.NewEnvironment(s.Random)
	s.scheduler.progress.timeline = timeline{covered: s.reportedCoverage(), began: options.Began}
	if err := s.join(parts); err != nil {
		return nil, err
	}
	s.Steering.aim()
	if s.cases, err = newCaseWriter(program, options, options.Accept == nil && remoteWorker == nil); err != nil {
		return nil, err
	}
	s.cases.takesFrames = s.wantsFrames()
	return s, nil
}

// isReached reports whether the search is over because all its goals are met.
func (s *Search) isReached() bool {
	return len(s.Goals) > 0 && !s.makesSeeds() && !slices.ContainsFunc(s.Goals, func(g *Goal) bool { return !g.IsMet() })
}

// hasStates reports whether paths are explored, and not a Backlog.
func (s *Search) hasStates() bool { return s.backlog == nil }

// makesSeeds reports whether the product is a corpus. Only faults and goals then get cases, and the search goes on when those are met.
func (s *Search) makesSeeds() bool { return !s.hasStates() && !s.Options.Infers }

// Store returns the output directory, or nil if there are to be no cases.
func (s *Search) Store() *testcase.Store { return s.cases.out }

func (s *Search) closeStore() {
	if s.cases.out != nil && s.Options.Store == nil {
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
	defer context.AfterFunc(s.Hooks.Failed(), stop)()
	context.AfterFunc(exploring, func() {
		s.scheduler.stop()
		time.AfterFunc(finishingTime, abort)
	})
	go recoverGraphs(exploring, s)
	s.cases.start(finishing, s.Options.Jobs, stop)
	workers := s.newWorkers(exploring, finishing)

	var watchers sync.WaitGroup
	watchers.Go(func() { s.watchClock(exploring, stop) })
	watchers.Go(func() { s.watchMemory(exploring) })
	s.begin(workers)
	watchers.Go(func() { s.saver.keepSaving(exploring) })
	s.explore(workers)
	// Unless the search was cut short, the last cases may take their time.
	s.cases.drain()
	stop()
	watchers.Wait()
	return s.end(workers, ctx.Err() != nil)
}

// begin runs the inputs that there are, and gives the scheduler its first state unless it has saved ones.
func (s *Search) begin(workers []*Worker) {
	s.saver.recallCases(workers)
	if !s.hasStates() {
		s.backlog.Begin(workers[0])
		s.scheduler.progress.noteCounts(workers[0])
		return
	}
	s.given.run(workers)
	first := workers[0].firstState()
	s.scheduler.mutex.Lock()
	defer s.scheduler.mutex.Unlock()
	switch {
	case s.earlier.hasStates:
	case s.Options.Cluster != nil:
		s.scheduler.spill.addFirst([]machine.Record{first.Record()})
	default:
		root := strategy.NewEntry(first)
		s.scheduler.tree = root.Tree()
		s.scheduler.plant(root)
	}
}

func (s *Search) explore(workers []*Worker) {
	if s.Options.Cluster != nil {
		delegate(workers[0])
		return
	}
	var group sync.WaitGroup
	for _, w := range workers {
		group.Go(w.run)
	}
	group.Wait()
}

func (s *Search) end(workers []*Worker, isInterrupted bool) (*Result, error) {
	s.settler.storeArrivals()
	lost := s.cases.finish()
	err := cmp.Or(lost, s.scheduler.failure(), context.Cause(s.Hooks.Failed()))
	if s.saver.dir != nil {
		s.saver.mutex.Lock()
		defer s.saver.mutex.Unlock()
	}
	shot := snapshot{frontier: new(frontier), counted: s.reporter.counted()}
	if s.saver.dir != nil && !s.isReached() {
		shot = s.saver.snapshot()
	}
	total := s.reporter.statistics(shot.counted, workers)
	if s.saver.dir != nil {
		err = cmp.Or(err, s.saver.save(shot, total, s.saver.metTargets()))
	}
	if lost != nil { // its path counts as explored, and may have been the last
		total.Summary.Gaps = append(total.Summary.Gaps, testcase.Gap{Reason: "a case could not be confirmed or written", Place: s.Program.Main().Name, Count: 1})
	}
	result := s.reporter.result(total)
	result.Summary.Seconds = shot.elsewhere.Summary.Seconds + time.Since(s.Options.Began).Seconds()
	result.Interrupted = isInterrupted
	result.Summary.SetFailure(err)
	return result, cmp.Or(err, s.reporter.writeResult(result))
}
