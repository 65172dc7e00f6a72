package redundant

import (
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/strategy"
)

// A finisher decides how much work goes to pruning. Nothing is known of a subtree until all its
// paths have ended, which most strategies put off, so it spends some on finishing subtrees, depth first.
type finisher struct {
	detector *Detector // nil if nothing is pruned
	// isGuessing says that the detector's matches are only put off, until prover takes its place.
	isGuessing bool
	prover     *Detector
	budget
	credit int64
	// overdraft is what matching may still spend without credit. It grows by only half of what is earned:
	// else failing matches could take it all, and no better summary would ever be made.
	overdraft int64
	// focus is in the subtree that is being finished.
	focus       *strategy.Entry
	hadTurn     bool
	sinceEnding int    // steps of the focus
	prunedAt    uint64 // the search's work when a state was last pruned
}

// A grant is what a worker's jobs may do about pruning.
type grant struct {
	detector                           *Detector // nil if it may do nothing
	isGuess, matches, follows, refines bool
	slicing                            uint64 // work
}

// A budget is the terms on which a mode gets work.
type budget struct {
	start       uint64 // the search's work, before which there is no pruning
	share       int64  // it earns one part of the rest of the work to this many
	mostCredit  int64  // which is also what it starts with
	prunedWorth int64  // what each state that is pruned earns
	followsAll  bool
	leads       bool // it takes every turn that it has credit for
	awaitsStall bool // start moves on while the search finds code
	mostBlocks  int  // of a program whose effects are analysed
}

func budgetOf(mode string, hasTargets bool) budget {
	switch {
	case mode == On && hasTargets:
		return budget{share: 1, mostCredit: 30_000_000, prunedWorth: 3_000, followsAll: true, mostBlocks: 20_000}
	case mode == On:
		// With every uncovered block a goal, few states of a real program match.
		return budget{share: 16, mostCredit: 6_000_000, prunedWorth: 3_000, followsAll: true, mostBlocks: 20_000}
	}
	// A search that is soon over is left alone.
	return budget{start: 30_000_000, share: 32, mostCredit: 2_000_000, prunedWorth: 3_000, mostBlocks: 8_000, awaitsStall: !hasTargets}
}

func newFinisher(mode string, program *guest.Program, goals Goals) finisher {
	t := budgetOf(mode, goals.Covered == nil)
	f := finisher{detector: New(program, goals), budget: t, credit: t.mostCredit}
	if !goals.SeekFaults() {
		f.detector, f.prover, f.isGuessing = NewAssuming(program, goals, t.mostBlocks), f.detector, mode == Auto
	}
	return f
}

// turnToProofs ends the guessing. If that has left no other state, only proofs can end the search, and they get more work.
func (f *finisher) turnToProofs(isAllRedundant bool) {
	t := f.budget
	if isAllRedundant {
		t = budget{share: 16, mostCredit: 30_000_000, prunedWorth: 100_000, leads: true}
	}
	*f = finisher{detector: f.prover, budget: t, credit: t.mostCredit}
}

const (
	// Each state that is pruned has all states followed for this much work.
	followingWork = 300_000
	// Closing leaves this much credit for slicing, which makes use of what it closed.
	slicingReserve = 200_000
	// A path that forks this often without an end may have none.
	longestDescent = 2000
)

func (f *finisher) isActive(work uint64) bool { return f.detector != nil && work >= f.start }

// noteFind keeps pruning out of a search that is still finding code, whose order it would only disturb.
func (f *finisher) noteFind(work uint64) {
	if f.awaitsStall && work < f.start {
		f.start = max(f.start, 2*work)
	}
}

func (f *finisher) grant(work uint64) grant {
	if !f.isActive(work) {
		return grant{}
	}
	return grant{
		detector: f.detector, isGuess: f.isGuessing,
		matches: f.credit > 0 || f.overdraft > 0, follows: f.followsAll || f.prunedAt > 0 && work < f.prunedAt+followingWork,
		refines: f.credit > f.mostCredit/2, slicing: uint64(min(max(f.credit, 0), f.mostCredit/4)),
	}
}

// next returns the entry to run for the sake of closing, or nil. latest is where to start on another subtree.
func (f *finisher) next(work uint64, latest *strategy.Entry) *strategy.Entry {
	// Unless it leads it never takes two turns running, so the strategy keeps half of them.
	f.hadTurn = f.leads || !f.hadTurn
	if !f.hadTurn || !f.isActive(work) || f.credit < slicingReserve {
		return nil
	}
	if f.focus == nil || f.focus.State == nil || f.sinceEnding > longestDescent {
		f.focus, f.sinceEnding = latest, 0
	}
	if f.focus != nil && f.focus.State != nil && !f.focus.IsWaiting() {
		f.focus = f.focus.Relative()
	}
	if f.focus == nil || !f.focus.IsWaiting() {
		return nil
	}
	f.sinceEnding++
	return f.focus
}

// settle takes in a step, before its entry retires.
func (f *finisher) settle(e *strategy.Entry, isOwn bool, r *engine.Report, s *step, work uint64) {
	var earned int64
	if isOwn {
		f.credit -= int64(r.Work)
	} else {
		earned = int64(r.Work) / f.share
	}
	if s.verdict != Explore {
		earned, f.prunedAt = earned+f.prunedWorth, work
	}
	f.credit = min(f.credit+earned-int64(s.slicing+s.matching), f.mostCredit)
	if f.overdraft = min(f.overdraft+earned/2, f.mostCredit/4); f.credit <= 0 {
		f.overdraft -= int64(s.matching)
	}
	if r.Ended && e == f.focus {
		f.focus, f.sinceEnding = e.Relative(), 0
	}
}
