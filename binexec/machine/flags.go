package machine

import (
	"slices"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift"
	"github.com/binexec/binexec/lift/ir"
)

// Flags returns RFLAGS. Only the lifter knows what the lazy slots mean, so it is asked what PUSHF would push.
func (m *Machine) Flags() memory.Value {
	const pushf = 0x9c
	code := lift.Lift([]byte{pushf}, 0, 0, lift.Options{FlagOp: m.slots[ir.FlagOp], KeepFlags: true})
	interrupted := m.values
	defer func() { m.values = interrupted }()
	m.values = make([]memory.Value, len(code.Stmts))
	for i := range code.Stmts {
		switch s := &code.Stmts[i]; s.Kind {
		case ir.Const:
			m.values[i] = memory.Concrete(s.Literal)
		case ir.Get:
			m.values[i] = m.Reg(s.Reg)
		case ir.Put, ir.Trap:
		case ir.Store:
			return m.operand(code, s.Args[1])
		default:
			m.values[i] = m.compute(code, s)
		}
	}
	return memory.Value{}
}

// SetFlags sets the arithmetic flags and the direction from a value of RFLAGS.
func (m *Machine) SetFlags(flags uint64) {
	const arithmetic, directionBit = 0x8d5, 10
	m.SetReg(ir.FlagOp, memory.Concrete(ir.FlagsExplicit))
	m.SetReg(ir.FlagA, memory.Concrete(flags&arithmetic))
	m.SetReg(ir.Direction, memory.Concrete(flags>>directionBit&1))
}

// ResetFloatingPoint gives the vector and x87 registers the values that a program starts with.
func (m *Machine) ResetFloatingPoint() {
	initial := InitialContext(0, 0)
	m.SetReg(ir.MXCSR, memory.Concrete(initial.core[ir.MXCSR]))
	for i, bits := range slices.Concat(initial.xmm[:], initial.rare[:]) {
		m.SetReg(ir.FirstWide+ir.Reg(i), memory.Concrete(bits))
	}
}
