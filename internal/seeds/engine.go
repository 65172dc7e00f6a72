// Package seeds makes inputs for a fuzzer. It follows one input at a time, solves for
// the branches that none has taken, and keeps what covers more. docs/seeds.md says how.
package seeds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/binexec/binexec/internal/casestore"
	"github.com/binexec/binexec/internal/explore"
	"github.com/binexec/binexec/internal/guest"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/target"
	"github.com/binexec/binexec/internal/world"
)

// Defaults of Options.
const (
	DefaultMaxSize      = 1 << 20
	DefaultTimePerInput = 2 * time.Second
)

// Options adjust an Engine. Zero values are defaults.
type Options struct {
	Jobs int
	Seed uint64
	// Time bounds Run, unless it is zero. TimePerInput bounds each of running an input, following it and solving for its branches.
	Time, TimePerInput time.Duration
	// Size, unless zero, is that of the inputs made from nothing, and keeps inputs from growing.
	Size, MaxSize int
	Targets       []string
	Base          uint64
	Native        explore.NativeMode
	// Solver takes the queries that gini does not settle. Its processes share Memory.
	Solver string
	Memory uint64
	// Waits keeps Run going when it has nothing to do.
	Waits bool

	// Keep is given each input that covers more and neither crashes nor hangs. It must not change it. Calls may overlap.
	Keep func(data []byte) error
	// PassOver hears of each offered input that is of no use as a seed. The reason completes a sentence
	// that starts with the name. Calls may overlap.
	PassOver func(name, reason string)
}

// Progress is a view of an Engine at work.
type Progress struct {
	Elapsed time.Duration
	casestore.Seeds
	Waiting, Cases int
}

// A Result is the account of a Run.
type Result struct{ explore.Result }

// An Engine makes seeds for one program, once.
type Engine struct {
	program  *guest.Program
	file     string
	base     world.Input // with the file empty
	options  Options
	created  time.Time
	examiner *explore.Examiner

	queue     *queue
	coverage  coverage
	attempts  attempts
	constants constants

	read, solved, written atomic.Int64
	followed              atomic.Uint64
	isOpen                atomic.Bool // the examiner is
}

// New prepares a program whose arguments are concrete. Inputs go in a file of the working directory or, if that is "", to standard input.
func New(program *guest.Program, file string, options Options) (*Engine, error) {
	if options.Jobs <= 0 {
		options.Jobs = runtime.GOMAXPROCS(0)
	}
	options.TimePerInput = cmp.Or(options.TimePerInput, DefaultTimePerInput)
	options.MaxSize = cmp.Or(options.MaxSize, max(DefaultMaxSize, options.Size))
	if options.Size < 0 || options.Size > options.MaxSize || options.MaxSize > world.MaxFileSize {
		return nil, fmt.Errorf("the size (%d) must not exceed the largest size (%d), nor that %d", options.Size, options.MaxSize, world.MaxFileSize)
	}
	e := &Engine{program: program, file: file, options: options, created: time.Now(), queue: newQueue(options.Waits)}
	var err error
	if e.base, err = baseInput(program, file); err != nil {
		return nil, err
	}
	e.examiner, err = explore.NewExaminer(program, explore.Options{
		Targets: options.Targets, Base: options.Base, Jobs: options.Jobs, Native: options.Native,
	})
	if err != nil {
		return nil, err
	}
	return e, nil
}

// Targets returns what the seeds are aimed at.
func (e *Engine) Targets() []*target.Target { return e.examiner.Targets() }

// Offer adds an input to start from, which the caller must not change. Any goroutine may call it, before or during Run.
func (e *Engine) Offer(name string, data []byte) {
	if len(data) > e.options.MaxSize {
		e.passOver(name, fmt.Sprintf("is larger than %d bytes", e.options.MaxSize))
		return
	}
	e.queue.add(&entry{class: offered, name: name, data: data})
}

func (e *Engine) passOver(name, reason string) {
	if e.options.PassOver != nil && name != "" {
		e.options.PassOver(name, reason)
	}
}

// Progress may be called at any time.
func (e *Engine) Progress() Progress {
	p := Progress{Elapsed: time.Since(e.created), Waiting: e.queue.waiting(), Seeds: casestore.Seeds{
		Read: int(e.read.Load()), Solved: int(e.solved.Load()), Written: int(e.written.Load()), Edges: e.coverage.edgeCount(),
	}}
	if e.isOpen.Load() {
		p.Cases = e.examiner.Cases()
	}
	return p
}

// Constants returns what the input has been compared with, most useful first. It may be called at any time.
func (e *Engine) Constants() [][]byte { return e.constants.list() }

// finishingTime is how long crashes that were found in time may take to be confirmed after it.
const finishingTime = 800 * time.Millisecond

// Run works until the time is up, ctx ends or nothing is left to try. Unless it fails
// before it has started, it returns a result even with an error.
func (e *Engine) Run(ctx context.Context, store *casestore.Store) (*Result, error) {
	working, stop := context.WithCancel(ctx)
	defer stop()
	if e.options.Time > 0 {
		timer := time.AfterFunc(e.options.Time-time.Since(e.created), stop)
		defer timer.Stop()
	}
	finishing, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	context.AfterFunc(working, func() {
		e.queue.close()
		time.AfterFunc(finishingTime, abort)
	})
	if err := e.examiner.Open(finishing, store, stop); err != nil {
		return nil, err
	}
	e.isOpen.Store(true)

	start := e.boot(working)
	var workers []*worker
	if start != nil {
		workers = e.work(working, stop, start)
	}
	var errs []error
	result, err := e.examiner.Close(func(r *explore.Result) {
		progress := e.Progress()
		r.InputRead, r.Interrupted, r.Waiting = start != nil, ctx.Err() != nil, progress.Waiting
		r.Summary.Seeds, r.Summary.Paths = &progress.Seeds, e.followed.Load()
		for _, w := range workers {
			w.report(&r.Summary)
			errs = append(errs, w.err)
		}
	})
	return &Result{*result}, cmp.Or(append(errs, err)...)
}

func (e *Engine) work(ctx context.Context, stop func(), start *machine.State) []*worker {
	e.queue.onIdle = e.renew
	workers := make([]*worker, e.options.Jobs)
	var group sync.WaitGroup
	for i := range workers {
		w := newWorker(ctx, e, i, start.Clone())
		workers[i] = w
		group.Go(func() {
			if w.run(); w.err != nil {
				stop()
			}
		})
	}
	group.Wait()
	return workers
}

var errSymbolicWords = errors.New("seeds takes concrete arguments: the input is the file at @@, or else standard input")
