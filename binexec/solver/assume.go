package solver

import (
	"math/bits"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
)

// Assume returns p with cond added. The caller knows that the two can hold together.
func (s *Solver) Assume(p *Path, cond *expr.Expr) *Path {
	s.stats.Work += assumeWork
	longer := p.draft()
	s.assume(&longer, cond, true)
	return &longer
}

// assume adds to a draft that cond has the given value. It returns false if it
// notices that this is impossible.
func (s *Solver) assume(p *Path, cond *expr.Expr, value bool) bool {
	cond, holds := literal(cond)
	value = value == holds
	if bit, ok := cond.Const(); ok {
		return bit == bv.Bool(value)
	}
	if _, sole := cond.SoleInput(); sole {
		term, _ := asByteTerm(p, cond)
		return s.assumeOfByte(p, &term, value)
	}
	wanted := approx.Exact(bv.Bool(value), 1)
	if known, ok := p.terms.get(cond.Hash()); ok && known.IsExact() {
		return known == wanted
	}
	possible := s.assumeParts(p, cond, value)
	p.record(cond, wanted)
	s.stats.Work += recordWork
	return possible
}

func (s *Solver) assumeOfByte(p *Path, cond *byteTerm, value bool) bool {
	set := s.truth(cond)
	if !value {
		set = set.complement()
	}
	return p.restrict(cond.input, set)
}

// assumeParts takes cond apart as far as the path allows, so that few bytes get tied.
func (s *Solver) assumeParts(p *Path, cond *expr.Expr, value bool) bool {
	args := cond.Args()
	switch op := cond.Op(); {
	case op == bv.And && value, op == bv.Or && !value:
		return s.assume(p, args[0], value) && s.assume(p, args[1], value)
	case op == bv.And, op == bv.Or:
		for i, arg := range args {
			if decided, known := s.decide(p, arg); known {
				return decided == value || s.assume(p, args[1-i], value)
			}
		}
	case op == bv.Select:
		if possible, ok := s.assumeChoice(p, args[0], args[1], args[2], value); ok {
			return possible
		}
	case op == bv.Eq && args[0].Op() == bv.Select && args[1].Op() == bv.Const:
		// One link of a string comparison.
		choice := args[0].Args()
		ifSet, ifClear := s.exprs.Eq(choice[1], args[1]), s.exprs.Eq(choice[2], args[1])
		if possible, ok := s.assumeChoice(p, choice[0], ifSet, ifClear, value); ok {
			return possible
		}
	}
	return s.assumeAtom(p, cond, value)
}

// assumeChoice handles a choice between two conditions of which one is ruled out.
func (s *Solver) assumeChoice(p *Path, cond, ifSet, ifClear *expr.Expr, value bool) (possible, ok bool) {
	if !value {
		ifSet, ifClear = s.exprs.Not(ifSet), s.exprs.Not(ifClear)
	}
	if ifSet.Depth() > ifClear.Depth() { // the shallow arm is the cheap and likely one
		cond, ifSet, ifClear = s.exprs.Not(cond), ifClear, ifSet
	}
	if s.isRefuted(p, s.exprs.And(cond, ifSet)) {
		return s.assume(p, cond, false) && s.assume(p, ifClear, true), true
	}
	if s.isRefuted(p, s.exprs.And(s.exprs.Not(cond), ifClear)) {
		return s.assume(p, cond, true) && s.assume(p, ifSet, true), true
	}
	return false, false
}

func (s *Solver) isRefuted(p *Path, cond *expr.Expr) bool {
	value, known := s.decide(p, cond)
	return known && !value
}

func (s *Solver) assumeAtom(p *Path, cond *expr.Expr, value bool) bool {
	wanted := approx.Exact(bv.Bool(value), 1)
	if set := s.estimateAfresh(p, cond, decideVisits); set.IsExact() {
		return set.Start == wanted.Start
	}
	s.narrowingsLeft = maxNarrowings
	if _, ok := s.narrowOperands(p, cond, wanted, maxLooseDepth); !ok {
		return false
	}
	if term, ok := asByteTerm(p, cond); ok {
		return s.assumeOfByte(p, &term, value)
	}
	// A fixed byte ties nothing together.
	ids := s.inputsOf(cond)
	first := ids[0]
	if ids = slices.DeleteFunc(ids, func(id uint32) bool { return p.allowed(id).Len() == 1 }); len(ids) == 0 {
		ids = append(ids, first)
	}
	if !value {
		cond = s.exprs.Not(cond)
	}
	p.tie(cond, ids)
	s.stats.Work += recordWork + uint64(len(ids))*cheapWork
	return true
}

// What a condition implies is followed down a few levels, and onward for as long
// as it gives terms single values.
const (
	maxLooseDepth = 3
	maxNarrowings = 96
)

// narrowOperands notes what it means for e's operands that e lies in wanted, and
// returns what that in turn means for e.
func (s *Solver) narrowOperands(p *Path, e *expr.Expr, wanted approx.Set, depth int) (approx.Set, bool) {
	operation := s.estimateOperands(p, e)
	args := e.Args()
	order := [...]int{0, 1, 2, 3}
	if len(args) == 2 && operation.Args[1].Span > operation.Args[0].Span {
		order[0], order[1] = 1, 0 // in n*10 + digit, settling n settles the digit
	}
	for _, i := range order[:len(args)] {
		var ok bool
		needed := backward(e, &operation, i, wanted)
		if operation.Args[i], ok = s.narrow(p, args[i], operation.Args[i], needed, depth); !ok {
			return wanted, false
		}
	}
	s.stats.Work += 4 * transferWork
	return wanted.Meet(forward(e, &operation))
}

// narrow notes that e, known to lie in one set, must lie in another.
func (s *Solver) narrow(p *Path, e *expr.Expr, known, needed approx.Set, depth int) (approx.Set, bool) {
	both, ok := known.Meet(needed)
	if unchanged, _ := known.Meet(known); !ok || both == unchanged {
		return both, ok
	}
	if id, sole := e.SoleInput(); sole {
		allowed := p.allowed(id)
		s.stats.Work += uint64(allowed.Len())
		if !p.restrict(id, filter(allowed, s.soleTable(e), both)) {
			return both, false
		}
		return both.Meet(s.estimate(p, e))
	}
	if depth--; both.IsExact() {
		depth = maxLooseDepth
	}
	if depth > 0 && s.narrowingsLeft > 0 {
		s.narrowingsLeft--
		both, ok = s.narrowOperands(p, e, both, depth)
	}
	if ok {
		p.record(e, both)
		s.stats.Work += recordWork
	}
	return both, ok
}

// inputsOf lists e's input bytes in order. The list is valid until the next call.
func (s *Solver) inputsOf(e *expr.Expr) []uint32 {
	s.visited.Reset()
	s.inputs = s.inputs[:0]
	s.gatherInputs(e)
	s.stats.Work += uint64(s.visited.Len()) * compileWork
	slices.Sort(s.inputs)
	return slices.Compact(s.inputs)
}

func (s *Solver) gatherInputs(e *expr.Expr) {
	footprint := e.Footprint()
	if members, exact := footprint.Exact(); exact {
		for ; members != 0; members &= members - 1 {
			s.inputs = append(s.inputs, footprint.First+uint32(bits.TrailingZeros64(members)))
		}
	} else if _, seen := s.visited.Get(e.Hash()); !seen {
		s.visited.Put(e.Hash(), struct{}{})
		for _, arg := range e.Args() {
			s.gatherInputs(arg)
		}
	}
}
