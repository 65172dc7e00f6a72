package effects

import "github.com/binexec/binexec/cfgrecover/interval"

const lowest, highest = interval.Lowest, interval.Highest

type (
	// A Range is of offsets or addresses. The ends of int64 stand for no bound.
	Range = interval.Range[int64]
	// Ranges are a set of them.
	Ranges = interval.Set[int64]
)

func everywhere() Range { return Range{Start: lowest, End: highest} }
