package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/internal/distance"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/search/testcase"
)

// An Examiner makes cases of inputs that another loop has found, where they crash anew or meet a target.
// Between Open and Close it is safe for concurrent use.
type Examiner struct {
	search    *Search
	replayers []*replayer

	steering sync.Mutex
	toGoals  *distance.Map // nil if no target has a place
	goalsMet uint64

	noting   sync.Mutex
	timeline timeline
}

// NewExaminer resolves the targets. Of the options it uses Targets, Base, Jobs, Native, Began and Command.
func NewExaminer(program *guest.Program, options Options) (*Examiner, error) {
	options.Began = cmp.Or(options.Began, time.Now())
	s := &Search{Program: program, Options: options, Confirmed: coverage.NewSet(program)}
	if err := s.resolveTargets(); err != nil {
		return nil, err
	}
	s.link()
	e := &Examiner{search: s, timeline: timeline{covered: s.Confirmed, began: options.Began}}
	if goals := s.Goals; len(goals.Addresses()) > 0 {
		e.toGoals = s.Steering.Graph().To(goals)
	}
	return e, nil
}

// Targets returns what is sought.
func (e *Examiner) Targets() []*target.Target { return e.search.Targets() }

// Code returns the cache of lifted code, for the caller's machines to share.
func (e *Examiner) Code() *machine.Code { return e.search.Code }

// Open readies the sandbox. Runs end with ctx, and onError is called if a case cannot be written.
func (e *Examiner) Open(ctx context.Context, store *testcase.Store, onError func()) (err error) {
	s := e.search
	s.Options.Store = store
	if s.cases, err = newCaseWriter(s.Program, s.Options, true); err != nil {
		return err
	}
	s.cases.takesFrames = s.wantsFrames()
	earlier, err := s.saver.loadCases()
	if err != nil {
		s.cases.closeSandbox()
		return err
	}
	s.cases.start(ctx, s.Options.Jobs, onError)
	idle := machine.New(machine.Config{Code: s.Code})
	for range s.Options.Jobs {
		e.replayers = append(e.replayers, newReplayer(ctx, s, idle))
	}
	for _, f := range earlier {
		e.replayers[0].recall(f)
	}
	return nil
}

// Examine runs an input from the start with all checks, on the machine of one job. It takes about that many instructions.
func (e *Examiner) Examine(job int, in world.Input, instructions uint64) {
	s := e.search
	run := e.replayers[job].run(in, instructions)
	if run == nil {
		return
	}
	isCase := false
	for _, g := range s.Goals {
		if run.meets(g.Target) {
			isCase = e.pursue(g, run) || isCase
		} else if g.Arrival != nil && run.meets(g.Arrival) {
			g.mutex.Lock()
			s.settler.keepArrival(g, run)
			g.mutex.Unlock()
		}
	}
	if s.cases.claim(run.result.Findings) && !isCase {
		s.cases.enqueue(run, false)
	}
}

// pursue reports whether a run that meets a goal in the model has become its case.
func (e *Examiner) pursue(g *Goal, run *replay) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.met.Load() {
		return false
	}
	c, native := e.search.cases.confirm(run)
	if native != nil && !g.MetBy(native) {
		return false
	}
	c.Reached = []string{g.Text}
	if g.finding = e.search.cases.store(c); g.finding == nil {
		return false
	}
	g.finding.Target = g.Text
	g.met.Store(true)
	return true
}

// NoteGrowth extends the timeline if Covered has grown. The totals are those of the caller's loop.
func (e *Examiner) NoteGrowth(paths, work, queries uint64) {
	e.noting.Lock()
	defer e.noting.Unlock()
	e.timeline.note(func() counts { return counts{paths: paths, work: work, solver: solver.Stats{Queries: queries}} })
}

// Steers reports whether some target that has a place is still to be met.
func (e *Examiner) Steers() bool {
	return slices.ContainsFunc(e.search.Goals, func(g *Goal) bool { return len(g.Sites) > 0 && !g.met.Load() })
}

// Distance returns how many blocks lie between an address, under some calls, and such a target.
func (e *Examiner) Distance(addr uint64, calls *machine.Frame) uint32 {
	e.steering.Lock()
	defer e.steering.Unlock()
	if met := e.search.Goals.Version(); met != e.goalsMet {
		e.goalsMet = met
		e.toGoals.Refresh()
	}
	return e.toGoals.From(addr, calls)
}

// Close waits for the cases, and writes the summary, which describe completes first.
func (e *Examiner) Close(describe func(*Result)) (*Result, error) {
	s := e.search
	s.cases.drain()
	s.settler.storeArrivals()
	err := s.cases.finish()
	r := &Result{Dir: s.cases.out.Dir(), NotRun: s.cases.notRun, Unconfirmed: s.cases.unconfirmed}
	r.Summary = testcase.Summary{
		Verdict: Unknown, Seconds: time.Since(s.Options.Began).Seconds(), Cases: s.cases.stored, Diverged: s.cases.diverged,
		Gaps: []testcase.Gap{}, Timeline: e.timeline.growth(),
	}
	s.reporter.reportGoals(r)
	s.reporter.reportFaults(r)
	if len(r.Found) > 0 && len(r.Missed) == 0 {
		r.Summary.Verdict = Reached
	}
	describe(r)
	r.NameSubject(s.Program, s.Options.Command)
	return r, errors.Join(err, s.reporter.writeWays(r.Summary.Targets), s.cases.out.WriteSummary(&r.Summary))
}

// Cases returns how many have been written.
func (e *Examiner) Cases() int {
	cases := e.search.cases
	cases.mutex.Lock()
	defer cases.mutex.Unlock()
	return cases.stored
}
