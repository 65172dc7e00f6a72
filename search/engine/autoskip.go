package engine

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/internal/chopped"
	"github.com/binexec/binexec/search/strategy"
)

// The words that Options.Skip takes besides functions.
const (
	SkipAuto = "auto"
	SkipNone = "none" // not even when the strategy auto stalls
)

// An autoSkipper is a strategy that runs chopped states beside the plain ones. The plain ones alone
// answer for the verdict, so a bad choice of calls costs only its share of the work.
type autoSkipper struct {
	search     *Search
	plain      strategy.Strategy
	chooser    *chopped.Auto
	random     *rand.Rand
	isAsked    bool // else it waits for a stall
	leastStall uint64
	start      *machine.State // of every round
	seen       *coverage.Set  // the edges that chopped states have taken before any real run

	round     *round
	version   uint64 // of the choices, when the round began
	roundWork uint64
	credit    float64
	fruitless uint64      // the work of rounds since one last found something
	hasFound  atomic.Bool // since fruitless was last raised

	covered, coveredAt uint64 // the version of the explored set, and the search's work when it last changed
}

// A round is a tree of chopped states, and their Keeper. Each new choice needs one: the old states are inside the call.
type round struct {
	strategy.Strategy
	work uint64
}

const (
	// The search has stalled when it has found no code for this much work, and for as long as it took until then.
	leastStall = 100_000_000
	// A round gets this much work before the next may start, and each gets half as much again as the one before.
	firstRoundWork = 200_000
	// The chopped states' share halves after this much work in which they find nothing, and goes on falling.
	fadingWork = 200_000_000
	// Without targets, calls that are needed at once are dropped after this much of it.
	droppingWork = 100_000_000
	// Neither side saves up more work than this.
	mostSideCredit = 2_000_000
)

// prepareAutoSkip returns the strategy to use in place of the chosen one.
func (s *Search) prepareAutoSkip(chosen strategy.Strategy, random *rand.Rand) (strategy.Strategy, error) {
	o := &s.options
	if slices.Contains(o.Skip, SkipNone) && slices.ContainsFunc(o.Skip, func(text string) bool { return text != SkipNone }) {
		return nil, errors.New("--skip none cannot go with another --skip")
	}
	isAsked := slices.Contains(o.Skip, SkipAuto)
	mayStall := len(o.Skip) == 0 && o.Custom == nil && strings.EqualFold(cmp.Or(o.Strategy, "auto"), "auto") && !o.KeepAll
	if isAsked && o.KeepAll {
		return nil, errors.New("--skip auto cannot go with --keep all, which wants a case for each whole path")
	}
	if !isAsked && !mayStall {
		return chosen, nil
	}
	s.ensureChopping()
	engine, needed := s.chopping.engine, chopped.NewNeeded(s.program, s.explored)
	a := &autoSkipper{search: s, plain: chosen, random: random, isAsked: isAsked, leastStall: leastStall, seen: coverage.NewSet(s.program), roundWork: firstRoundWork}
	a.chooser = chopped.NewAuto(chopped.AutoConfig{
		Program: s.program,
		MaySkip: func(entry uint64) bool {
			return engine.Refusal(entry) == "" && (len(s.goals) > 0 || !needed.Holds(entry))
		},
		Outermost: !slices.ContainsFunc(s.goals, func(g *goal) bool { return len(g.beacons) == 0 || g.HeapAbort }),
	})
	engine.Offer(a.chooser.Entries()...)
	s.autoSkip = a
	return a, nil
}

// share returns the part of the work that chopped states are to get now.
func (a *autoSkipper) share() float64 {
	most, least := 0.75, 0.25
	if !a.isAsked {
		s := a.search
		if version := s.explored.Version(); version != a.covered {
			a.covered, a.coveredAt = version, s.scheduler.work
		}
		if s.scheduler.work-a.coveredAt < max(a.leastStall, a.coveredAt) {
			return 0
		}
		most, least = 0.25, 0.05
	}
	return max(least, most*fadingWork/float64(fadingWork+a.fruitless))
}

// Add implements strategy.Strategy.
func (a *autoSkipper) Add(e *strategy.Entry) { a.plain.Add(e) }

// Next implements strategy.Strategy.
func (a *autoSkipper) Next() *strategy.Entry {
	// Near the memory limit, plain states would be evicted for the sake of chopped ones.
	if a.search.scheduler.overMemory.Load() || !a.chooser.SkipsAny() {
		a.round, a.credit = nil, 0
	} else if a.credit > 0 {
		if a.wantsRound() {
			a.startRound()
		}
		if a.round != nil {
			if e := a.round.Next(); e != nil {
				return e
			}
			a.round.work = max(a.round.work, a.roundWork)
		}
		a.credit = 0
	}
	return a.plain.Next()
}

func (a *autoSkipper) wantsRound() bool {
	return a.chooser.Version() != a.version && (a.round == nil || a.round.work >= a.roundWork)
}

func (a *autoSkipper) startRound() {
	s := a.search
	if a.round != nil {
		a.roundWork += a.roundWork / 2
	}
	env := s.environment(a.random)
	env.Chain = func(backward, forward strategy.Builder) strategy.Strategy {
		if forward == nil {
			forward = backward
		}
		return forward(env.Goals)
	}
	inner, _ := strategy.Parse(cmp.Or(s.options.Strategy, "auto"), env) // New has seen the name
	a.round, a.version = &round{Strategy: s.withRecoveries(inner)}, a.chooser.Version()

	state := a.start.Clone()
	chopped.Begin(state, eitherChooser{&s.chopping.named, a.chooser})
	e := strategy.NewEntry(state)
	e.Keeper = a.round
	e.Wait()
	a.round.Add(e)
}

// Ran implements strategy.Strategy.
func (a *autoSkipper) Ran(e *strategy.Entry, step strategy.Step) (keep bool) {
	share := a.share()
	for _, fork := range step.Forks {
		if share > 0 && (fork.Keeper == nil || isChopped(fork)) && !chopped.IsRecovering(fork.State) {
			a.chooser.Forked(fork.State)
		}
	}
	r, ok := e.Keeper.(*round)
	if !ok {
		if a.chooser.SkipsAny() {
			a.credit = min(a.credit+share*float64(step.Work), mostSideCredit)
		}
		step.Ended = step.Ended || a.credit > mostSideCredit/4
		return a.plain.Ran(e, step) && !step.Ended
	}
	if a.fruitless += step.Work; a.hasFound.Swap(false) {
		a.fruitless = 0
	}
	// To a search for coverage even such a call is worth skipping for a while: its forks get the recoveries' small share.
	if len(a.search.goals) > 0 || a.fruitless > droppingWork {
		a.chooser.DropWasted()
	}
	if e.State.Depth() > 0 { // start-up is the same in each
		r.work += step.Work
	}
	a.credit -= (1 - share) * float64(step.Work)
	isOver := r != a.round || a.wantsRound()
	step.Ended = step.Ended || isOver || a.credit < -mostSideCredit/4
	return r.Ran(e, step) && !step.Ended
}

// isChopped reports whether an entry belongs to a round.
func isChopped(e *strategy.Entry) bool {
	_, ok := e.Keeper.(*round)
	return ok
}

// eitherChooser skips the calls that the user named, and those that auto chooses.
type eitherChooser struct {
	named chopped.Chooser
	*chopped.Auto
}

func (c eitherChooser) Skips(callee, returnAddress uint64) bool {
	return c.named.Skips(callee, returnAddress) || c.Auto.Skips(callee, returnAddress)
}
