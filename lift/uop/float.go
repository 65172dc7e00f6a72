package uop

import (
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
)

// What the Inst of a TryExceptions may say of the operation.
const (
	Divides = 1 + iota // so b must not be zero
	IsExact            // so the inexact flag need not be set
)

// floatGuards returns the checks of the floating-point mode that a block relies on.
func floatGuards(b *ir.Block) (guards []Op) {
	if b.FloatModeMask&ir.SSEMode != 0 {
		guards = append(guards, Op{Code: Guard, A: uint8(ir.MXCSR), Imm: b.FloatMode.MXCSR(), Mask: uint64(ir.SSEMode)})
	}
	if b.FloatModeMask&ir.X87Mode != 0 {
		guards = append(guards, Op{Code: Guard, A: uint8(ir.X87Control), Imm: b.FloatMode.X87Control(), Mask: uint64(ir.X87Mode)})
	}
	return guards
}

// attempt returns an operation that gives the result of a call in the usual case, given the slots of its operands.
func (c *compiler) attempt(s *ir.Stmt, slots [4]uint8) (op Op, ok bool) {
	if s.Kind != ir.Call {
		return op, false
	}
	op = Op{A: slots[0], B: slots[1], C: slots[2], Flip: uint8(s.Func.Arity() + 1)}
	switch m := s.Func.Meaning(); {
	case m.Op <= fp.OpDiv && m.From == fp.Double:
		op.Code, op.Shift = TryDouble, uint8(m.Op)
	case m.Op <= fp.OpDiv && m.From == fp.Single:
		op.Code, op.Shift = TrySingle, uint8(m.Op)
	case m.Op == fp.OpExceptions && m.From != fp.Extended && s.Func.Operation().Meaning().To != fp.Extended && !c.trapsOnInexact:
		return tryExceptions(s.Func.Operation(), op), true
	default:
		return op, false
	}
	return op, true
}

func tryExceptions(f fp.Func, op Op) Op {
	m := f.Meaning()
	switch op.Code = TryExceptions; m.Op {
	case fp.OpDiv:
		op.Inst = Divides
	case fp.OpCompare, fp.OpMin, fp.OpMax:
		op.Inst = IsExact
	}
	for i, slot := range [...]*uint8{&op.A, &op.B, &op.C} {
		if i >= f.Arity() || f.OperandWidth(i) != m.From.Width {
			*slot = Zero
		}
	}
	if m.From.IsInteger() {
		op.Mask = ^uint64(0)
		return op
	}
	op.Shift = 64 - m.From.Width + uint8(bv.Bool(m.Op != fp.OpSqrt)) // which drops the sign
	least, limit := m.Moderate()
	op.Imm, op.Mask = least<<op.Shift, (limit-least)<<op.Shift-1
	return op
}
