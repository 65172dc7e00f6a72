package explain

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/lift/ir"
)

// noteCheck notes a branch that tests a value of the slice. Its block has just been undone.
// An index that runs too far is often right, and its bound wrong, so the slice also takes in what the value is compared with.
func (s *slicer) noteCheck(step *machine.Step) {
	code := step.Unit.IR
	var checked *link
	var others []ir.Value
	const mostVisited = 16
	for queue, i := []ir.Value{code.Exit.Cond}, 0; i < min(len(queue), mostVisited); i++ {
		v := queue[i]
		l, stmt := s.linkOf(step, v), &code.Stmts[v]
		if l != nil && !slices.ContainsFunc(l.checks, func(other *link) bool { return other.pc == code.Last() }) {
			check := testOf(step, v, passed)
			l.checks = append(l.checks, &check)
		}
		switch {
		case l != nil && l.detours == 0:
			checked = l
		case stmt.Kind == ir.Get || stmt.Kind == ir.Load:
			others = append(others, v)
		default:
			queue = append(queue, stmt.Operands()...)
		}
	}
	if l := s.stepped; checked == nil && l != nil && step.Values[code.Exit.Target].Bits <= l.pc && l.pc < code.Last() {
		checked, s.stepped = l, nil // this loop moves a pointer, and counts with something else
	}
	if s.followsBounds && checked != nil {
		for _, v := range others {
			s.undoValue(step, v, s.before(checked, testOf(step, v, bounded)))
		}
	}
}

// testOf returns a link for a value at the branch that ends its block.
func testOf(step *machine.Step, v ir.Value, a action) link {
	l := linkAt(step, v)
	l.action, l.pc, l.detours = a, step.Unit.IR.Last(), throughBound
	return l
}

// linkOf returns the nearest link that wants a value of the block in hand, or the register or memory that it was taken from.
func (s *slicer) linkOf(step *machine.Step, v ir.Value) *link {
	switch stmt := &step.Unit.IR.Stmts[v]; stmt.Kind {
	case ir.Const:
		return nil
	case ir.Get:
		return s.registers[stmt.Reg]
	case ir.Load:
		if l := s.bytes[step.Values[stmt.Args[0]].Bits]; l != nil && isNearer(l, s.values[v]) {
			return l
		}
	}
	return s.values[v]
}
