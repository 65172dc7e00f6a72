package fuzzing

import (
	"bytes"
	"math/rand/v2"
	"slices"
)

// queueTrimmed queues an input with less of its arguments. What lies beyond the bytes
// that found something is mostly filler, and keeps the program from going on.
func (c *Corpus) queueTrimmed(p *parent, random *rand.Rand) {
	const mostArguments, mostCuts = 4, 12
	arguments := c.shape.Draft(p.witness).Arguments
	queue := func(kept ...[]byte) {
		key := string(append(bytes.Join(kept, []byte{0}), byte(len(kept))))
		if !c.trimmed[key] {
			c.trimmed[key] = true
			d := c.shape.Draft(p.witness)
			d.Arguments = slices.Clone(kept)
			c.queue = append(c.queue, Mutant{Witness: d.Fit(random), Instructions: p.instructions})
		}
	}
	for i, argument := range arguments[:min(len(arguments), mostArguments)] {
		queue(slices.Delete(slices.Clone(arguments), i, i+1)...)
		for size := 1; size <= min(len(argument), mostCuts); size++ {
			queue(append(arguments[:i:i], argument[:size:size])...)
		}
		queue(argument)
	}
}
