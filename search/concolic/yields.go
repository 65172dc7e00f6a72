package concolic

// yields is what each class of entries has lately found, and the work that took.
type yields struct {
	finds, work [classes]float64
	total       float64 // of all work so far
	acceptance  float64 // the part of the latest inputs with new edges that were accepted
}

func (y *yields) credit(c class, finds int, isAccepted bool) {
	const memory = 32
	if y.finds[c] += float64(finds); c != newEdges {
		return
	}
	if y.acceptance -= y.acceptance / memory; isAccepted {
		y.acceptance += 1.0 / memory
	}
}

// charge lets the past fade, so that it is about the last quarter of the search that counts.
func (y *yields) charge(c class, work uint64) {
	const memory = 0.25
	y.total += float64(work + 1)
	kept := y.total * memory / (y.total*memory + float64(work))
	for i := range y.work {
		y.finds[i], y.work[i] = kept*y.finds[i], kept*y.work[i]
	}
	y.work[c] += float64(work + 1)
}

// weight raises or lowers a class's own by how its finds compare with those of the same work elsewhere.
// Checks and repairs have other aims than edges, so theirs changes little. Repairs get more while few inputs are accepted.
func (y *yields) weight(c class) float64 {
	const least, leastForRepairs, most, rarely = 1.0 / 8, 1.0 / 4, 4, 0.25
	var finds, work float64
	for i := range y.work {
		finds, work = finds+y.finds[i], work+y.work[i]
	}
	factor := min(max((y.finds[c]+1)/(finds*y.work[c]/work+1), least), most)
	switch c {
	case unchecked:
		factor = 1
	case rejected:
		if factor = min(max(factor, leastForRepairs), 1); y.acceptance < rarely {
			factor *= most
		}
	}
	return factor * weights()[c]
}
