package solver

import (
	"math/bits"
	"slices"

	"github.com/binexec/binexec/lift/bv"
)

// A descent is a search that splits domains and propagates after each split. If
// it runs to its end it is a proof.
type descent struct {
	*slice
	wanted    []byte // the value to try first for each variable
	shuffle   bool   // choose variables at random
	exhausted func() bool
}

// searchNearby looks for a solution that keeps most of the witness.
func (c *slice) searchNearby() Verdict {
	if !c.prepare() {
		return Unsat
	}
	perStep := 3500
	if c.isNumerical() {
		perStep /= 8
	}
	d := descent{c, c.start, false, c.effort(perStep)}
	return d.descend()
}

// isNumerical reports whether the slice has so much floating point that intervals blur.
func (c *slice) isNumerical() bool { return c.callCount() > 12 }

// searchAtRandom restarts from other values, since one bad early choice can cost
// a descent all its time.
func (c *slice) searchAtRandom() Verdict {
	const restarts, minDifficulty = 6, 500
	if !c.prepare() {
		return Unsat
	}
	if c.difficulty() < minDifficulty || c.isNumerical() { // SAT is quicker, or the number search has done better
		return Unknown
	}
	wanted := make([]byte, len(c.bytes))
	for restart := range restarts {
		for variable, domain := range c.domains {
			if restart < restarts/2 {
				domain = domain.best()
			}
			wanted[variable] = domain.nth(c.solver.random.IntN(domain.Len()))
		}
		d := descent{c, wanted, restart%2 == 1, c.effort(1500)}
		if verdict := d.descend(); verdict != Unknown {
			return verdict
		}
	}
	return Unknown
}

func (d *descent) descend() Verdict {
	d.approach(d.wanted)
	root := d.violated()
	if root < 0 {
		return Sat
	}
	if d.exhausted() {
		return Unknown
	}
	variable, ok := d.blame(root, d.shuffle)
	if !ok {
		return Unsat
	}
	guess := singleton(d.bytes[variable])
	rest := d.domains[variable].minus(guess)
	first := rest.lowerHalf()
	if !first.Has(rest.best().nth(0)) {
		first = rest.minus(first)
	}
	before := d.mark()
	for _, part := range [...]ByteSet{guess, first, rest.minus(first)} {
		verdict := Unsat
		if d.setDomain(variable, part) && d.propagate() {
			verdict = d.descend()
		}
		if d.undo(before); verdict != Unsat {
			return verdict
		}
	}
	return Unsat
}

// blame returns a variable that root depends on and that still has a choice.
// Unless it chooses at random, it follows the operand that is least settled,
// which in a number leads to the most significant digit.
func (c *slice) blame(root int32, shuffle bool) (variable int32, ok bool) {
	c.open = zeroed(c.open, int(root)+1)
	for i := range c.open {
		st := &c.steps[i]
		c.open[i] = st.table != nil && c.domains[st.variable].Len() > 1
		for _, arg := range c.liveOperands(st) {
			c.open[i] = c.open[i] || c.open[arg]
		}
	}
	c.spend(len(c.open) * stepWork)
	if !c.open[root] {
		return 0, false
	}
	st := &c.steps[root]
	for st.table == nil {
		next, best := int32(-1), uint64(0)
		for _, arg := range c.liveOperands(st) {
			score := c.sets[arg].Span
			if shuffle {
				score = c.solver.random.Uint64()
			}
			if c.open[arg] && (next < 0 || score > best) {
				next, best = arg, score
			}
		}
		st = &c.steps[next]
	}
	return st.variable, true
}

// liveOperands returns the operands through which a step's value in the last run
// can change: for a Select, its condition before the chosen arm.
func (c *slice) liveOperands(st *step) []int32 {
	if st.arity != 3 || st.e.Op() != bv.Select {
		return st.operands()
	}
	if cond := st.args[0]; !c.open[cond] {
		return st.args[2-c.values[cond]:][:1]
	}
	return st.args[:1]
}

// searchLocally changes one byte at a time to whichever value comes closest to
// a solution. It suits checksums, through which sets do not propagate.
func (c *slice) searchLocally() Verdict {
	if !c.prepare() {
		return Unsat
	}
	if c.isNumerical() {
		return Unknown
	}
	const perStep = 4000
	c.approach(c.start)
	for exhausted := c.effort(perStep); !exhausted(); {
		root := c.violated()
		if root < 0 {
			return Sat
		}
		variable, ok := c.blameAny(root)
		if !ok {
			return Unsat
		}
		if c.sweep(variable) {
			return Sat
		}
	}
	return Unknown
}

// blameAny is like blame, but gives every variable under root the same chance.
func (c *slice) blameAny(root int32) (variable int32, ok bool) {
	candidates := slices.DeleteFunc(c.leavesUnder(root), func(v int32) bool { return c.domains[v].Len() == 1 })
	if len(candidates) == 0 {
		return 0, false
	}
	return candidates[c.solver.random.IntN(len(candidates))], true
}

// leavesUnder returns the variable of each leaf that a step depends on.
func (c *slice) leavesUnder(root int32) (variables []int32) {
	c.open = zeroed(c.open, int(root)+1)
	c.open[root] = true
	for i, reached := range slices.Backward(c.open) {
		if !reached {
			continue
		}
		st := &c.steps[i]
		if st.table != nil {
			variables = append(variables, st.variable)
		}
		for _, arg := range st.operands() {
			c.open[arg] = true
		}
	}
	return variables
}

// sweep moves a variable to its best other value, and reports whether that solves the slice.
func (c *slice) sweep(variable int32) bool {
	current := c.bytes[variable]
	best, least := current, -1
	c.ranked = c.domains[variable].minus(singleton(current)).appendRanked(c.ranked[:0])
	for _, value := range c.ranked {
		c.bytes[variable] = value
		distance := c.distance()
		if distance == 0 {
			return true
		}
		if least < 0 || distance < least {
			best, least = value, distance
		}
		if c.solver.expired() {
			break
		}
	}
	c.bytes[variable] = best
	return false
}

// distance measures how far the bytes are from a solution.
func (c *slice) distance() (total int) {
	const perViolation = 128
	c.evaluate()
	for _, root := range c.roots {
		if c.values[root] == 1 {
			continue
		}
		total += perViolation
		st := &c.steps[root]
		if st.arity == 1 {
			st = &c.steps[st.args[0]]
		}
		if st.arity == 2 && st.e.Op().IsComparison() {
			x, y := c.values[st.args[0]], c.values[st.args[1]]
			total += bits.Len64(max(x, y)-min(x, y)) + bits.OnesCount64(x^y)
		}
	}
	return total
}
