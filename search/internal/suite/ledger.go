package suite

import (
	"math/bits"
	"slices"
)

// A worth says how likely a run is to show a change. Zero is no run.
type worth uint8

const (
	fails worth = 1 << iota
	succeeds
	prints
	printsOwnText // varied, and no copy of its data

	showsEffect = 4 * printsOwnText
)

// A candidate is an input whose traits are known.
type candidate struct {
	origin
	instructions uint64
	traits       []trait
	gain         int // when it was last reckoned
}

// A ledger knows the traits of the cases, and the candidates that would add to them.
type ledger struct {
	had      map[trait]worth  // by the cases
	offered  map[trait]worth  // by those or any candidate
	entries  map[trait]int    // how many of each site's table the cases read
	switches map[trait]bool   // the sites whose letters count
	chances  map[trait]uint64 // how often each could have been sought
	waiting  []*candidate
}

func newLedger() ledger {
	return ledger{had: map[trait]worth{}, offered: map[trait]worth{}, entries: map[trait]int{}, chances: map[trait]uint64{}, switches: map[trait]bool{}}
}

// worthOf returns what a trait is worth in a run.
func (l *ledger) worthOf(t trait, run worth) worth {
	const smallTable = 32
	switch k := t.kind(); {
	case k == letter && !l.switches[t.site()], k == entry && l.entries[t.site()] >= smallTable:
		return 0
	case k == letter:
		return fails // it need only be tried
	case k == effect:
		return showsEffect
	}
	return run
}

// isLacking reports whether a run of some worth would be the best yet to have a trait.
func (l *ledger) isLacking(t trait, run worth) bool { return l.worthOf(t, run) > l.offered[t] }

// isDue takes the first few chances to seek a trait, and then ever fewer: many cannot be had.
func (l *ledger) isDue(t trait) bool {
	const eagerBits = 2
	l.chances[t]++
	return bits.Len64(l.chances[t])-bits.TrailingZeros64(l.chances[t]) <= eagerBits
}

// addCase takes in the traits of a case.
func (l *ledger) addCase(c *candidate) {
	for _, t := range c.traits {
		if t.kind() == entry && l.had[t] == 0 {
			l.entries[t.site()]++
		}
		w := max(c.worth, l.worthOf(t, c.worth))
		l.had[t], l.offered[t] = max(l.had[t], w), max(l.offered[t], w)
	}
}

// offer keeps a candidate if it would add to the cases.
func (l *ledger) offer(c *candidate) (isKept bool) {
	const most = 512
	if l.reckon(c); c.gain == 0 {
		return false
	}
	c.traits = slices.Clone(c.traits)
	for _, t := range c.traits {
		l.offered[t] = max(l.offered[t], l.worthOf(t, c.worth))
	}
	if l.waiting = append(l.waiting, c); len(l.waiting) == 2*most {
		l.thinOut(most)
	}
	return true
}

// thinOut keeps the best candidates, and those of the rest that are alone in having some trait.
func (l *ledger) thinOut(best int) {
	for _, c := range l.waiting {
		l.reckon(c)
	}
	slices.SortStableFunc(l.waiting, func(a, b *candidate) int { return b.gain - a.gain })
	kept, held := l.waiting[:0], map[trait]worth{}
	for _, c := range l.waiting {
		if len(kept) < best/2 || len(kept) < best && slices.ContainsFunc(c.traits, func(t trait) bool { return held[t] < c.worth }) {
			kept = append(kept, c)
			for _, t := range c.traits {
				held[t] = max(held[t], c.worth)
			}
		}
	}
	l.waiting = kept
}

// reckon sets a candidate's gain, and drops the traits that add nothing to it.
func (l *ledger) reckon(c *candidate) {
	c.gain = 0
	c.traits = slices.DeleteFunc(c.traits, func(t trait) bool {
		gain := int(l.worthOf(t, c.worth)) - int(l.had[t])
		c.gain += max(gain, 0)
		return gain <= 0
	})
}

// takeBest returns the candidate that adds most, or nil. Gains only fall, so few need to be reckoned again.
func (l *ledger) takeBest() *candidate {
	for len(l.waiting) > 0 {
		best := slices.MaxFunc(l.waiting, func(a, b *candidate) int { return a.gain - b.gain })
		gain := best.gain
		if l.reckon(best); best.gain == gain || best.gain == 0 {
			l.waiting = slices.DeleteFunc(l.waiting, func(c *candidate) bool { return c == best })
		}
		if best.gain == gain && gain > 0 {
			return best
		}
	}
	return nil
}
