package concolic

import (
	"cmp"
	"hash/fnv"
	"math"
	"slices"

	"github.com/binexec/binexec/lift/bv"
)

// A flip is a choice that is to go the other way.
type flip struct {
	index    int
	distance uint32
	rarity   int  // lower is rarer
	isUnseen bool // no input has taken the edge
	isFirst  bool // it has not been tried in its context
}

// How often a choice is tried in a round.
const (
	attemptsPerEdge    = 24 // that no input takes
	attemptsAtFront    = 3  // for one that only inputs behind the front take
	attemptsPerContext = 1
	attemptsPerJump    = 3
)

// selectFlips returns what is worth trying on a trace, rarest first.
func (w *worker) selectFlips(t *trace, e *entry) (flips []flip) {
	w.attempts.take(t.choices)
	for i := range t.choices {
		c := &t.choices[i]
		f, ok := w.consider(c, e.retries)
		isOpen := e.lineage != nil && i >= e.from && c.isSampled && !c.isIncidental && !c.isInsideWord() && (e.lineage.claim(c.key) || e.retries)
		if !ok {
			if !isOpen {
				continue
			}
			// What comes late is most likely what makes this input differ from the others.
			f = flip{rarity: 2*attemptsPerEdge + len(t.choices) - i}
		}
		if f.index = i; w.steers {
			f.distance = w.search.Steering.Distance(cmp.Or(c.Other, c.site), c.calls)
		}
		flips = append(flips, f)
	}
	slices.SortStableFunc(flips, func(x, y flip) int {
		return cmp.Or(cmp.Compare(x.distance, y.distance), cmp.Compare(x.rarity, y.rarity))
	})
	return flips
}

func (w *worker) consider(c *choice, retries bool) (f flip, ok bool) {
	claim := func(k key, most int) (int, bool) {
		if retries {
			most = math.MaxUint16 // which of the attempts so far were really made is not known
		}
		return w.attempts.claim(k, w.round, most)
	}
	if c.Fixed != nil {
		most := attemptsPerContext
		if c.isJump() {
			most = attemptsPerJump
		}
		if c.isSampled {
			f.rarity, ok = claim(c.key^1, most)
		}
		f.rarity += attemptsPerEdge
		return f, ok
	}
	if c.isSampled && c.word == nil {
		_, f.isFirst = claim(c.key^1, attemptsPerContext)
	}
	// A loop over a table of names compares with another constant at each turn.
	if word := w.constantOf(c); word != nil {
		hash := fnv.New64a()
		hash.Write(word)
		_, isNew := claim(key(mix(cmp.Or(c.wordContext(), c.site), hash.Sum64())), attemptsPerContext)
		f.isFirst = f.isFirst || isNew
	}
	if c.Other != 0 && !w.isUncounted(c.site) && (c.isSampled || f.isFirst) && !w.hasSeenOther(c) {
		if f.rarity, f.isUnseen = claim(key(mix(c.site, c.Other))^c.errorSalt(), attemptsPerEdge); f.isUnseen {
			return f, true
		}
	}
	if c.Other != 0 && !w.isUncounted(c.site) && c.isSampled && w.coverage.isNewAtFront(edgeOf(c.In.IR.End, c.Other), w.progress) {
		if f.rarity, ok = claim(key(mix(mix(c.site, c.Other), uint64(w.progress))), attemptsAtFront); ok {
			return f, true
		}
	}
	f.rarity = attemptsPerEdge
	if !f.isFirst && c.isSampled && c.failsChecksum() {
		// Whatever lies behind it has not been seen with this content.
		return f, true
	}
	return f, f.isFirst
}

// hasSeenOther reports whether some input has taken the other edge of a branch, and as cleanly as this one would.
func (x *explorer) hasSeenOther(c *choice) bool {
	other := edgeOf(c.In.IR.End, c.Other)
	return x.coverage.hasClean(other) || c.isAfterError && x.coverage.has(other)
}

func (c *choice) errorSalt() key {
	if c.isAfterError {
		return 2
	}
	return 0
}

// isInsideWord holds for a byte that matches. To change it makes only a misspelling.
func (c *choice) isInsideWord() bool { return c.word != nil && c.Cond.Op() != bv.Not }

func (c *choice) isJump() bool { return c.Fixed != nil && c.In != nil && c.In.IsIndirect() }
