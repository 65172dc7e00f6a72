package solver

import (
	"math"

	"github.com/binexec/binexec/lift/bv"
)

// searchChain anneals a long chain of choices by single bytes, as merged paths leave. SAT does badly on those.
func (c *slice) searchChain() Verdict {
	const longChain, mostWork, temperature = 16, 100 * WorkPerMillisecond, 1.6
	choices := 0
	for i := range c.steps {
		if c.choosesByLeaf(&c.steps[i]) {
			choices++
		}
	}
	if choices < longChain {
		return Unknown
	}
	random, exhausted := c.solver.random, c.effort(int(min(c.solver.limits.perQuery/2, mostWork))/len(c.steps))
	c.approach(c.start)
	for cost := c.gapInBits(); cost > 0; {
		if exhausted() {
			return Unknown
		}
		variable := random.IntN(len(c.bytes))
		old, domain := c.bytes[variable], c.domains[variable]
		if c.bytes[variable] = domain.nth(random.IntN(domain.Len())); c.bytes[variable] == old {
			c.spend(cheapWork)
		} else if next := c.gapInBits(); next == 0 || next < cost+temperature*random.ExpFloat64() {
			cost = next
		} else {
			c.bytes[variable] = old
		}
	}
	return Sat
}

// gapInBits is zero for a solution, and else grows with the logarithm of how far the sides of the false comparisons are apart.
func (c *slice) gapInBits() (gap float64) {
	c.evaluate()
	for _, root := range c.roots {
		if c.values[root] == 1 {
			continue
		}
		gap++
		if st := &c.steps[root]; st.arity == 2 && st.e.Op() == bv.Eq {
			x, y := c.values[st.args[0]], c.values[st.args[1]]
			gap += math.Log2(float64(max(x, y) - min(x, y)))
		}
	}
	return gap
}
