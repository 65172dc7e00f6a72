// Package irtest runs blocks in the plainest way, as a reference for tests.
package irtest

import (
	"github.com/binexec/binexec/lift/ir"
)

// A Region is a run of readable and writable memory.
type Region struct {
	Addr uint64
	Data []byte
}

// A Machine is registers and memory. Addresses outside its regions fault.
type Machine struct {
	Regs   [ir.NumRegs]uint64
	Memory []Region
}

// An Outcome says how a block ended.
type Outcome struct {
	Kind  ir.ExitKind // ExitFault also if a statement faulted
	Fault ir.Fault
	Next  uint64 // where execution goes on; for a fault or an unknown instruction, its address
}

// Run executes b on m.
func (m *Machine) Run(b *ir.Block) Outcome { return m.RunUntil(b, len(b.Stmts)) }

// RunUntil is like Run, but if it reaches the statement stop, which must be a
// restart point, it leaves with a jump to that statement's instruction.
func (m *Machine) RunUntil(b *ir.Block, stop int) Outcome {
	values := make([]uint64, len(b.Stmts))
	for i := range b.Stmts {
		s := &b.Stmts[i]
		if i == stop {
			return Outcome{Kind: ir.ExitJump, Next: b.Insts[s.Inst]}
		}
		var args [4]uint64
		for j, operand := range s.Operands() {
			args[j] = values[operand]
		}
		fault, ok := ir.FaultPage, true
		switch s.Kind {
		case ir.Const:
			values[i] = s.Literal
		case ir.Get:
			values[i] = m.Regs[s.Reg]
		case ir.Put:
			m.Regs[s.Reg] = args[0]
		case ir.Load:
			values[i], ok = m.Load(args[0], s.Width)
		case ir.Store:
			ok = m.Store(args[0], s.Width, args[1])
		case ir.Trap:
			if fault, ok = s.Fault, args[0] == 0; !ok && fault == ir.FaultSIMD {
				m.Regs[ir.SSERaised] |= args[1]
			}
		default:
			values[i] = b.Eval(s, &args)
		}
		if !ok {
			return Outcome{Kind: ir.ExitFault, Fault: fault, Next: b.Insts[s.Inst]}
		}
	}
	return exit(b, values)
}

func exit(b *ir.Block, values []uint64) Outcome {
	outcome := Outcome{Kind: b.Exit.Kind, Fault: b.Exit.Fault, Next: b.End}
	switch {
	case b.Exit.Kind == ir.ExitFault, b.Exit.Kind == ir.ExitUnknown:
		outcome.Next = b.Last()
	case b.Exit.Kind == ir.ExitBranch && values[b.Exit.Cond] == 0:
	case b.Exit.HasTarget():
		outcome.Next = values[b.Exit.Target]
	}
	return outcome
}

// Load reads width bits, and reports whether one region holds them.
func (m *Machine) Load(addr uint64, width uint8) (value uint64, ok bool) {
	data := m.find(addr, width)
	for i, b := range data {
		value |= uint64(b) << (8 * i)
	}
	return value, data != nil
}

// Store writes width bits, if one region holds them.
func (m *Machine) Store(addr uint64, width uint8, value uint64) (ok bool) {
	data := m.find(addr, width)
	for i := range data {
		data[i] = byte(value >> (8 * i))
	}
	return data != nil
}

func (m *Machine) find(addr uint64, width uint8) []byte {
	for _, region := range m.Memory {
		offset, size := addr-region.Addr, uint64(len(region.Data))
		if offset < size && size-offset >= uint64(width/8) {
			return region.Data[offset:][:width/8]
		}
	}
	return nil
}
