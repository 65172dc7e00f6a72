package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/hang"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/hooks"
	"github.com/binexec/binexec/search/internal/share"
	"github.com/binexec/binexec/search/target"
)

// A replayer runs inputs from process start, with no summary and no shortcut.
// What a case records comes from such a run, so a flaw in a shortcut can lose a
// path but cannot invent one.
type replayer struct {
	search   *Search
	ctx      context.Context
	machine  *machine.Machine // made when first needed
	prover   *hang.Prover
	tracking *memcheck.Tracking
	current  *replay

	earning func() uint64 // the work that earns long runs their share
	// For runs that go on beyond what was expected, for failing to show that they hang, and for tracking.
	overruns, proofs, tracked share.Credit
}

// A replay is what an input does in the model.
type replay struct {
	input        world.Input
	witness      expr.Witness // unless the input was given
	instructions uint64       // that were expected of it
	tracked      uint64       // by memcheck.Tracking.Extent
	result       world.Result
	watched      []world.Location
	errors       []memcheck.Error
	beyond       map[machine.Site]uint64 // how many bytes beyond a block each site wrote, if a goal is a heap abort
	stacks       []*target.Target        // those with no signal whose stack it had
	spoilt       []*target.Target        // those that it had yet to meet when it came to a place to avoid
	erred        bool                    // the first process made a memory error
	novel        bool                    // it covers what no case did
	cut          bool                    // the model could not run it to its end
	excused      *world.Finding          // a fault that guessed arguments may be to blame for, so that the run makes no case
	journal      hooks.Journal
	covers       []func() bool // see cover
}

func newReplayer(ctx context.Context, s *Search, earning func() uint64) *replayer {
	const proofsAtFirst, trackedAtFirst = 20_000_000, 10_000_000
	return &replayer{
		search: s, ctx: ctx, earning: earning, prover: s.Program.Prover(ctx, s.Stubs),
		overruns: share.NewCredit(1.0/11, mostAllowance, 0), proofs: share.NewCredit(1.0/17, proofsAtFirst, 0),
		tracked: share.NewCredit(1.0/48, trackedAtFirst, 0),
	}
}

// work returns what all runs have cost.
func (r *replayer) work() uint64 {
	if r.machine == nil {
		return 0
	}
	return r.machine.Work() + r.prover.Work()
}

func (r *replayer) prepare() {
	hooks := maps.Clone(r.search.Stubs)
	for _, g := range r.search.Goals {
		for _, t := range g.watched() {
			r.watchPlaces(hooks, t)
		}
	}
	for _, t := range r.search.Avoid {
		Prepend(hooks, target.Sites(t.Places), inFirstProcess(func(m *machine.Machine) {
			if r.current.spoilt == nil && isAtPlace(t, m) {
				r.noteAvoided(m)
			}
		}))
	}
	config, tracking := r.search.Program.Tracked(machine.Config{Code: r.search.Code, Hooks: hooks, Observer: r}, r.noteError)
	if r.search.SeeksOutcomes() {
		config.Conditions = r
	}
	r.machine, r.tracking = machine.New(r.search.watchBounds(config, r.noteOutOfBounds)), tracking
}

func (r *replayer) watchPlaces(hooks map[machine.Site][]machine.Hook, t *target.Target) {
	for _, place := range t.Places {
		Prepend(hooks, []machine.Site{place.Module.Site(place.Addr)}, inFirstProcess(func(m *machine.Machine) {
			r.noteStack(t, m, isAtPlace)
			if reached := &r.current.result.Reached; !slices.Contains(*reached, place.Location()) {
				*reached = append(*reached, place.Location())
			}
		}))
	}
}

func (r *replayer) noteAvoided(m *machine.Machine) {
	soFar := *r.current
	soFar.result = r.search.Program.Result(m, m.State())
	soFar.result.Reached = r.current.result.Reached
	for _, g := range r.search.Goals {
		for _, t := range g.watched() {
			if !soFar.meets(t) {
				r.current.spoilt = append(r.current.spoilt, t)
			}
		}
	}
}

func (r *replayer) noteError(m *machine.Machine, site machine.Site, _ *expr.Expr) {
	r.current.erred = r.current.erred || guest.Kernel(m.State()).InFirstProcess()
	for _, g := range r.search.Goals {
		r.noteStack(g.Target, m, func(t *target.Target, m *machine.Machine) bool { return isErrorOf(t, m, site) })
	}
}

func (r *replayer) noteStack(t *target.Target, m *machine.Machine, meets func(*target.Target, *machine.Machine) bool) {
	if t.Kind == target.Stack && !slices.Contains(r.current.stacks, t) && meets(t, m) {
		r.current.stacks = append(r.current.stacks, t)
	}
}

func (run *replay) meets(t *target.Target) bool {
	if slices.Contains(run.spoilt, t) || run.excused != nil {
		return false
	}
	if t.Kind == target.Stack {
		return slices.Contains(run.stacks, t) || t.IsDeathOf(&run.result)
	}
	return t.MetBy(&run.result)
}

// Edge implements machine.Observer.
func (r *replayer) Edge(m *machine.Machine, from, to *machine.Unit) bool {
	if r.search.Program.Call() != nil && r.isConstructors(m, to.IR.Addr()) {
		return true
	}
	r.cover(func() bool { return r.search.Confirmed.Add(from, to) })
	return false
}

// run returns nil if the search ended first. expected is how many instructions the input is known to take.
// Tracking gets a share of the work. It is left to other parts to track the finds that come too fast for that.
func (r *replayer) run(input world.Input, expected uint64) *replay {
	const leastTracked, workPerInstruction = 100_000, 40
	if !r.search.keepsFaults() {
		return r.runTracked(input, expected, 0)
	}
	var tracked uint64
	if r.tracked.Follow(r.earning()); r.tracked.IsDue() {
		tracked = leastTracked + uint64(r.tracked.Left())/workPerInstruction
	}
	before := r.work()
	run := r.runTracked(input, expected, tracked)
	if tracked > 0 {
		r.tracked.Pay(r.work() - before)
	}
	if run != nil && len(run.errors) > 0 && run.tracked < memcheck.MostTracked && r.search.Program.Layout() != nil {
		return r.runTracked(input, expected, memcheck.MostTracked) // which may put an error down to another object
	}
	return run
}

// runTracked is run with so many instructions tracked.
func (r *replayer) runTracked(input world.Input, expected, tracked uint64) *replay {
	if run, isWhole := r.runUntilStopped(input, expected, tracked); isWhole {
		return run
	}
	return nil
}

func (r *replayer) runUntilStopped(input world.Input, expected, tracked uint64) (_ *replay, isWhole bool) {
	const slice = 500_000
	if r.machine == nil {
		r.prepare()
	}
	run := &replay{input: input, instructions: expected, beyond: map[machine.Site]uint64{}}
	r.current = run
	r.machine.RenewLooks()
	r.tracking.Prepare(r.machine, tracked, nil)
	program := r.search.Program
	state := program.StartOn(r.machine, input)
	defer r.machine.Recycle(state)
	before := r.machine.Work()
	isWhole = true
	for suspected, printed := uint64(0), 0; isWhole && r.machine.Run(state, slice) != machine.Ended; {
		work := r.machine.Work() - before
		beyond := max(state.Instructions()-min(state.Instructions(), expected), excess(0, work, expected))
		isLast := excess(state.Instructions(), work, expected) >= r.allowance(state)
		isSilent := guest.Kernel(state).Printed() == printed
		if isSilent && (isLast || hang.IsDue(suspected, beyond)) && r.endIfSpinning(state, work) || isLast {
			break
		}
		suspected, printed, isWhole = beyond, guest.Kernel(state).Printed(), r.ctx.Err() == nil
	}
	r.overruns.Pay(max(excess(state.Instructions(), r.machine.Work()-before, expected), leastAllowance) - leastAllowance)
	reached := run.result.Reached
	run.tracked = r.tracking.Extent()
	run.result = program.Result(r.machine, state)
	run.result.Reached, run.errors = reached, program.Errors(state, &run.result)
	if state.End().Kind == machine.Killed && r.search.wantsFrames() {
		run.result.Frames = program.Frames(r.machine, state)
	}
	run.cut = state.End().Kind == 0 || state.End().Kind == machine.Abandoned || hang.Ended(state.End())
	isWhole = r.settleCoverage(state) && isWhole
	for _, g := range r.search.Goals {
		for _, t := range g.watched() {
			for _, place := range t.Places {
				if !slices.Contains(run.watched, place.Location()) {
					run.watched = append(run.watched, place.Location())
				}
			}
		}
	}
	return run, isWhole
}

// A Replayer runs inputs for a caller that judges them itself, as a search for a crash would. It is safe for concurrent use.
type Replayer struct {
	replayers    sync.Pool
	instructions atomic.Uint64
}

// NewReplayer returns one whose results have what it takes to tell a crash from others.
func NewReplayer(program *guest.Program, crash *target.Target) (*Replayer, error) {
	objective, err := newObjective(program, &Options{Crash: crash}, nil)
	s := &Search{Objective: objective, Confirmed: coverage.NewSet(program)}
	return &Replayer{replayers: sync.Pool{New: func() any {
		r := &replayer{search: s}
		r.prepare()
		r.earning = r.machine.Work
		return r
	}}}, err
}

// Run returns what an input has done in the model by its end, or by that of ctx.
func (p *Replayer) Run(ctx context.Context, in world.Input) (*world.Result, []memcheck.Error) {
	const unlimited = 1 << 48
	r := p.replayers.Get().(*replayer)
	defer p.replayers.Put(r)
	before := r.machine.Stats().Instructions
	r.ctx = ctx
	run, _ := r.runUntilStopped(in, unlimited, 0)
	p.instructions.Add(r.machine.Stats().Instructions - before)
	return &run.result, run.errors
}

// Instructions counts those of all runs.
func (p *Replayer) Instructions() uint64 { return p.instructions.Load() }

// excess returns how far a run has gone beyond what was expected of it. Work counts too, since a loop of dear system calls has few instructions.
func excess(instructions, work, expected uint64) uint64 {
	return max(instructions-min(instructions, 4*expected), work-min(work, 256*expected))
}

const leastAllowance, mostAllowance = 2_000_000, 100_000_000

// allowance returns how many instructions a run gets beyond those that are expected of it. Long runs share
// a tenth of the work, since the real CPU can finish them. One that has slept for longer than a native run
// may last is most likely polling for ever, as tail -f does.
func (r *replayer) allowance(state *machine.State) uint64 {
	if guest.Kernel(state).Waited() > sandbox.DefaultTimeout {
		return leastAllowance
	}
	r.overruns.Follow(r.earning())
	return leastAllowance + uint64(min(max(r.overruns.Left(), 0), mostAllowance))
}
