// Package variadic finds the arguments of a function such as printf or scanf, where the ABI puts them.
package variadic

import (
	"encoding/binary"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// A Slot holds eight bytes of an argument: a register, unless it has an address.
type Slot struct {
	register ir.Reg
	addr     uint64
}

// Argument returns the slot of one of the first six integer arguments.
func Argument(i int) Slot { return Slot{register: machine.ArgumentRegister(i)} }

// Load fails if reading the slot would fault or be noticed.
func (s Slot) Load(m *machine.Machine) (memory.Value, bool) {
	if s.addr == 0 {
		return m.Reg(s.register), true
	}
	v, ok := m.Memory().Load(s.addr, 8)
	return v, ok && !m.Memory().IsWatched(s.addr, 8) && !m.Memory().IsForbidden(s.addr, 8)
}

// Store changes the argument.
func (s Slot) Store(m *machine.Machine, bits uint64) {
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

// A Cursor walks variadic arguments. It is the ABI's va_list.
type Cursor struct {
	general, vector uint64 // offsets into the saved registers
	stack           uint64
	saved           uint64 // zero while the registers themselves hold the arguments
}

// From returns the arguments of the function that is being entered, from the given one on.
func From(m *machine.Machine, first int) (Cursor, bool) {
	sp := m.Reg(ir.RSP)
	return Cursor{general: 8 * uint64(first), vector: generalEnd, stack: sp.Bits + 8}, sp.Sym == nil
}

// ListAt reads a va_list.
func ListAt(m *machine.Machine, addr memory.Value) (Cursor, bool) {
	offsets, hasOffsets := m.Memory().LoadPlain(addr.Bits, 8)
	stack, hasStack := m.Memory().LoadPlain(addr.Bits+8, 8)
	saved, hasSaved := m.Memory().LoadPlain(addr.Bits+16, 8)
	return Cursor{uint64(uint32(offsets)), offsets >> 32, stack, saved},
		addr.Sym == nil && hasOffsets && hasStack && hasSaved && stack != 0 && saved != 0
}

// AppendList appends a va_list that has used up its registers, so that all its arguments lie at an address.
func AppendList(data []byte, addr uint64) []byte {
	for _, field := range [...]uint64{vectorEnd<<32 | generalEnd, addr, addr} {
		data = binary.LittleEndian.AppendUint64(data, field)
	}
	return data
}

// Integer takes the next argument as an integer or a pointer.
func (c *Cursor) Integer() Slot {
	if c.general >= generalEnd {
		return c.stacked()
	}
	offset := c.general
	c.general += 8
	return c.passedIn(machine.ArgumentRegister(int(offset/8)), offset)
}

// Double takes the next argument as a double.
func (c *Cursor) Double() Slot {
	if c.vector >= vectorEnd {
		return c.stacked()
	}
	offset := c.vector
	c.vector += 16
	return c.passedIn(ir.Vector(int(offset-generalEnd)/16, 0), offset)
}

// LongDouble takes the next argument as a long double.
func (c *Cursor) LongDouble() (low, high Slot) {
	c.stack = (c.stack + 15) &^ 15
	return c.stacked(), c.stacked()
}

func (c *Cursor) passedIn(register ir.Reg, offset uint64) Slot {
	if c.saved != 0 {
		return Slot{addr: c.saved + offset}
	}
	return Slot{register: register}
}

func (c *Cursor) stacked() Slot {
	c.stack += 8
	return Slot{addr: c.stack - 8}
}
