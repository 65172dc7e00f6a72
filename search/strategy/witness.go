package strategy

import (
	"math/rand/v2"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/solver"
)

// A breeder changes the part of a state's witness that its path leaves free. The
// witness's side of each later branch costs nothing, so it pays to choose it well.
type breeder struct {
	donors []donor
	random *rand.Rand
}

// A donor is a witness that found something new, at some distance from a target.
type donor struct {
	witness  expr.Witness
	distance uint32
}

// Each change copies the witness, which for a large input would cost more than it brings.
const largestWitness = 1 << 14

// One pick in so many sends out concrete runs.
const witnessOdds = 48

func (b *breeder) remember(w expr.Witness, distance uint32) {
	if last := len(b.donors) - 1; last >= 0 && b.donors[last].witness == w {
		b.donors[last].distance = min(b.donors[last].distance, distance)
	} else {
		b.donors = append(b.donors, donor{w, distance})
	}
}

func (b *breeder) considerWitnesses(e *Entry) {
	e.TriesWitnesses = e.Owner == nil && e.State.Witness().Len() <= largestWitness && b.random.IntN(witnessOdds) == 0
}

func (b *breeder) change(e *Entry) {
	s := e.State
	switch roll := b.random.IntN(4); {
	case roll == 0 || s.Witness().Len() > largestWitness:
		return
	case roll == 1 || len(b.donors) == 0:
		s.SetWitness(solver.Vary(s.Path(), s.Witness(), b.random))
	default:
		// Arguments come first, so a later start takes the donor's files and streams alone.
		const latestStart = 64
		s.SetWitness(solver.Splice(s.Path(), s.Witness(), b.choose().witness, b.random.IntN(2)*b.random.IntN(latestStart)))
	}
	e.generation++
}

// choose returns the nearest of a few donors.
func (b *breeder) choose() donor {
	best := b.donors[b.random.IntN(len(b.donors))]
	for range 1 << b.random.IntN(6) {
		if other := b.donors[b.random.IntN(len(b.donors))]; other.distance < best.distance {
			best = other
		}
	}
	return best
}
