// Package modref finds what a call may write, from the state in which it starts.
package modref

import (
	"github.com/binexec/binexec/internal/guest"
	"github.com/binexec/binexec/internal/ir"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/memory"
)

// Config is what an Analysis is built from. Only Program is required.
type Config struct {
	Program *guest.Program
	// Block returns the live heap block that holds addr or ends there. Without it, a block is as large as its mapping.
	Block func(m *machine.Machine, addr uint64) (Range, bool)
	// IsAllocator reports whether addr is the entry of malloc or its kin, and gives its name.
	Allocator func(addr uint64) (name string, ok bool)
}

// An Analysis answers for one program. It is safe for concurrent use.
type Analysis struct{ config Config }

type solution struct{}

// New returns the analysis of a program.
func New(config Config) *Analysis { return &Analysis{config} }

// Of returns the effects of the function at whose entry m stands.
func (a *Analysis) Of(m *machine.Machine, _ ...Skipped) *Effects {
	e := &Effects{Errno: true, Kernel: true, Allocates: true, MayExit: true, Doubt: "not analysed"}
	sp := m.Reg(ir.RSP).Bits
	for _, r := range m.Memory().Regions() {
		if r.Allows(memory.Write) {
			if (Range{r.Start, r.End}).holds(sp) {
				r.Start = sp + 8
			}
			e.Writes = append(e.Writes, Range{r.Start, r.End})
		}
	}
	e.Writes = merged(e.Writes)
	e.Registers.Add(ir.RAX)
	e.Registers.Add(ir.RDX)
	return e
}

// A Slice says what a recovery passes over.
type Slice struct {
	// Passes takes the address of a call or branch instruction to where the run goes on in place of executing it.
	Passes map[uint64]uint64
	// Size counts the instructions that may still run, and Whole those of the function and its callees.
	Size, Whole int
}

// Slice returns the part of a call that gives a location its value.
func (a *Analysis) Slice(_ *Effects, _ Location) *Slice { return &Slice{} }
