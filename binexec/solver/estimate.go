package solver

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
)

// How many operators an estimate may visit. The limits count visits, not time or
// cache misses, so an estimate is a function of the path and the expression.
const (
	fixedVisits  = 40
	decideVisits = 128
	boundsVisits = 512
)

// A finding is what Decide or Fixed said of a term on a path. A loop in the guest
// asks the same again and again.
type finding struct {
	path  *Path
	term  expr.Hash
	value uint64
	known bool
}

type findings [256]finding

// recall returns what find says of e on p, and remembers it.
func (s *Solver) recall(memo *findings, p *Path, e *expr.Expr, find func() (uint64, bool)) (uint64, bool) {
	slot := &memo[e.Hash().Lo%uint64(len(memo))]
	if s.stats.Work += stepWork; slot.path != p || slot.term != e.Hash() {
		value, known := find()
		*slot = finding{p, e.Hash(), value, known}
	}
	return slot.value, slot.known
}

// Decide reports cond's value if cheap reasoning shows that the path leaves it
// only one. It always does for a condition that was assumed, and its negation.
func (s *Solver) Decide(p *Path, cond *expr.Expr) (value, known bool) {
	bit, known := s.recall(&s.decided, p, cond, func() (uint64, bool) {
		value, known := s.decide(p, cond)
		return bv.Bool(value), known
	})
	return bit == 1, known
}

// decide remembers nothing, so it suits a draft, which changes.
func (s *Solver) decide(p *Path, cond *expr.Expr) (value, known bool) {
	s.stats.Work += cheapWork
	cond, holds := literal(cond)
	if bit, ok := cond.Const(); ok {
		return bit == 1, true
	}
	if _, sole := cond.SoleInput(); !sole {
		if set := s.estimateAfresh(p, cond, decideVisits); set.IsExact() {
			return (set.Start == 1) == holds, true
		}
	}
	if term, ok := asByteTerm(p, cond); ok {
		satisfying := term.allowed.and(s.truth(&term))
		if satisfying == term.allowed || satisfying.isEmpty() {
			return satisfying.isEmpty() != holds, true
		}
	}
	return false, false
}

// literal takes a Not off cond; holds is false if there was one.
func literal(cond *expr.Expr) (atom *expr.Expr, holds bool) {
	if cond.Op() == bv.Not {
		return cond.Args()[0], false
	}
	return cond, true
}

// Fixed returns e's value if cheap reasoning shows that the path leaves it only one.
func (s *Solver) Fixed(p *Path, e *expr.Expr) (uint64, bool) {
	if !p.touches(e.Footprint().Residues) {
		return e.Const()
	}
	return s.recall(&s.fixed, p, e, func() (uint64, bool) { return s.fix(p, e) })
}

func (s *Solver) fix(p *Path, e *expr.Expr) (uint64, bool) {
	s.stats.Work += cheapWork
	if e.Op() == bv.Input {
		id, _ := e.SoleInput()
		if allowed := p.allowed(id); allowed.Len() == 1 {
			return uint64(allowed.nth(0)), true
		}
		return 0, false
	}
	if set := s.estimateAfresh(p, e, fixedVisits); set.IsExact() {
		return set.Start, true
	}
	if s.visitsLeft == 0 {
		if term, ok := asByteTerm(p, e); ok && term.allowed.Len() == 1 {
			return s.table(&term)[term.allowed.nth(0)], true
		}
	}
	return 0, false
}

// Bounds returns unsigned limits within which e lies on the path.
func (s *Solver) Bounds(p *Path, e *expr.Expr) (lo, hi uint64) {
	s.stats.Work += cheapWork
	set := s.estimateAfresh(p, e, boundsVisits)
	if term, ok := asByteTerm(p, e); ok {
		lo, hi = ^uint64(0), 0
		table := s.table(&term)
		for value := range term.allowed.All() {
			if set.Has(table[value]) {
				lo, hi = min(lo, table[value]), max(hi, table[value])
			}
		}
		s.stats.Work += uint64(term.allowed.Len())
		if lo <= hi {
			return lo, hi
		}
	}
	return set.Bounds()
}

func (s *Solver) estimateAfresh(p *Path, e *expr.Expr, visits int) approx.Set {
	s.estimates.Reset()
	s.visitsLeft = visits
	return s.estimate(p, e)
}

// estimate returns a set that holds e's values on the path.
func (s *Solver) estimate(p *Path, e *expr.Expr) approx.Set {
	if !p.touches(e.Footprint().Residues) {
		return e.Values()
	}
	if id, ok := e.SoleInput(); ok {
		if allowed := p.allowed(id); allowed != allBytes() {
			return s.hull(&byteTerm{e: e, key: e.Shape(), input: id, allowed: allowed})
		}
		return e.Values()
	}
	set, ok := s.estimates.Get(e.Hash())
	if ok {
		return set
	}
	if set, ok = p.terms.get(e.Hash()); !ok {
		set = e.Values()
	}
	if !set.IsExact() && s.visitsLeft > 0 {
		s.visitsLeft--
		s.stats.Work += 2 * transferWork
		set = meetOrKeep(set, s.estimateFromOperands(p, e))
	}
	s.estimates.Put(e.Hash(), set)
	return set
}

func (s *Solver) estimateFromOperands(p *Path, e *expr.Expr) approx.Set {
	args := e.Args()
	switch e.Op() {
	case bv.Select:
		if cond := s.estimate(p, args[0]); cond.IsExact() {
			return s.estimate(p, args[2-cond.Start])
		}
	case bv.Sub, bv.Xor:
		// The builder spells a test of these for zero as an equality.
		if p.terms != nil && e.Width() > 1 {
			if equal, ok := p.terms.get(s.exprs.Eq(args[0], args[1]).Hash()); ok && equal.Start == 1 {
				return approx.Exact(0, e.Width())
			}
		}
	}
	operation := s.estimateOperands(p, e)
	return forward(e, &operation)
}

func (s *Solver) estimateOperands(p *Path, e *expr.Expr) approx.Operation {
	operation := operationOf(e)
	for i, arg := range e.Args() {
		operation.Args[i] = s.estimate(p, arg)
	}
	return operation
}

func operationOf(e *expr.Expr) approx.Operation {
	return approx.Operation{Op: e.Op(), Width: e.Width(), Low: e.Low(), Func: e.Func()}
}

// forward extends Operation.Forward to the operators that need e itself.
func forward(e *expr.Expr, operation *approx.Operation) approx.Set {
	switch e.Op() {
	case bv.Lookup:
		var hull approx.Hull
		eachEntry(e, operation.Args[0], func(_, value uint64) { hull.Add(value, e.Width()) })
		if hull != (approx.Hull{}) {
			return hull.Set(e.Width())
		}
	case bv.Call, bv.UDivWide, bv.URemWide:
		var args [4]uint64
		var spans uint64
		for i, arg := range operation.Args[:len(e.Args())] {
			args[i], spans = arg.Start, spans|arg.Span
		}
		if spans == 0 {
			return approx.Exact(e.Apply(&args), e.Width())
		}
	}
	return operation.Forward()
}

// backward does the same for Operation.Backward.
func backward(e *expr.Expr, operation *approx.Operation, i int, result approx.Set) approx.Set {
	if e.Op() != bv.Lookup {
		return operation.Backward(i, result)
	}
	var hull approx.Hull
	indices := operation.Args[0]
	if _, hi := indices.Bounds(); hi >= uint64(len(e.Table())) && result.Has(0) {
		return indices
	}
	eachEntry(e, indices, func(index, value uint64) {
		if result.Has(value) {
			hull.Add(index, indices.Width)
		}
	})
	if hull == (approx.Hull{}) {
		return indices
	}
	return hull.Set(indices.Width)
}

// eachEntry visits a Lookup's entries at indices; one visit stands for all beyond the table.
func eachEntry(lookup *expr.Expr, indices approx.Set, visit func(index, value uint64)) {
	table := lookup.Table()
	lo, hi := indices.Bounds()
	for index := lo; index <= hi && index < uint64(len(table)); index++ {
		if indices.Has(index) {
			visit(index, table[index])
		}
	}
	if hi >= uint64(len(table)) {
		visit(hi, 0)
	}
}
