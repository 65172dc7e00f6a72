package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/target"
)

// A Descent lets one concrete run outlast its limit while its stack grows, if a stack overflow is sought.
// A path that forks at each level would never get to the bottom.
type Descent struct {
	isSought bool
	depth    int
}

// WatchDescent returns one for a run that is about to start.
func (s *Search) WatchDescent() Descent {
	return Descent{isSought: slices.ContainsFunc(s.Goals, func(g *Goal) bool {
		return g.Kind == target.Stack && len(g.Stack.Recursion) > 0 && !g.IsMet()
	})}
}

// GoesOn reports whether the run has gone deeper since the last call.
func (d *Descent) GoesOn(run *machine.State) bool {
	if !d.isSought || run.CallStack() == nil {
		return false
	}
	before := d.depth
	d.depth = run.CallStack().Depth
	return d.depth > before
}

// IsDeep reports whether the run seemed to be on its way to an overflow at the last call of GoesOn.
func (d *Descent) IsDeep() bool {
	const deep = 256
	return d.depth >= deep
}

// OfferDeep shows Options.Accept an input that is deep in a recursion, which the model may be too slow to follow to its end.
func (r *Runner) OfferDeep(in world.Input) {
	if s := r.worker.search; s.Options.Accept != nil {
		s.settler.offer(s.Goals[0], &replay{input: in})
	}
}
