package concolic

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/checkpoint"
	"github.com/binexec/binexec/search/cluster"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/search/testcase"
)

// Defaults of Options.
const (
	defaultMaxSize      = 1 << 20
	DefaultTimePerInput = 2 * time.Second
)

// Options adjust an Engine. Zero values are defaults.
type Options struct {
	Jobs int
	Seed uint64
	// Time bounds Run, unless it is zero. TimePerInput bounds each of running an input, following it and solving for its branches.
	Time, TimePerInput time.Duration
	Began              time.Time // when Time started to count; zero is now
	// Size, unless zero, is that of the inputs made from nothing, and keeps inputs from growing.
	Size, MaxSize int
	Targets       []string
	Base          uint64
	Native        engine.NativeMode
	// Solver takes the queries that gini does not settle. Its processes share Memory, which also bounds the inputs that wait.
	Solver string
	Memory uint64
	// Command is the words of the command line, for the summary.
	Command []string
	// Waits keeps Run going when it has nothing to do.
	Waits bool
	// Resume goes on from the checkpoint in the store's directory.
	Resume bool
	// Cluster, if set, follows the inputs, with NewHandler. This process then only runs them.
	Cluster cluster.Cluster

	// Keep is given each input that covers more and neither crashes nor hangs. It must not change it. Calls may overlap,
	// and may repeat an input.
	Keep func(data []byte) error
	// PassOver hears of each offered input that is of no use as a seed. The reason completes a sentence
	// that starts with the name. Calls may overlap.
	PassOver func(name, reason string)
}

// Progress is a view of an Engine at work.
type Progress struct {
	Elapsed time.Duration
	testcase.Seeds
	Waiting, Cases int
}

// An Engine makes seeds for one program, once.
type Engine struct {
	program  *guest.Program
	file     string
	base     world.Input // with the file empty
	options  Options
	examiner *engine.Examiner
	assists  bool // it only follows inputs, for another Engine

	queue      *queue
	spill      spillStore
	coverage   coverage
	attempts   attempts
	constants  constants
	statistics *statistics

	identity checkpoint.Identity
	earlier  float64 // the seconds of earlier runs
	saving   sync.Mutex
	// settling is held for reading through each change that a snapshot must see whole.
	settling sync.RWMutex

	stop   func()
	err    atomic.Pointer[error]
	isOpen atomic.Bool // the examiner is
}

// New prepares a program whose arguments are concrete. Inputs go in a file of the working directory or, if that is "", to standard input.
func New(program *guest.Program, file string, options Options) (*Engine, error) {
	e, err := newEngine(program, file, options)
	if err != nil {
		return nil, err
	}
	o := &e.options
	e.examiner, err = engine.NewExaminer(program, engine.Options{Targets: o.Targets, Base: o.Base, Jobs: o.Jobs, Native: o.Native, Began: o.Began, Command: o.Command})
	if err != nil {
		return nil, err
	}
	return e, nil
}

func newEngine(program *guest.Program, file string, options Options) (e *Engine, err error) {
	const mostOptionalBytes = 128 << 20
	if options.Jobs <= 0 {
		options.Jobs = runtime.GOMAXPROCS(0)
	}
	options.Began = cmp.Or(options.Began, time.Now())
	options.TimePerInput = cmp.Or(options.TimePerInput, DefaultTimePerInput)
	options.MaxSize = cmp.Or(options.MaxSize, max(defaultMaxSize, options.Size))
	if options.Size < 0 || options.Size > options.MaxSize || options.MaxSize > world.MaxFileSize {
		return nil, fmt.Errorf("the size (%d) must not exceed the largest size (%d), nor that %d", options.Size, options.MaxSize, world.MaxFileSize)
	}
	e = &Engine{program: program, file: file, options: options, queue: newQueue(options.Waits, mostOptionalBytes), statistics: newStatistics(), stop: func() {}}
	e.queue.onIdle = e.renew
	e.base, err = baseInput(program, file)
	return e, err
}

// Targets returns what the seeds are aimed at.
func (e *Engine) Targets() []*target.Target { return e.examiner.Targets() }

func (e *Engine) enqueue(waiting *entry) {
	if !e.queue.add(waiting) {
		e.statistics.addGap(gapDropped, machine.Site{})
	}
}

// fail ends the run, unless err is nil.
func (e *Engine) fail(err error) {
	if err != nil {
		e.err.CompareAndSwap(nil, &err)
		e.stop()
	}
}

func (e *Engine) failure() error {
	if err := e.err.Load(); err != nil {
		return *err
	}
	return nil
}

// Progress may be called at any time.
func (e *Engine) Progress() Progress {
	t := e.statistics.total()
	p := Progress{Elapsed: time.Since(e.options.Began), Waiting: e.queue.waiting(), Seeds: testcase.Seeds{
		Read: t.Read, Solved: t.Solved, Written: t.Written, Edges: e.coverage.edgeCount(),
	}}
	if e.isOpen.Load() {
		p.Cases = e.examiner.Cases()
	}
	return p
}

// Constants returns what the input has been compared with, most useful first. It may be called at any time.
func (e *Engine) Constants() [][]byte { return e.constants.list() }

// finishingTime is how long crashes that were found in time may take to be confirmed after it.
const finishingTime = 600 * time.Millisecond

// Run works until the time is up, ctx ends or nothing is left to try. Unless it fails
// before it has started, it returns a result even with an error.
func (e *Engine) Run(ctx context.Context, store *testcase.Store) (*engine.Result, error) {
	if err := e.prepareSaving(store.Dir()); err != nil {
		return nil, err
	}
	working, stop := context.WithCancel(ctx)
	defer stop()
	if e.stop = stop; e.options.Time > 0 {
		timer := time.AfterFunc(e.options.Time-time.Since(e.options.Began), stop)
		defer timer.Stop()
	}
	finishing, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	context.AfterFunc(working, func() {
		e.queue.close()
		time.AfterFunc(finishingTime, abort)
	})
	go e.recoverGraphs()
	// A case that cannot be written is among the examined inputs, which every checkpoint has.
	if err := e.examiner.Open(finishing, store, stop); err != nil {
		return nil, err
	}
	e.isOpen.Store(true)

	e.save() // so that even the shortest run refuses another program
	start := e.boot(working)
	if start != nil {
		e.work(working, start)
	}
	mayRead := start != nil || working.Err() != nil
	e.save()
	e.fail(e.examiner.Covered().Report().Write(store))
	e.noteGrowth()
	result, err := e.examiner.Close(func(r *engine.Result) {
		progress, total := e.Progress(), e.statistics.total()
		r.InputRead, r.Interrupted, r.Waiting = mayRead, ctx.Err() != nil, progress.Waiting
		r.Summary.Seeds, r.Summary.Seconds = &progress.Seeds, e.seconds()
		r.Summary.Blocks.Covered, r.Summary.Blocks.Total = e.examiner.Covered().Blocks()
		r.Summary.Timeline = e.wholeTimeline(store.Dir(), r.Summary.Timeline)
		r.Summary.SetFailure(e.failure())
		total.report(e.program, &r.Summary)
	})
	return result, cmp.Or(e.failure(), err)
}

func (e *Engine) work(ctx context.Context, start *machine.State) {
	var workers, saver sync.WaitGroup
	saving, stopSaving := context.WithCancel(ctx)
	saver.Go(func() { e.keepSaving(saving) })
	duty := everything
	if e.options.Cluster != nil {
		duty = running
		workers.Go(func() { e.delegate(ctx) })
	}
	for i := range e.options.Jobs {
		w := newWorker(ctx, e, i, start.Clone())
		workers.Go(func() { w.run(duty) })
	}
	workers.Wait()
	stopSaving()
	saver.Wait()
}
