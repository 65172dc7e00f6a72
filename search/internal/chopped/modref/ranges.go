package modref

import (
	"cmp"
	"slices"
	"sort"
)

// A Range is the addresses of a run from Start up to, but without, End.
type Range struct{ Start, End uint64 }

func (r Range) holds(addr uint64) bool { return r.Start <= addr && addr < r.End }

// Ranges are in order, and do not touch.
type Ranges []Range

// Meets reports whether any of the size bytes at addr is in a range.
func (rs Ranges) Meets(addr, size uint64) bool {
	i := sort.Search(len(rs), func(i int) bool { return rs[i].End > addr })
	return i < len(rs) && (rs[i].Start <= addr || rs[i].Start-addr < size)
}

// merged sorts a list in place and joins what touches.
func merged(list []Range) (rs Ranges) {
	slices.SortFunc(list, func(x, y Range) int { return cmp.Compare(x.Start, y.Start) })
	for _, r := range list {
		switch last := len(rs) - 1; {
		case r.Start >= r.End:
		case last >= 0 && r.Start <= rs[last].End:
			rs[last].End = max(rs[last].End, r.End)
		default:
			rs = append(rs, r)
		}
	}
	return rs
}
