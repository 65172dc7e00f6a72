// Package interval has half-open ranges of addresses or offsets, and sets of them.
package interval

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// A Bound is an address or an offset.
type Bound interface{ int64 | uint64 }

// A Range is the bytes from Start up to, but without, End.
type Range[T Bound] struct{ Start, End T }

// Of returns the range from start up to end.
func Of[T Bound](start, end T) Range[T] { return Range[T]{start, end} }

// IsEmpty reports whether r has no byte.
func (r Range[T]) IsEmpty() bool { return r.Start >= r.End }

// Holds reports whether a byte is in r.
func (r Range[T]) Holds(at T) bool { return r.Start <= at && at < r.End }

// Within returns the part of r that lies in limit.
func (r Range[T]) Within(limit Range[T]) Range[T] {
	return Range[T]{max(r.Start, limit.Start), min(r.End, limit.End)}
}

// Meets reports whether two ranges share a byte.
func (r Range[T]) Meets(other Range[T]) bool { return !r.Within(other).IsEmpty() }

// A Set is ranges that are in order, and neither empty nor touching.
type Set[T Bound] []Range[T]

// Union returns the set of the bytes in a list, which it sorts.
func Union[T Bound](list []Range[T]) (s Set[T]) {
	slices.SortFunc(list, func(x, y Range[T]) int { return cmp.Compare(x.Start, y.Start) })
	s.Add(list...)
	return s
}

// Add adds the bytes of some ranges.
func (s *Set[T]) Add(ranges ...Range[T]) {
	for _, r := range ranges {
		if r.IsEmpty() {
			continue
		}
		list := *s
		first := sort.Search(len(list), func(i int) bool { return list[i].End >= r.Start })
		last := first
		for ; last < len(list) && list[last].Start <= r.End; last++ {
			r = Range[T]{min(r.Start, list[last].Start), max(r.End, list[last].End)}
		}
		*s = slices.Replace(list, first, last, r)
	}
}

// after returns the first range that holds a byte or lies beyond it.
func (s Set[T]) after(at T) (Range[T], bool) {
	if i := sort.Search(len(s), func(i int) bool { return s[i].End > at }); i < len(s) {
		return s[i], true
	}
	return Range[T]{}, false
}

// Meets reports whether any of the size bytes at start is in s.
func (s Set[T]) Meets(start, size T) bool {
	r, ok := s.after(start)
	return ok && uint64(max(r.Start, start)-start) < uint64(size)
}

// Covers reports whether the byte at start is in s, and all of the size bytes there.
func (s Set[T]) Covers(start, size T) bool {
	r, _ := s.after(start)
	return r.Holds(start) && uint64(size) <= uint64(r.End-start)
}

// The offsets that stand for no bound.
const (
	Lowest  = math.MinInt64
	Highest = math.MaxInt64
)

// AddLower adds two lower bounds. A sum that overflows is no bound.
func AddLower(x, y int64) int64 { return addBounds(x, y, Lowest) }

// AddUpper adds two upper bounds. A sum that overflows is no bound.
func AddUpper(x, y int64) int64 { return addBounds(x, y, Highest) }

func addBounds(x, y, none int64) int64 {
	if sum := x + y; x != none && y != none && (sum > x) == (y > 0) {
		return sum
	}
	return none
}
