package solver

import "github.com/binexec/binexec/binexec/expr"

// Prettify returns a witness of p in which bytes of w that were unprintable are
// printable, where that is easy to arrange.
func (s *Solver) Prettify(p *Path, w expr.Witness) expr.Witness {
	s.startQuery()
	defer s.endQuery()
	bytes := w.Bytes()
	done := map[uint32]bool{}
	for i, value := range bytes {
		id := uint32(i)
		if isPrintable(value) {
			continue
		}
		choices := p.allowed(id).and(printableBytes())
		if choices.isEmpty() {
			continue
		}
		if leader, state := p.leader(id); state.group == nil {
			bytes[id] = choices.pick(value)
		} else if !done[leader] {
			done[leader] = true
			s.conds = state.group.appendConditions(s.conds[:0])
			s.slice.load(p, s.conds, w)
			s.slice.prettify(bytes)
		}
	}
	s.stats.Work += uint64(len(bytes))
	return expr.NewWitness(bytes)
}

func (c *slice) prettify(bytes []byte) {
	copy(c.bytes, c.start)
	c.beautify(func(variable int) bool { return int(c.inputs[variable]) < len(bytes) })
	for variable, id := range c.inputs {
		if c.bytes[variable] != c.start[variable] {
			bytes[id] = c.bytes[variable]
		}
	}
}

// beautify makes eligible variables of a solution printable, one at a time.
func (c *slice) beautify(eligible func(variable int) bool) {
	const spread = 12 // try values from all over the domain, not just its letters
	exhausted := c.effort(200)
	for variable, value := range c.bytes {
		if isPrintable(value) || !eligible(variable) {
			continue
		}
		c.ranked = c.domains[variable].and(printableBytes()).appendRanked(c.ranked[:0])
		for i := 0; i < len(c.ranked) && !exhausted(); i += 1 + len(c.ranked)/spread {
			if c.bytes[variable] = c.ranked[i]; c.holds() {
				break
			}
			c.bytes[variable] = value
		}
	}
}
