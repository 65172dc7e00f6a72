package repro

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/checkpoint"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/explain"
	"github.com/binexec/binexec/search/techniques"
	"github.com/binexec/binexec/search/testcase"
)

// longestRunShare is the part of the time that one run may take: the crash may come late.
const longestRunShare = 3

// A Result is that of all stages. Its Found holds the reproduction, if there is one.
type Result struct {
	engine.Result
	Provenance
	// PartialMatch is a memory error that was not seen to end in the core's abort.
	PartialMatch *engine.Finding
	// Unstored says that the crash was reproduced, but its case could not be written.
	Unstored bool
	// CutShort says that the time ran out or an interrupt came, which may be between two searches, with no state waiting.
	CutShort bool
	// Tried names the shapes that were searched.
	Tried []string
}

// A Provenance says how the reproduction, or else the partial match, came about.
type Provenance struct {
	// Source says in a few words where the input came from.
	Source string
	// Before is the size of the input before it was shrunk.
	Before Size
	// Shrunk is false if the shrinking was cut short.
	Shrunk bool
	// NativeOnly says that the model did not follow the input to its crash, so the case is the real run's alone.
	NativeOnly bool
}

// A Search looks for one crash, once.
type Search struct {
	planner
	started  time.Time
	earlier  float64 // the seconds of earlier runs
	planned  int     // the stages of a given shape
	judge    *judge
	store    *testcase.Store
	saved    *checkpoint.Dir
	identity checkpoint.Identity
	current  atomic.Pointer[engine.Search]
	refuted  atomic.Uint64 // inputs that crashed so in the model alone

	mutex          sync.Mutex // guards what follows, while a stage runs
	result         Result
	found, partial *trial
	flaky          *trial // serves if nothing is found
	flakySource    string
	journal        journal
	saveErr        error
}

// New checks the options and prepares the output directory. It must be followed by Run.
// The budgets are those of all stages together, and there must be a time. A cluster gets only the searches.
// Options.Store, if set, is an output directory that several cores share.
func New(crash *Crash, options engine.Options) (s *Search, err error) {
	s = &Search{planner: planner{Crash: crash, options: options}, started: cmp.Or(options.Began, time.Now())}
	// The core's input may need no search, which would let a bad option pass.
	if _, err := techniques.New(s.Program, s.searchOptions(options.Time, func(world.Input, *world.Result) bool { return true })); err != nil {
		return nil, err
	}
	if s.judge, err = newJudge(s.Program, s.Target, options.Native); err != nil {
		return nil, err
	}
	if err := s.open(); err != nil {
		s.judge.close()
		return nil, err
	}
	return s, nil
}

// Progress may be called while Run runs. It is that of the current stage.
func (s *Search) Progress() engine.Progress {
	p := engine.Progress{Distance: -1}
	if current := s.current.Load(); current != nil {
		p = current.Progress()
	}
	p.Elapsed = time.Since(s.started)
	return p
}

// Run searches until the crash is reproduced, the time runs out or ctx ends. It returns a result even with an error.
func (s *Search) Run(ctx context.Context) (*Result, error) {
	defer s.closeOutput()
	defer s.judge.close()
	var err error
	if len(s.result.Found) == 0 {
		searching, stop := context.WithDeadline(ctx, s.deadline().Add(-finishingReserve(s.options.Time)))
		defer stop()
		s.save()
		if err = s.search(searching); s.found == nil && s.flaky != nil {
			s.found, s.result.Source = s.flaky, s.flakySource
		}
		if s.result.CutShort = searching.Err() != nil; err == nil || s.found != nil {
			err = errors.Join(err, s.finish(ctx))
		}
	}
	if s.save(); len(s.result.Found) > 0 {
		s.explain(ctx)
		err = errors.Join(err, s.stagesDir().Discard()) // its inputs are not shrunk
	}
	s.result.Interrupted = ctx.Err() != nil
	s.conclude()
	s.result.Summary.SetFailure(cmp.Or(s.judge.failure(), err, s.saveErr))
	// A full disk fails all that follows too.
	return &s.result, errors.Join(s.judge.failure(), cmp.Or(err, s.saveErr, s.store.WriteSummary(&s.result.Summary)))
}

// finish shrinks the reproduction, or else the partial match, and stores its case.
func (s *Search) finish(ctx context.Context) (err error) {
	f := &finisher{program: s.Program, options: s.options, deadline: s.deadline(), judge: s.judge, store: s.store, result: &s.result}
	if s.keepsArguments() {
		f.typed = s.Program.Shape().FixedArguments()
	}
	switch {
	case s.found != nil:
		s.save()
		isAlike := func(t *trial) bool { return t.reproduces && (!t.isFlaky || s.found.isFlaky) }
		small := f.shrink(ctx, s.found, s.judge.try, isAlike)
		if small.isQuick() && small != s.found && !isAlike(s.judge.tryOften(ctx, small.input, time.Second)) && ctx.Err() == nil {
			small = f.shrink(ctx, s.found, s.judge.tryOften, isAlike)
		}
		s.save()
		return f.storeReproduction(ctx, small)
	case s.partial != nil && !s.partial.isStored:
		small := f.shrink(ctx, s.partial, s.judge.emulate, s.partial.errsAlike)
		s.save()
		s.result.PartialMatch, err = f.storeCase(context.WithoutCancel(ctx), small.input, engine.Options{Targets: []string{"crash"}})
		s.partial.isStored = err == nil
	}
	return err
}

// explain stores why the reproduction crashes, if the model shows that in the time that is left.
func (s *Search) explain(ctx context.Context) {
	f, left := s.result.Found[0], min(time.Until(s.deadline()), explain.UsualTime)
	if f.Case.Explanation != nil || s.result.NativeOnly || s.isOneOfMany() || left <= 0 {
		return
	}
	if e, err := explain.Input(ctx, s.Program, f.Case.Input, left); err == nil {
		f.Case.Explanation = e
		_ = testcase.Explain(f.Dir, e) // binexec explain says why it cannot be stored
	}
}

// deadline leaves a moment to write the results.
func (s *Search) deadline() time.Time {
	const share = 100
	return s.started.Add(s.options.Time - s.options.Time/share)
}

func (s *Search) search(ctx context.Context) error {
	if s.reconsider(ctx); s.isOver(ctx) {
		return nil
	}
	if s.isShapeGiven() {
		return s.searchGivenShape(ctx)
	}
	start := s.startingInput()
	source := heldSource
	if s.held == nil {
		source = "the given input"
	}
	if s.journal.Survey != nil {
		s.survey = *s.journal.Survey
	} else if s.consider(ctx, s.Program, start, source) {
		return nil
	} else if s.takeSurvey(ctx, start); ctx.Err() == nil {
		s.journal.Survey = &s.survey
		s.save()
	}
	start = s.survey.moveVariables(start)
	if !s.journal.HasGuessed {
		s.tryGuesses(ctx, start, source)
		s.journal.HasGuessed = !s.isOver(ctx)
		s.save()
	}
	return s.searchGrowingShapes(ctx, start)
}

func (s *Search) isOver(ctx context.Context) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.found != nil || ctx.Err() != nil || s.judge.failure() != nil || s.saveErr != nil
}

// consider runs an input, and enlarges its memory error if the core's abort wants one. It reports whether the crash is found.
func (s *Search) consider(ctx context.Context, program *guest.Program, in world.Input, source string) bool {
	limit := s.options.Time / longestRunShare
	try := s.judge.tryOften
	if source == heldSource {
		try = s.judge.try
	}
	t := try(ctx, in, limit)
	if !t.reproduces && s.Target.HeapAbort {
		if erring := s.judge.emulate(ctx, in, limit); len(erring.errors) > 0 {
			s.notePartial(erring, source)
			const enlargingShare = 15
			enlarging, stop := context.WithTimeout(ctx, s.options.Time/enlargingShare)
			defer stop()
			confirms := func(larger world.Input) bool {
				return s.noteTrial(s.judge.try(ctx, larger, limit), source+", with its memory error enlarged")
			}
			rooms := []room{{in, program.Shape()}}
			if !s.isShapeGiven() {
				rooms = roomsAround(program, in, s.keepsArguments())
			}
			enlarge(enlarging, program, s.Target, rooms, confirms)
		}
	}
	return s.noteTrial(t, source)
}

// noteTrial keeps the first reproduction, and reports whether there is one.
func (s *Search) noteTrial(t *trial, source string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case !t.reproduces || s.found != nil:
	case !t.isFlaky:
		s.found, s.result.Source = t, source
	case s.flaky == nil:
		s.flaky, s.flakySource = t, source+"; only some of its runs crash"
	}
	return s.found != nil
}

// notePartial keeps the first error that writes, or else the first: a read cannot damage the heap.
func (s *Search) notePartial(t *trial, source string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.found == nil && (s.partial == nil || len(s.partial.errors) > 0 && s.partial.worstError().Reads && !t.worstError().Reads) {
		s.partial, s.result.Source = t, source
	}
}
