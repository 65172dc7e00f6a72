package explore

import (
	"github.com/binexec/binexec/internal/prune"
	"github.com/binexec/binexec/internal/strategy"
)

// A closer decides how much work goes to pruning. Nothing is known of a subtree until all its
// paths have ended, which most strategies put off, so it spends some on finishing subtrees, depth first.
type closer struct {
	mode   PruneMode
	credit int64
	// focus is in the subtree that is being finished; latest is where to start on another.
	focus, latest *strategy.Entry
	sinceEnding   int    // steps of the focus
	prunedAt      uint64 // the search's work when a state was last pruned
}

// A grant is what a job may do about pruning.
type grant struct {
	prunes, follows, refines bool
	slicing                  uint64 // work
}

const (
	// Under auto, a search that is soon over is left alone. Then pruning gets one part of the work
	// to autoShare, and earns more with each state that it drops.
	firstPruning = 30_000_000
	autoShare    = 24
	prunedWorth  = 20_000
	// All states are followed for this much work after one has been pruned.
	followingWork = 1_000_000

	mostCredit, mostSlicing = 3_000_000, 1_000_000
	// A path that forks this often without an end may have none.
	longestDescent = 2000
)

func (c *closer) isActive(work uint64) bool {
	return c.mode == PruneOn || c.mode == PruneAuto && work > firstPruning
}

func (c *closer) grant(j job, work uint64) grant {
	switch {
	case !c.isActive(work):
		return grant{}
	case c.mode == PruneOn:
		return grant{prunes: true, follows: true, refines: c.credit > 0, slicing: mostSlicing}
	}
	// Slicing comes before closing, which would otherwise leave it nothing.
	return grant{
		prunes: true, follows: j.closes || c.prunedAt > 0 && work < c.prunedAt+followingWork,
		refines: c.credit > mostCredit/2, slicing: uint64(min(max(c.credit, 0), mostSlicing)),
	}
}

// next returns the entry to run for the sake of closing, or nil.
func (c *closer) next(work uint64) *strategy.Entry {
	if !c.isActive(work) || c.credit <= 0 || c.mode == PruneAuto && c.credit < mostSlicing/10 {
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
	if !done.grant.prunes || done.entry.Keeper != nil {
		return
	}
	switch {
	case done.closes:
		c.credit -= int64(r.Work)
	case c.mode == PruneOn:
		c.credit += int64(r.Work)
	default:
		c.credit += int64(r.Work) / autoShare
	}
	if r.pruning.verdict != prune.Explore {
		c.credit, c.prunedAt = c.credit+prunedWorth, work
	}
	if c.mode == PruneAuto {
		c.credit -= int64(r.pruning.work)
	} else {
		c.credit = max(c.credit-int64(r.pruning.work)/4, -mostCredit)
	}
	c.credit = min(c.credit, mostCredit)
	if r.Ended && done.entry == c.focus {
		c.focus, c.sinceEnding = done.entry.Relative(), 0
	}
}

// settlePruning files the states that pruning has put off or handed back.
func (s *scheduler) settlePruning(done job, r *report) {
	s.work += r.pruning.work
	s.closer.settle(done, r, s.work)
	if state := r.pruning.postponed; state != nil {
		state.RefuseShortcuts()
		s.twins = append(s.twins, state)
		s.living++
	}
	for _, state := range r.pruning.revived {
		s.offer(strategy.NewEntry(state))
		s.living++
	}
}
