package printing

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// A slot holds eight bytes of an argument: a register, unless it has an address.
type slot struct {
	register ir.Reg
	addr     uint64
}

func argument(i int) slot { return slot{register: machine.ArgumentRegister(i)} }

func (s slot) load(m *machine.Machine) (memory.Value, bool) {
	if s.addr == 0 {
		return m.Reg(s.register), true
	}
	v, ok := m.Memory().Load(s.addr, 8)
	return v, ok && !m.Memory().IsWatched(s.addr, 8) && !m.Memory().IsForbidden(s.addr, 8)
}

func (s slot) store(m *machine.Machine, bits uint64) {
	if s.addr == 0 {
		m.SetReg(s.register, memory.Concrete(bits))
	} else {
		m.Memory().Store(s.addr, 8, memory.Concrete(bits))
	}
}

// The ABI saves six general registers for a va_list, and then eight vector registers.
const (
	generalEnd = 6 * 8
	vectorEnd  = generalEnd + 8*16
)

// A cursor walks variadic arguments. It is the ABI's va_list.
type cursor struct {
	general, vector uint64 // offsets into the saved registers
	stack           uint64
	saved           uint64 // zero while the registers themselves hold the arguments
}

// variadicFrom returns the arguments of the function that is being entered, from the given one on.
func variadicFrom(m *machine.Machine, first int) (cursor, bool) {
	sp := m.Reg(ir.RSP)
	return cursor{general: 8 * uint64(first), vector: generalEnd, stack: sp.Bits + 8}, sp.Sym == nil
}

// listAt reads a va_list.
func listAt(m *machine.Machine, addr memory.Value) (cursor, bool) {
	offsets, hasOffsets := m.Memory().LoadPlain(addr.Bits, 8)
	stack, hasStack := m.Memory().LoadPlain(addr.Bits+8, 8)
	saved, hasSaved := m.Memory().LoadPlain(addr.Bits+16, 8)
	return cursor{uint64(uint32(offsets)), offsets >> 32, stack, saved},
		addr.Sym == nil && hasOffsets && hasStack && hasSaved && stack != 0 && saved != 0
}

// next returns the slot of the next argument, or of the first half of a long double.
func (c *cursor) next(k kind) (s slot) {
	var offset uint64
	switch {
	case k == longDouble:
		c.stack = (c.stack+15)&^15 + 16
		return slot{addr: c.stack - 16}
	case k == double && c.vector < vectorEnd:
		offset, c.vector = c.vector, c.vector+16
		s.register = ir.Vector(int(offset-generalEnd)/16, 0)
	case k != double && c.general < generalEnd:
		offset, c.general = c.general, c.general+8
		s = argument(int(offset / 8))
	default:
		c.stack += 8
		return slot{addr: c.stack - 8}
	}
	if c.saved != 0 {
		s.addr = c.saved + offset
	}
	return s
}
