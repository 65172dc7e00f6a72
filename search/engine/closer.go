package engine

import (
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/internal/redundant"
	"github.com/binexec/binexec/search/strategy"
)

// A closer decides how much work goes to pruning. Nothing is known of a subtree until all its
// paths have ended, which most strategies put off, so it spends some on finishing subtrees, depth first.
type closer struct {
	detector *redundant.Detector // nil if nothing is pruned
	// isGuessing says that the detector's matches are only put off, until prover takes its place.
	isGuessing bool
	prover     *redundant.Detector
	thrift
	credit int64
	// overdraft is what matching may still spend without credit. It grows by only half of what is earned:
	// else failing matches could take it all, and no better summary would ever be made.
	overdraft int64
	// focus is in the subtree that is being finished; latest is where to start on another.
	focus, latest *strategy.Entry
	hadTurn       bool
	sinceEnding   int    // steps of the focus
	prunedAt      uint64 // the search's work when a state was last pruned
}

// A grant is what a job may do about pruning.
type grant struct {
	detector                           *redundant.Detector // nil if it may do nothing
	isGuess, matches, follows, refines bool
	slicing                            uint64 // work
}

// A thrift is the terms on which a mode gets work.
type thrift struct {
	start       uint64 // the search's work, before which there is no pruning
	share       int64  // it earns one part of the rest of the work to this many
	mostCredit  int64  // which is also what it starts with
	prunedWorth int64  // what each state that is pruned earns
	followsAll  bool
	leads       bool // it takes every turn that it has credit for
	awaitsStall bool // start moves on while the search finds code
	mostBlocks  int  // of a program whose effects are analysed
}

func thriftOf(mode PruneMode, hasTargets bool) thrift {
	switch {
	case mode == PruneOn && hasTargets:
		return thrift{share: 1, mostCredit: 30_000_000, prunedWorth: 3_000, followsAll: true, mostBlocks: 20_000}
	case mode == PruneOn:
		// With every uncovered block a goal, few states of a real program match.
		return thrift{share: 16, mostCredit: 6_000_000, prunedWorth: 3_000, followsAll: true, mostBlocks: 20_000}
	}
	// A search that is soon over is left alone.
	return thrift{start: 30_000_000, share: 32, mostCredit: 2_000_000, prunedWorth: 3_000, mostBlocks: 8_000, awaitsStall: !hasTargets}
}

func newCloser(mode PruneMode, program *guest.Program, goals redundant.Goals) closer {
	t := thriftOf(mode, goals.Covered == nil)
	c := closer{detector: redundant.New(program, goals), thrift: t, credit: t.mostCredit}
	if !goals.SeekFaults() {
		c.detector, c.prover, c.isGuessing = redundant.NewAssuming(program, goals, t.mostBlocks), c.detector, mode == PruneAuto
	}
	return c
}

// turnToProofs ends the guessing. If that has left no other state, only proofs can end the search, and they get more work.
func (c *closer) turnToProofs(isAllRedundant bool) {
	t := c.thrift
	if isAllRedundant {
		t = thrift{share: 16, mostCredit: 30_000_000, prunedWorth: 100_000, leads: true}
	}
	*c = closer{detector: c.prover, thrift: t, credit: t.mostCredit}
}

const (
	// Each state that is pruned has all states followed for this much work.
	followingWork = 300_000
	// Closing leaves this much credit for slicing, which makes use of what it closed.
	slicingReserve = 200_000
	// A path that forks this often without an end may have none.
	longestDescent = 2000
)

// shed forgets the summaries if they take more than so many bytes.
func (c *closer) shed(most uint64) {
	if c.detector != nil && c.detector.Bytes() > most {
		c.detector = c.detector.Afresh()
	}
}

func (c *closer) isActive(work uint64) bool { return c.detector != nil && work >= c.start }

// noteFind keeps pruning out of a search that is still finding code, whose order it would only disturb.
func (c *closer) noteFind(work uint64) {
	if c.awaitsStall && work < c.start {
		c.start = max(c.start, 2*work)
	}
}

func (c *closer) grant(j job, work uint64) grant {
	if !c.isActive(work) {
		return grant{}
	}
	return grant{
		detector: c.detector, isGuess: c.isGuessing,
		matches: c.credit > 0 || c.overdraft > 0, follows: c.followsAll || j.closes || c.prunedAt > 0 && work < c.prunedAt+followingWork,
		refines: c.credit > c.mostCredit/2, slicing: uint64(min(max(c.credit, 0), c.mostCredit/4)),
	}
}

// next returns the entry to run for the sake of closing, or nil.
func (c *closer) next(work uint64) *strategy.Entry {
	// Unless it leads it never takes two turns running, so the strategy keeps half of them.
	c.hadTurn = c.leads || !c.hadTurn
	if !c.hadTurn || !c.isActive(work) || c.credit < slicingReserve {
		return nil
	}
	if c.focus == nil || c.focus.State == nil || c.sinceEnding > longestDescent {
		c.focus, c.sinceEnding = c.latest, 0
	}
	if c.focus != nil && c.focus.State != nil && !c.focus.IsWaiting() {
		c.focus = c.focus.Relative()
	}
	if c.focus == nil || !c.focus.IsWaiting() {
		return nil
	}
	c.sinceEnding++
	return c.focus
}

// settle takes in a step, before its entry retires.
func (c *closer) settle(done job, r *report, work uint64) {
	if done.grant.detector == nil || done.entry.Keeper != nil {
		return
	}
	var earned int64
	if done.closes {
		c.credit -= int64(r.Work)
	} else {
		earned = int64(r.Work) / c.share
	}
	if r.pruning.verdict != redundant.Explore {
		earned, c.prunedAt = earned+c.prunedWorth, work
	}
	c.credit = min(c.credit+earned-int64(r.pruning.work+r.pruning.matching), c.mostCredit)
	if c.overdraft = min(c.overdraft+earned/2, c.mostCredit/4); c.credit <= 0 {
		c.overdraft -= int64(r.pruning.matching)
	}
	if r.Ended && done.entry == c.focus {
		c.focus, c.sinceEnding = done.entry.Relative(), 0
	}
}
