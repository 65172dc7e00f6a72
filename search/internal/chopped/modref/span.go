package modref

import (
	"github.com/binexec/binexec/cfgrecover/effects"
	"github.com/binexec/binexec/cfgrecover/interval"
)

const (
	wordSize        = 8
	lowest, highest = interval.Lowest, interval.Highest
)

type (
	// A Range is of the addresses of a run.
	Range = interval.Range[uint64]
	// Ranges are a set of them.
	Ranges = interval.Set[uint64]
)

// A span is the offsets from lo to hi inclusive.
type span struct{ lo, hi int64 }

func anywhere() span { return span{lowest, highest} }

func at(offset int64) span { return span{offset, offset} }

func bytesOf(r effects.Range) span {
	if r.End == highest {
		return span{r.Start, highest}
	}
	return span{r.Start, r.End - 1}
}

func spanOf(r Range) span { return span{int64(r.Start), int64(r.End) - 1} }

// boundsOf returns what a value may add to a pointer.
func boundsOf(k effects.Known) span {
	if k.Base != effects.Number {
		return anywhere()
	}
	return span{k.Lo, k.Hi}
}

func (s span) plus(t span) span {
	return span{interval.AddLower(s.lo, t.lo), interval.AddUpper(s.hi, t.hi)}
}

func (s span) negated() span {
	negate := func(bound int64) int64 {
		if bound == lowest || bound == highest {
			return ^bound
		}
		return -bound
	}
	return span{negate(s.hi), negate(s.lo)}
}

func (s span) within(limit span) span { return span{max(s.lo, limit.lo), min(s.hi, limit.hi)} }

func (s span) isEmpty() bool { return s.lo > s.hi }

func (s span) meets(t span) bool { return !s.within(t).isEmpty() }

func (s span) isShorterThan(size uint64) bool { return uint64(s.hi-s.lo) < size }
