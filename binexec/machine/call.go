package machine

import (
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// callReturn is where Call has a function return to. No mapping can hold it.
const callReturn = 0xdead_ca11_0000_0000

// Call runs a function on a copy of s, which is not running, and returns that copy as
// the function left it, with the result. It fails if the function forks, ends
// the path or takes more than budget instructions.
func (m *Machine) Call(s *State, function uint64, budget uint64, args ...uint64) (after *State, result uint64, ok bool) {
	const redZone = 128
	after = s.Clone()
	m.Enter(after, func() {
		sp := (m.slots[ir.RSP]-redZone)&^15 - 8
		ok = m.mem.Store(sp, 8, memory.Concrete(callReturn))
		m.SetReg(ir.RSP, memory.Concrete(sp))
		for i, arg := range args {
			m.SetReg(ArgumentRegister(i), memory.Concrete(arg))
		}
		m.Jump(function)
	})
	m.calling = true
	defer func() { m.calling = false }()
	ok = ok && m.Run(after, budget) == Paused && m.pc == callReturn && !m.symbolic.Has(ir.RAX)
	return after, m.slots[ir.RAX], ok
}

// ArgumentRegister returns the register of a function's integer argument i, from 0 to 5.
func ArgumentRegister(i int) ir.Reg { return ir.ArgumentRegisters()[i] }
