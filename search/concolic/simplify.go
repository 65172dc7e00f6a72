package concolic

import (
	"bytes"

	"github.com/binexec/binexec/binexec/solver"
)

// simplified returns the expansion of an input that fails alike, and whose bytes are as small as they can be.
// What chance has left in a field that is checked only later, such as a huge width, would be passed on to all that are made from it.
// It takes over the follower.
func (x *expansion) simplified(failure key) *expansion {
	const longest = 4 << 10
	if len(x.data) > longest {
		return x
	}
	x.deadline = x.stepDeadline()
	place := x.diagnose().places[0]
	candidates := [...][]byte{x.smallestOn(x.loosePathTo(place), place), x.smallestOn(x.pathTo(place), place)}
	if bytes.Equal(candidates[0], x.data) {
		return x
	}
	for _, data := range candidates {
		if next := x.newExpansion(data, false); next != nil && !next.isAccepted && next.decided > 0 && next.diagnose().failure == failure {
			return next
		}
	}
	return x.newExpansion(x.data, false)
}

// smallestOn leaves text as it is, and the bytes behind all that the choices before some place have looked at.
func (x *expansion) smallestOn(path *solver.Path, place int) []byte {
	w, last := x.witness, uint32(0)
	for i := range x.choices[:place] {
		last = max(last, x.choices[i].Cond.Footprint().Last)
	}
	start, end := x.domain.(*stream).textAt(x.data, int(last))
	if !looksLikeText(x.data[start:end]) {
		for id := uint32(start); id <= last && int(id) < end; id++ {
			for value := byte(0); value < min(2, w.Byte(id)); value++ {
				if smaller := w.With(id, value); x.follower.Solver().Admits(path, w, smaller) {
					w = smaller
				}
			}
		}
	}
	return x.finish(w)
}
