package fuzzing

import (
	"math/rand/v2"

	"github.com/binexec/binexec/binexec/expr"
)

// acceptedInputs is a sample of the inputs on which the program succeeds. Most that find new code do
// so on the way to a complaint, but the deep parts of a program need several options that it accepts.
type acceptedInputs struct {
	sample []parent
	// lengths marks the instruction counts that have been seen, which stand for paths.
	lengths [1 << 12]uint64
}

// Accept takes note of an input on which the program ended with status 0.
func (c *Corpus) Accept(w expr.Witness, instructions uint64, random *rand.Rand) {
	const most = 512
	c.mutex.Lock()
	defer c.mutex.Unlock()
	a := &c.accepted
	word, bit := &a.lengths[instructions/64%uint64(len(a.lengths))], uint64(1)<<(instructions%64)
	if *word&bit != 0 {
		return
	}
	*word |= bit
	if p := (parent{witness: w, instructions: instructions}); len(a.sample) < most {
		a.sample = append(a.sample, p)
	} else {
		a.sample[random.IntN(most)] = p
	}
}

// chooseAny returns an input that found something, or one that was accepted.
func (c *Corpus) chooseAny(random *rand.Rand) *parent {
	sample := c.accepted.sample
	if len(sample) == 0 || random.IntN(3) > 0 {
		return c.choose(random)
	}
	// The quicker of two, lest they drift towards ever longer runs.
	a, b := &sample[random.IntN(len(sample))], &sample[random.IntN(len(sample))]
	if b.instructions < a.instructions {
		return b
	}
	return a
}
