package target

import (
	"github.com/binexec/binexec/internal/unwind"
	"github.com/binexec/binexec/internal/world"
)

// A Likelihood says whether a fault is a stack overflow.
type Likelihood uint8

// Possible is for a report that does not tell, and whose stack is shorter than that of a runaway recursion.
const (
	Excluded Likelihood = iota
	Possible
	Certain
)

// admits reports whether a run's fault is of the right sort.
func (l Likelihood) admits(frames []world.Frame) bool {
	if len(frames) == 0 || !frames[0].Overflows {
		return l != Certain
	}
	return l == Certain || l == Possible && len(frames) < unwind.MaxFrames
}
