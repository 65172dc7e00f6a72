package fuzzing

import (
	"math/rand/v2"
	"slices"
)

// A bandit draws edits by what they have lately found for their work, within bounds of their first weights.
type bandit struct {
	first, uses, finds []float64
	cumulative         []float64
	mutants            int
}

func newBandit(weights []float64) bandit {
	b := bandit{first: weights, uses: make([]float64, len(weights)), finds: make([]float64, len(weights))}
	b.reweigh()
	return b
}

func (b *bandit) draw(random *rand.Rand) int {
	i, _ := slices.BinarySearch(b.cumulative, (1-random.Float64())*b.cumulative[len(b.cumulative)-1])
	return i
}

func (b *bandit) credit(edits []int, work uint64, finds float64) {
	const period, overhead = 1024, 10_000
	for _, edit := range edits {
		b.uses[edit] += float64(work+overhead) / float64(len(edits))
		b.finds[edit] += finds / float64(len(edits))
	}
	if b.mutants++; b.mutants%period == 0 {
		b.reweigh()
	}
}

func (b *bandit) reweigh() {
	const prior, widest, kept = 3, 4, 0.99
	uses, finds := 1.0, 0.0
	for i := range b.uses {
		uses, finds = uses+b.uses[i], finds+b.finds[i]
	}
	b.cumulative = b.cumulative[:0]
	total := 0.0
	for i, weight := range b.first {
		total += weight * min(max((b.finds[i]+prior)/(b.uses[i]*finds/uses+prior), 1.0/widest), widest)
		b.cumulative, b.uses[i], b.finds[i] = append(b.cumulative, total), kept*b.uses[i], kept*b.finds[i]
	}
}
