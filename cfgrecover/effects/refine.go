package effects

import (
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A test is a branch's comparison of a statement's value with a constant.
type test struct {
	op       bv.Op
	subject  ir.Value
	bound    int64
	reversed bool // the constant is on the left
	negated  bool
}

func testOf(unit *ir.Block) (t test, ok bool) {
	if unit.Exit.Kind != ir.ExitBranch {
		return t, false
	}
	s := &unit.Stmts[unit.Exit.Cond]
	for s.Kind == ir.Compute && s.Op == bv.Not {
		s, t.negated = &unit.Stmts[s.Args[0]], !t.negated
	}
	if s.Kind != ir.Compute || !s.Op.IsComparison() {
		return t, false
	}
	t.op, t.subject = s.Op, s.Args[0]
	bound := &unit.Stmts[s.Args[1]]
	if bound.Kind != ir.Const {
		t.subject, bound, t.reversed = s.Args[1], &unit.Stmts[s.Args[0]], true
	}
	t.bound = bv.Signed(bound.Literal, bound.Width)
	return t, bound.Kind == ir.Const && t.bound != lowest && t.bound != highest
}

// narrow returns the part of a number for which the branch goes as taken says.
func (t test) narrow(v value, taken bool) value {
	holds := taken != t.negated
	strictly := int64(bv.Bool(holds))
	switch {
	case t.op == bv.Eq && holds:
		return number(t.bound, t.bound)
	case t.op == bv.Eq && v.hi == t.bound:
		v.hi--
	case t.op == bv.Eq && v.lo == t.bound:
		v.lo++
	case t.op == bv.Eq, t.op == bv.Ult && t.bound < 0:
	case holds != t.reversed:
		if v.hi = min(v.hi, t.bound-strictly); t.op == bv.Ult {
			v.lo = max(v.lo, 0)
		}
	case t.op == bv.Slt || v.lo >= 0:
		v.lo = max(v.lo, t.bound+strictly)
	}
	return v
}

// refine tells s what follows from the way that the branch at the end of the latest unit went.
// It is how the index of a loop or of a checked array gets its bounds.
func (in *interpreter) refine(s *state, unit *ir.Block, taken bool) {
	const belowAnyMapping = 1 << 12
	t, ok := testOf(unit)
	if !ok {
		return
	}
	v := in.values[t.subject]
	if v.isNumber() {
		v = t.narrow(v, taken)
	} else if v = t.narrow(anyNumber(64), taken); v.lo < 0 || v.hi >= belowAnyMapping {
		return
	}
	if v.lo > v.hi {
		return
	}
	in.assign(s, unit, t.subject, v)
	if part := &unit.Stmts[t.subject]; part.Kind == ir.Compute && part.Op == bv.Extract && part.Low == 0 && v.lo >= 0 {
		if whole := in.values[part.Args[0]]; whole.isNatural() && uint64(whole.hi) <= bv.Mask(part.Width) {
			in.assign(s, unit, part.Args[0], v)
		}
	}
}

// assign gives v to the registers and the slot that hold a statement's value at the end of unit.
func (in *interpreter) assign(s *state, unit *ir.Block, subject ir.Value, v value) {
	for r, source := range in.sources {
		if source < 0 {
			continue
		}
		held := &unit.Stmts[source]
		isExtension := held.Kind == ir.Compute && (held.Op == bv.ZExt && v.lo >= 0 || held.Op == bv.SExt)
		if source == int(subject) || isExtension && held.Args[0] == subject {
			s.regs[r] = v
		}
	}
	load := &unit.Stmts[subject]
	if load.Kind != ir.Load {
		return
	}
	for _, later := range unit.Stmts[subject:] {
		if later.Kind == ir.Store {
			return
		}
	}
	if offset, ok := in.values[load.Args[0]].frameOffset(); ok {
		if held := s.slotAt(Range{Start: offset, End: offset + int64(load.Width/8)}); held != nil {
			held.value = v
		}
	}
}
