package chopped

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/strategy"
)

// rounds is the strategy that runs chopped states beside the plain ones. The plain ones alone
// answer for the verdict, so a bad choice of calls costs only its share of the work.
type rounds struct {
	*part
	plain      strategy.Strategy
	chooser    *Auto
	isAsked    bool // else it waits for a stall
	leastStall uint64
	first      *machine.State // of every round
	noteFirst  sync.Once
	finds      [][]find      // by worker
	seen       *coverage.Set // the edges that chopped states have taken before any real run

	round     *round
	version   uint64 // of the choices, when the round began
	roundWork uint64
	credit    float64
	fruitless uint64      // the work of rounds since one last found something
	hasFound  atomic.Bool // since fruitless was last raised

	covered, coveredAt uint64 // the version of the explored set, and the search's work when it last changed
}

// A round is a tree of chopped states, and their Owner. Each new choice needs one: the old states are inside the call.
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

// newRounds returns nil if the search is to choose no calls.
func (p *part) newRounds(stall uint64) *rounds {
	s, o := p.search, &p.search.Options
	isAsked := slices.Contains(o.Skip, SkipAuto)
	mayStall := len(o.Skip) == 0 && o.Custom == nil && strings.EqualFold(cmp.Or(o.Strategy, "auto"), "auto") && !o.KeepAll
	if !isAsked && !mayStall {
		return nil
	}
	p.ensureSkipper()
	needed := NewNeeded(s.Program, s.Explored)
	a := &rounds{
		part: p, plain: s.Strategy, isAsked: isAsked, leastStall: stall, roundWork: firstRoundWork,
		seen: coverage.NewSet(s.Program), finds: make([][]find, o.Jobs),
	}
	a.chooser = NewAuto(AutoConfig{
		Program: s.Program,
		MaySkip: func(entry uint64) bool {
			return p.skipper.Refusal(entry) == "" && (len(s.Goals) > 0 || !needed.Holds(entry))
		},
		Outermost: !slices.ContainsFunc(s.Goals, func(g *engine.Goal) bool { return len(g.Sites) == 0 || g.HeapAbort }),
	})
	p.skipper.Offer(a.chooser.Entries()...)
	return a
}

// share returns the part of the work that chopped states are to get now.
func (a *rounds) share() float64 {
	most, least := 0.75, 0.25
	if !a.isAsked {
		s := a.search
		if version := s.Explored.Version(); version != a.covered {
			a.covered, a.coveredAt = version, s.Queue.Work()
		}
		if s.Queue.Work()-a.coveredAt < max(a.leastStall, a.coveredAt) {
			return 0
		}
		most, least = 0.25, 0.05
	}
	return max(least, most*fadingWork/float64(fadingWork+a.fruitless))
}

// Add implements strategy.Strategy.
func (a *rounds) Add(e *strategy.Entry) { a.plain.Add(e) }

// Next implements strategy.Strategy.
func (a *rounds) Next() *strategy.Entry {
	// Near the memory limit, plain states would be evicted for the sake of chopped ones.
	if a.search.Queue.IsMemoryFull() || !a.chooser.SkipsAny() {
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

func (a *rounds) wantsRound() bool {
	return a.chooser.Version() != a.version && (a.round == nil || a.round.work >= a.roundWork)
}

func (a *rounds) startRound() {
	s := a.search
	if a.round != nil {
		a.roundWork += a.roundWork / 2
	}
	inner, _ := strategy.Parse(cmp.Or(s.Options.Strategy, "auto"), s.Steering.NewEnvironment(s.Random)) // the engine has seen the name
	a.round, a.version = &round{Strategy: a.withRecoveries(inner)}, a.chooser.Version()

	state := a.first.Clone()
	Begin(state, eitherChooser{&a.named, a.chooser})
	e := strategy.NewEntry(state)
	e.Owner = a.round
	e.Wait()
	a.round.Add(e)
}

// Ran implements strategy.Strategy.
func (a *rounds) Ran(e *strategy.Entry, step strategy.Step) (keep bool) {
	share := a.share()
	for _, fork := range step.Forks {
		if share > 0 && (fork.Owner == nil || isChopped(fork)) && !IsRecovering(fork.State) {
			a.chooser.Forked(fork.State)
		}
	}
	r, ok := e.Owner.(*round)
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
	if len(a.search.Goals) > 0 || a.fruitless > droppingWork {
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
	_, ok := e.Owner.(*round)
	return ok
}

// eitherChooser skips the calls that the user named, and those that auto chooses.
type eitherChooser struct {
	named Chooser
	*Auto
}

func (c eitherChooser) Skips(callee, returnAddress uint64) bool {
	return c.named.Skips(callee, returnAddress) || c.Auto.Skips(callee, returnAddress)
}
