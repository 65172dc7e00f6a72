package diff

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"regexp"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/corpus"
)

// Options adjust a search. Time must be set. There may be no targets, stubs, cluster or resumption.
type Options struct {
	engine.Options
	Compare Parts // zero is all
	Masks   []*regexp.Regexp
	Charset string // of an inferred input
}

// A Search compares two builds once.
type Search struct {
	programs    both[*guest.Program]
	options     Options
	out         *testcase.Store
	triage      *triage
	pairs       atomic.Pointer[pairSearch] // nil while the input is inferred
	changes     *changes                   // nil until they are known
	kept        []corpus.Input
	covered     *engine.Result // of the new build, if it was covered
	unconfirmed string         // why nothing runs natively, unless the user asked for that
}

// New prepares the output directory. The input is that of the new build. It must be followed by Run.
func New(old, current *guest.Program, options Options) (_ *Search, err error) {
	options.Jobs, options.Began = cmp.Or(options.Jobs, runtime.GOMAXPROCS(0)), cmp.Or(options.Began, time.Now())
	s := &Search{programs: both[*guest.Program]{old.WithShape(current.Shape()), current}, options: options, kept: options.Given}
	s.triage = &triage{
		diagnoser: newDiagnoser(s.programs, newComparer(s.programs, options.Compare, options.Masks)),
		answers:   map[[sha256.Size]byte]bool{}, refusals: map[string]int{}, ran: coverage.NewSet(current),
	}
	defer func() {
		if err != nil {
			s.closeSandboxes()
		}
	}()
	for side, program := range s.programs {
		b := &build{program: program, machine: machine.New(machine.Config{Code: program.Code(nil), Observer: s.triage.observers()[side]})}
		s.triage.builds[side] = b
		if s.unconfirmed != "" {
			continue
		}
		if b.box, s.unconfirmed, err = options.Native.Open(program.View()); err != nil {
			return nil, err
		}
	}
	if s.out, err = cmp.Or(options.Access, testcase.Shared).Create(options.Out); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Search) closeSandboxes() {
	for _, b := range s.triage.builds {
		if b != nil && b.box != nil {
			b.box.Close()
		}
	}
}

// Progress may be called while Run runs.
func (s *Search) Progress() (paths, inputs, differences uint64) {
	if pairs := s.pairs.Load(); pairs != nil {
		paths = pairs.paths.Load()
	}
	return paths, s.triage.compared.Load(), s.triage.found.Load()
}

// Run searches until the time or the paths run out, or ctx ends. It returns a result even with an error.
func (s *Search) Run(ctx context.Context) (*Result, error) {
	defer s.out.Close()
	defer s.closeSandboxes()
	timed, release := context.WithDeadline(ctx, s.options.Began.Add(s.options.Time))
	defer release()
	searching, stop := context.WithCancel(timed)
	defer stop()

	var failure error // under the triage's lock
	s.triage.searching = searching
	s.triage.onError = func(err error) { failure = cmp.Or(failure, err); stop() }
	err := s.explore(searching)
	if errors.Is(err, guest.ErrStopped) {
		err = nil
	}
	return s.conclude(ctx.Err() != nil, cmp.Or(failure, err))
}

// explore gives the pair search the first turn, since it may end the matter, and whatever the others leave.
func (s *Search) explore(ctx context.Context) error {
	for _, given := range s.options.Given {
		if ctx.Err() == nil {
			s.triage.offer(s.named(given))
		}
	}
	if s.options.Infers {
		s.triage.offer(s.programs[after].Shape().First())
		s.changes = findChanges(ctx, s.programs)
		if err := s.headForChanges(ctx); err != nil {
			return err
		}
		if err := s.pairShortInputs(ctx); err != nil {
			return err
		}
		return s.coverBoth(ctx, both[int]{35, 97}) // the rest is for shrinking the crashes, which are known last
	}
	if err := s.checkCovering(ctx); err != nil {
		return err
	}
	pairs := newPairSearch(ctx, s.programs, s.triage, &s.options.Options)
	s.pairs.Store(pairs)
	isOver := pairs.runShare(ctx, 10)
	if s.changes = findChanges(ctx, s.programs); isOver {
		return nil
	}
	if err := s.headForChanges(ctx); err != nil || pairs.runShare(ctx, 33) {
		return err
	}
	if err := s.coverBoth(ctx, both[int]{20, 50}); err != nil {
		return err
	}
	pairs.run(ctx)
	return nil
}

// pairShortInputs finds what covering passes by, such as a changed constant. It says nothing of other inputs, so it leaves no account.
func (s *Search) pairShortInputs(ctx context.Context) error {
	const percent = 20
	if s.programs[after].Call() != nil {
		return nil
	}
	stated := s.programs[after].Shape().First()
	free := syminput.Freedom{Stdin: len(stated.Stdin) == 0, StdinSize: 16, ExtraArguments: 1, ArgumentSize: 8, Charset: s.options.Charset}
	shape, err := syminput.Around(stated, free)
	if err != nil {
		return err
	}
	ctx, release := context.WithTimeout(ctx, shareOfRest(ctx, percent))
	defer release()
	pairs := newPairSearch(ctx, s.withShape(shape), s.triage, &s.options.Options)
	pairs.workOfEach = s.options.Work / uint64(s.options.Jobs)
	pairs.run(ctx)
	return nil
}

// coverBoth gives each build in turn some percent of the time that is left.
func (s *Search) coverBoth(ctx context.Context, percents both[int]) error {
	for _, build := range [...]side{before, after} {
		if ctx.Err() != nil {
			break
		}
		result, err := s.searchBuild(ctx, build, shareOfRest(ctx, percents[build]))
		if err != nil {
			return err
		}
		if build == after {
			s.covered = result
		}
	}
	return nil
}

// shareOfRest is never zero, which would be no limit.
func shareOfRest(ctx context.Context, percent int) time.Duration {
	deadline, _ := ctx.Deadline()
	return max(time.Until(deadline)/100*time.Duration(percent), 1)
}

// named returns a given input as an input of the new build, whichever program it was made for.
func (s *Search) named(given corpus.Input) world.Input {
	in := given.Input
	in.Argv = append([]string{s.programs[after].Name()}, in.Argv[min(1, len(in.Argv)):]...)
	return in
}
