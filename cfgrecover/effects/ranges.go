package effects

import (
	"math"
	"slices"
	"sort"
)

// The bounds that stand for no bound.
const (
	lowest  = math.MinInt64
	highest = math.MaxInt64
)

// A Range is the bytes from Start up to, but without, End. The ends of int64 stand for no bound.
type Range struct{ Start, End int64 }

func everywhere() Range { return Range{lowest, highest} }

func (r Range) meets(other Range) bool { return r.Start < other.End && other.Start < r.End }

func (r Range) within(limit Range) Range {
	return Range{max(r.Start, limit.Start), min(r.End, limit.End)}
}

// Ranges are in order, and do not touch.
type Ranges []Range

// Meets reports whether any of the size bytes at start is in a range.
func (rs Ranges) Meets(start, size int64) bool {
	i := sort.Search(len(rs), func(i int) bool { return rs[i].End > start })
	return i < len(rs) && rs[i].Start < addUpper(start, size)
}

func (rs *Ranges) add(r Range) {
	if r.Start >= r.End {
		return
	}
	list := *rs
	first := sort.Search(len(list), func(i int) bool { return list[i].End >= r.Start })
	last := first
	for ; last < len(list) && list[last].Start <= r.End; last++ {
		r = Range{min(r.Start, list[last].Start), max(r.End, list[last].End)}
	}
	*rs = slices.Replace(list, first, last, r)
}

func (rs *Ranges) addAll(other Ranges) {
	for _, r := range other {
		rs.add(r)
	}
}

// addLower adds two lower bounds.
func addLower(x, y int64) int64 {
	if sum := x + y; x != lowest && y != lowest && (sum > x) == (y > 0) {
		return sum
	}
	return lowest
}

// addUpper adds two upper bounds.
func addUpper(x, y int64) int64 {
	if sum := x + y; x != highest && y != highest && (sum > x) == (y > 0) {
		return sum
	}
	return highest
}
