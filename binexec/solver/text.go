package solver

import (
	"iter"

	"github.com/binexec/binexec/binexec/expr"
)

// Occurrences yields, for each offset at which some bytes may hold a text, the condition that they do.
func (s *Solver) Occurrences(p *Path, bytes []*expr.Expr, text []byte) iter.Seq[*expr.Expr] {
	return func(yield func(*expr.Expr) bool) {
		values := make([]ByteSet, len(bytes))
		for i, e := range bytes {
			values[i] = s.valuesOf(p, e)
		}
		for at := 0; at+len(text) <= len(bytes); at++ {
			fitting := 0
			for fitting < len(text) && values[at+fitting].Has(text[fitting]) {
				fitting++
			}
			if s.stats.Work += uint64(fitting); fitting < len(text) {
				continue
			}
			holds := s.exprs.Bool(true)
			for i, wanted := range text {
				holds = s.exprs.And(holds, s.exprs.EqConst(bytes[at+i], uint64(wanted)))
			}
			if s.stats.Work += 2 * compileWork * uint64(len(text)); !yield(holds) {
				return
			}
		}
	}
}

// valuesOf returns a set that holds the values of a term of eight bits.
func (s *Solver) valuesOf(p *Path, e *expr.Expr) (values ByteSet) {
	if value, isConst := e.Const(); isConst {
		return singleton(byte(value))
	}
	input, isSole := e.SoleInput()
	if !isSole {
		return allBytes()
	}
	table := s.soleTable(e)
	if s.stats.Work += cheapWork; table == s.identity {
		return p.allowed(input)
	}
	for value := range p.allowed(input).All() {
		values.add(byte(table[value]))
	}
	s.stats.Work += tableWork
	return values
}
