// Package approx describes sets of bit-vector values by their known bits and an
// interval, and carries such sets forwards and backwards through operators.
//
// Intervals lie on the circle of values, so they may wrap past zero. One
// interval then serves signed and unsigned comparisons, and adding a constant
// loses nothing.
package approx

import (
	"math/bits"

	"github.com/binexec/binexec/lift/bv"
)

// A Set holds the values from Start to Start+Span, modulo 2^Width, in which the
// bits of Zeros are clear and the bits of Ones are set.
type Set struct {
	Zeros, Ones uint64
	Start, Span uint64
	Width       uint8
}

// Full returns the set of all values.
func Full(width uint8) Set { return Set{Span: bv.Mask(width), Width: width} }

// Exact returns the set that holds only value.
func Exact(value uint64, width uint8) Set {
	return Set{Zeros: ^value & bv.Mask(width), Ones: value, Start: value, Width: width}
}

// Range returns the values from first up to last, wrapping if last is smaller.
func Range(first, last uint64, width uint8) Set {
	mask := bv.Mask(width)
	return Set{Start: first & mask, Span: (last - first) & mask, Width: width}
}

func withBits(zeros, ones uint64, width uint8) Set { return Full(width).knowing(zeros, ones) }

func (s Set) knowing(zeros, ones uint64) Set {
	s.Zeros |= zeros & s.mask()
	s.Ones |= ones & s.mask()
	return s
}

func (s *Set) mask() uint64    { return bv.Mask(s.Width) }
func (s *Set) signBit() uint64 { return 1 << (s.Width - 1) }
func (s *Set) wraps() bool     { return s.Span > s.mask()-s.Start }

// knownLowBits counts the known bits below the first unknown one.
func (s *Set) knownLowBits() int { return bits.TrailingZeros64(^(s.Zeros | s.Ones)) }

// lowBits returns a value with its low count bits set; count may be 0 or above 64.
func lowBits(count int) uint64 { return 1<<uint(count) - 1 }

// IsExact reports whether s holds one value, which is then Start.
func (s *Set) IsExact() bool { return s.Span == 0 }

// Has reports whether value is in s.
func (s *Set) Has(value uint64) bool {
	return (value-s.Start)&s.mask() <= s.Span && value&s.Zeros == 0 && value&s.Ones == s.Ones
}

// Bounds returns unsigned limits of s.
func (s *Set) Bounds() (lo, hi uint64) {
	if s.wraps() {
		return s.Ones, ^s.Zeros & s.mask()
	}
	return s.Start, s.Start + s.Span
}

// flipSign maps signed order to unsigned order, and back.
func (s Set) flipSign() Set {
	sign := s.signBit()
	swap := (s.Zeros ^ s.Ones) & sign
	return Set{s.Zeros ^ swap, s.Ones ^ swap, s.Start ^ sign, s.Span, s.Width}
}

// signedBounds returns the bit patterns of signed limits of s.
func (s Set) signedBounds() (lo, hi uint64) {
	flipped := s.flipSign()
	lo, hi = flipped.Bounds()
	return lo ^ s.signBit(), hi ^ s.signBit()
}

// Overlap intersects the interval from 0 to limit with the one from start to
// start+span, modulo mask+1. If first is above last, the intersection is in two
// pieces: from 0 to last and from first to limit.
func Overlap(limit, start, span, mask uint64) (first, last uint64, ok bool) {
	end := (start + span) & mask
	switch {
	case span == mask:
		return 0, limit, true
	case end >= start:
		return start, min(end, limit), start <= limit
	case start > limit:
		return 0, min(end, limit), true
	}
	return start, end, true
}

// clip narrows s's interval by another.
func (s *Set) clip(start, span uint64) bool {
	mask := s.mask()
	first, last, ok := Overlap(s.Span, (start-s.Start)&mask, span, mask)
	if first <= last {
		s.Start, s.Span = (s.Start+first)&mask, last-first
	} else if span < s.Span {
		s.Start, s.Span = start, span
	}
	return ok
}

// tighten lets the bits and the interval inform each other. It reports false
// if it finds s empty.
func (s *Set) tighten() bool {
	mask := s.mask()
	if s.Zeros&s.Ones != 0 {
		return false
	}
	if s.Span == mask {
		s.Start = 0
	}
	if s.Zeros|s.Ones != 0 {
		if !s.clip(s.Ones, ^s.Zeros&mask-s.Ones) {
			return false
		}
		stride := lowBits(s.knownLowBits())
		skip := (s.Ones - s.Start) & stride
		if skip > s.Span {
			return false
		}
		s.Start, s.Span = (s.Start+skip)&mask, (s.Span-skip)&^stride
	}
	if !s.wraps() {
		prefix := mask &^ lowBits(bits.Len64(s.Start^(s.Start+s.Span)))
		s.Zeros |= ^s.Start & prefix
		s.Ones |= s.Start & prefix
	}
	if s.Zeros|s.Ones == mask && s.Span != 0 {
		ok := s.Has(s.Ones)
		s.Start, s.Span = s.Ones, 0
		return ok
	}
	return s.Zeros&s.Ones == 0
}

// Meet returns a set that holds all values common to s and t; ok is false if it
// finds that there are none.
func (s Set) Meet(t Set) (both Set, ok bool) {
	s.Zeros |= t.Zeros
	s.Ones |= t.Ones
	ok = s.clip(t.Start, t.Span) && s.tighten()
	return s, ok
}

// Join returns a set that holds all values of s and of t.
func (s Set) Join(t Set) Set {
	start, span := s.Start, s.spanToCover(t)
	if other := t.spanToCover(s); other < span {
		start, span = t.Start, other
	}
	return Set{s.Zeros & t.Zeros, s.Ones & t.Ones, start, span, s.Width}
}

func (s Set) spanToCover(t Set) uint64 {
	return max(s.Span, addSpans((t.Start-s.Start)&s.mask(), t.Span, s.mask()))
}

func addSpans(x, y, mask uint64) uint64 {
	if x > mask-y {
		return mask
	}
	return x + y
}

// A Hull gathers values into a Set. The zero Hull is empty.
type Hull struct {
	anyOnes, anyZeros uint64
	// Maxima of each value and of its complement, unsigned and then signed.
	highest, lowest, highestSigned, lowestSigned uint64
}

// Add puts a value of the given width in h.
func (h *Hull) Add(value uint64, width uint8) {
	flipped := value ^ 1<<((width-1)&63)
	h.anyOnes |= value
	h.anyZeros |= ^value
	h.highest, h.lowest = max(h.highest, value), max(h.lowest, ^value)
	h.highestSigned, h.lowestSigned = max(h.highestSigned, flipped), max(h.lowestSigned, ^flipped)
}

// Set returns a set that holds the values added, of which there must be some.
func (h *Hull) Set(width uint8) Set {
	s := Range(^h.lowest, h.highest, width)
	if signed := Range(^h.lowestSigned, h.highestSigned, width); signed.Span < s.Span {
		s = signed.flipSign()
	}
	return s.knowing(^h.anyOnes, ^h.anyZeros)
}
