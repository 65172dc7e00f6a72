package solver

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
)

// A Restriction is all that a path says of some input bytes, and of those that it ties to them.
type Restriction struct {
	Inputs   []uint32 // in order
	excluded []ByteSet
	conds    []*expr.Expr
}

// Inputs lists e's input bytes in order. The list is valid until the solver is next used.
func (s *Solver) Inputs(e *expr.Expr) []uint32 { return s.inputsOf(e) }

// Restrict returns the part of p that bears on the given bytes.
func (s *Solver) Restrict(p *Path, inputs []uint32) Restriction {
	r := Restriction{Inputs: slices.Clone(inputs)}
	var groups []*group
	for _, id := range inputs {
		if _, state := p.leader(id); state.group != nil && !slices.Contains(groups, state.group) {
			groups = append(groups, state.group)
			r.conds = state.group.appendConditions(r.conds)
		}
	}
	for _, cond := range r.conds {
		r.Inputs = append(r.Inputs, s.inputsOf(cond)...)
	}
	slices.Sort(r.Inputs)
	r.Inputs = slices.Compact(r.Inputs)
	for _, id := range r.Inputs {
		r.excluded = append(r.excluded, p.state(id).excluded)
	}
	s.stats.Work += uint64(len(r.Inputs)) * cheapWork
	return r
}

// Implies reports whether cheap reasoning shows that every input of p meets r.
func (s *Solver) Implies(p *Path, r Restriction) bool {
	for i, id := range r.Inputs {
		if !r.excluded[i].minus(p.state(id).excluded).isEmpty() {
			return false
		}
	}
	return !slices.ContainsFunc(r.conds, func(cond *expr.Expr) bool {
		value, known := s.Decide(p, cond)
		return !known || !value
	})
}
