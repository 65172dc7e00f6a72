package solver

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
)

// A slice is one group of conditions, ready to be solved apart from the rest of
// the path. The layers are its methods.
type slice struct {
	program
	solver  *Solver
	conds   []*expr.Expr
	roots   []int32   // the step of each condition
	domains []ByteSet // of each variable
	start   []byte    // the witness's value of each variable
	key     expr.Hash

	propagation
	open   []bool // whether each step depends on a variable that has a choice
	ranked []byte
}

// An answer is a verdict and, for Sat, the value of each variable.
type answer struct {
	verdict Verdict
	bytes   []byte
}

func (c *slice) load(p *Path, conds []*expr.Expr, w expr.Witness) {
	c.reset()
	c.conds, c.roots, c.key = conds, c.roots[:0], expr.Hash{}
	for _, cond := range c.conds {
		c.roots = append(c.roots, c.add(cond, c.solver.soleTable))
		c.key = c.key.Mix(cond.Hash().Lo, cond.Hash().Hi)
	}
	c.domains, c.start = c.domains[:0], c.start[:0]
	for _, id := range c.inputs {
		domain := p.allowed(id)
		c.domains, c.start = append(c.domains, domain), append(c.start, w.Byte(id))
		c.key = domain.mixInto(c.key)
	}
	c.sets = c.sets[:0]
	c.spend(len(c.steps) * compileWork)
}

func (c *slice) store(w expr.Witness) expr.Witness {
	for variable, id := range c.inputs {
		w = w.With(id, c.bytes[variable])
	}
	return w
}

func (c *slice) spend(work int) { c.solver.stats.Work += uint64(work) }

// effort returns a test for whether a heuristic has used up its share of work.
// The share grows with the slice, as the cost of bit-blasting it does.
func (c *slice) effort(perStep int) (exhausted func() bool) {
	const base = 30_000
	s := c.solver
	limit := s.stats.Work + uint64(base+perStep*len(c.steps))
	return func() bool { return s.stats.Work > limit || s.expired() }
}

func (c *slice) solve() Verdict {
	for _, try := range c.solver.layers {
		switch try(c) {
		case Sat:
			c.beautify(func(variable int) bool { return c.bytes[variable] != c.start[variable] })
			c.solver.answers.put(c.key, answer{Sat, slices.Clone(c.bytes)})
			return Sat
		case Unsat:
			c.solver.answers.put(c.key, answer{verdict: Unsat})
			return Unsat
		}
		if c.solver.expired() {
			break
		}
	}
	return Unknown
}

// violated returns the step of the first condition that the bytes violate, or -1.
// It computes only the steps up to that one.
func (c *slice) violated() int32 {
	done, culprit := int32(0), int32(-1)
	for _, root := range c.roots {
		if root >= done {
			c.run(done, root+1)
			done = root + 1
		}
		if c.values[root] == 0 {
			culprit = root
			break
		}
	}
	c.spend(int(done) * stepWork)
	return culprit
}

// evaluate computes all steps.
func (c *slice) evaluate() {
	c.run(0, int32(len(c.steps)))
	c.spend(len(c.steps) * stepWork)
}

func (c *slice) holds() bool { return c.violated() < 0 }

// approach sets each variable to the wanted value, where its domain allows.
func (c *slice) approach(wanted []byte) {
	for variable := range c.bytes {
		c.bytes[variable] = c.domains[variable].pick(wanted[variable])
	}
	c.spend(len(c.bytes))
}

// tryNearest changes only the bytes that have left their domains.
func (c *slice) tryNearest() Verdict {
	if c.approach(c.start); c.holds() {
		return Sat
	}
	return Unknown
}

func (c *slice) tryCached() Verdict {
	cached, ok := c.solver.answers.get(c.key)
	if !ok {
		return Unknown
	}
	copy(c.bytes, cached.bytes)
	return cached.verdict
}

func (c *slice) tryEarlier() Verdict {
	for _, w := range c.solver.earlier {
		if w.Len() == 0 {
			break
		}
		for variable, id := range c.inputs {
			c.bytes[variable] = c.domains[variable].pick(w.Byte(id))
		}
		if c.holds() {
			return Sat
		}
	}
	return Unknown
}

// tryExtremes sets all bytes high, then all low, which settles most checks of a
// number's range and overflow.
func (c *slice) tryExtremes() Verdict {
	for _, high := range [...]int{1, 0} {
		for variable, domain := range c.domains {
			best := domain.best()
			c.bytes[variable] = best.nth(high * (best.Len() - 1))
		}
		if c.spend(len(c.bytes) * cheapWork); c.holds() {
			return Sat
		}
	}
	return Unknown
}
