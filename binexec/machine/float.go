package machine

import (
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
)

// floatMode returns the mode of the running thread, or ir.AnyFloatMode if that depends on the input.
func (m *Machine) floatMode() ir.FloatMode {
	mxcsr, sseKnown := m.knownBits(ir.MXCSR, uint64(ir.SSEMode))
	control, x87Known := m.knownBits(ir.X87Control, uint64(ir.X87Mode))
	if !sseKnown || !x87Known {
		return ir.AnyFloatMode
	}
	return ir.FloatModeOf(mxcsr, control)
}

func (m *Machine) knownBits(r ir.Reg, wanted uint64) (bits uint64, known bool) {
	if !m.symbolic.Has(r) {
		return m.slots[r], true
	}
	zeros, ones := m.RawReg(r).Sym.KnownBits()
	return ones, (zeros|ones)&wanted == wanted
}

// combine applies a bitwise operator to 64-bit values.
func (m *Machine) combine(op bv.Op, x, y memory.Value) memory.Value {
	if x.Sym == nil && y.Sym == nil {
		return memory.Concrete(bv.Binary(op, 64, x.Bits, y.Bits))
	}
	return memory.ValueOf(m.exprs.Binary(op, x.Expr(m.exprs, 64), y.Expr(m.exprs, 64)))
}

// setAsideRaised takes the place of a symbolic Put to a slot of raised exceptions. It adds them to the flags,
// which only a read of the status looks at, so that concrete arithmetic stays on the fast path.
func (m *Machine) setAsideRaised(slot ir.Reg, raised memory.Value) {
	const deepest = maxDepth / 4
	flags := m.combine(bv.Or, m.RawReg(slot.Flags()), raised)
	if flags.Sym != nil {
		if _, certain := flags.Sym.KnownBits(); flags.Sym.Depth() > deepest || certain&ir.FlagsLost != 0 {
			flags = memory.Concrete(certain | ir.FlagsLost)
		}
	}
	m.SetReg(slot.Flags(), flags)
}

func raisedSlot(status ir.Reg) ir.Reg {
	if status == ir.MXCSR {
		return ir.SSERaised
	}
	return ir.X87Raised
}

// architecturalBits returns those that the slot of MXCSR or of the x87's status has in common with the register.
func architecturalBits(status ir.Reg) uint64 {
	if status == ir.MXCSR {
		return 0xffc0
	}
	return 0x7f40
}

// SavedReg is like Reg, but gives MXCSR and the x87's status word with their exception flags.
func (m *Machine) SavedReg(r ir.Reg) memory.Value {
	if r != ir.MXCSR && r != ir.X87Status {
		return m.Reg(r)
	}
	flags := m.combine(bv.And, m.combine(bv.Or, m.Reg(raisedSlot(r).Flags()), m.Reg(raisedSlot(r))), memory.Concrete(fp.AllExceptions))
	return m.combine(bv.Or, m.combine(bv.And, m.Reg(r), memory.Concrete(architecturalBits(r))), flags)
}

// RestoreReg is the inverse of SavedReg.
func (m *Machine) RestoreReg(r ir.Reg, v memory.Value) {
	if r == ir.MXCSR || r == ir.X87Status {
		lost := m.combine(bv.And, m.RawReg(raisedSlot(r).Flags()), memory.Concrete(ir.FlagsLost))
		m.SetReg(raisedSlot(r).Flags(), m.combine(bv.Or, lost, m.combine(bv.And, v, memory.Concrete(fp.AllExceptions))))
		m.SetReg(raisedSlot(r), memory.Concrete(0))
		v = m.combine(bv.And, v, memory.Concrete(architecturalBits(r)))
	}
	m.SetReg(r, v)
}

// floatFault raises the fault of a Trap on unmasked floating-point exceptions.
func (m *Machine) floatFault(s *ir.Stmt) {
	const mxcsrMasksPosition = 7
	status, masks, raised := ir.X87Status, m.Reg(ir.X87Control), memory.Value{}
	if s.Fault == ir.FaultSIMD {
		status, masks = ir.MXCSR, m.combine(bv.LShr, m.Reg(ir.MXCSR), memory.Concrete(mxcsrMasksPosition))
		raised = memory.ValueOf(m.exprs.ZExt(m.values[s.Args[1]].Expr(m.exprs, 8), 64))
	}
	word := m.combine(bv.Or, m.SavedReg(status), m.combine(bv.And, raised, memory.Concrete(fp.AllExceptions)))
	unmasked := m.exprs.And(word.Expr(m.exprs, 64), m.exprs.Not(masks.Expr(m.exprs, 64)))
	f := Fault{Kind: s.Fault, Exception: fp.Inexact}
	for _, exception := range [...]uint64{fp.Invalid, fp.DivideByZero, fp.Overflow, fp.Denormal | fp.Underflow} {
		if !m.Branch(m.exprs.EqConst(m.exprs.And(unmasked, m.exprs.Const(exception, 64)), 0)) {
			f.Exception = exception
			break
		}
	}
	m.RestoreReg(status, word)
	m.fault(f)
}
