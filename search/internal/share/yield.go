package share

// Yields divides the work between a main explorer, number zero, and others, by what each has lately found for its work.
// "Lately" is about the last quarter of the search, so that no constant depends on how long it runs.
type Yields struct {
	Turns
	finds, work  []float64
	total, worth float64
	promising    float64 // the greatest weight of an explorer that is
}

// An explorer weighs at most as much as the main one, since each builds on what the other finds.
// Even one that finds nothing must be tried now and then.
const lightest, heaviest = 1.0 / 16, 1

// NewYields returns those of the main explorer and of so many others, each of whose finds is worth so many of its own.
// One that is promising may weigh up to so many times as much.
func NewYields(others int, worth, promising float64) Yields {
	return Yields{Turns: make(Turns, 1+others), finds: make([]float64, 1+others), work: make([]float64, 1+others), worth: worth, promising: promising}
}

// Charge takes in some work of an explorer, and what that found. One that is promising weighs at least as much as the main one.
func (y *Yields) Charge(explorer int, work uint64, finds int, isPromising bool) {
	const memory = 0.25
	y.total += float64(work + 1)
	kept := y.total * memory / (y.total*memory + float64(work))
	for i := range y.work {
		y.finds[i], y.work[i] = kept*y.finds[i], kept*y.work[i]
	}
	y.finds[explorer] += float64(finds)
	y.work[explorer] += float64(work + 1)
	weight := min(max(y.weight(explorer), lightest), heaviest)
	if isPromising {
		weight = min(max(y.weight(explorer), heaviest), y.promising)
	}
	y.Turns.Charge(explorer, work+1, weight)
}

// weight counts one more find for the main explorer: it alone can end the search, so it gets the work when nobody finds anything.
func (y *Yields) weight(explorer int) float64 {
	if explorer == 0 {
		return 1
	}
	own, main := y.finds[explorer]/y.work[explorer], (y.finds[0]+1)/(y.work[0]+1)
	return y.worth * own / main
}
