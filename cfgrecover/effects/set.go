package effects

import (
	"slices"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// Places are where code may write, or where it may read.
type Places struct {
	Frame   Ranges          // as offsets from the function's return address
	Globals Ranges          // in the module's data
	Args    [numArgs]Ranges // as offsets from what each argument register held at the function's entry

	Escaped bool // behind an unknown pointer: whatever has escaped, and all memory that is not the module's
	Heap    bool // in blocks from the allocator
	Library bool // libc's data: errno and the rest of the thread's, streams, the heap's books
	Kernel  bool

	// lent says that Escaped includes what was only passed down the stack.
	lent bool

	// What the flags add to Frame and Globals. Only the sets that callers get have these.
	wholeFrame bool
	exposed    Ranges
}

// HasFrame reports whether p may include any of size bytes in the frame of its function.
// The offset is from the return address.
func (p *Places) HasFrame(offset, size int64) bool {
	return p.wholeFrame && offset < 0 || p.Frame.Meets(offset, size)
}

// HasGlobal reports whether p may include any of the size bytes at addr in the module's data.
func (p *Places) HasGlobal(addr, size uint64) bool {
	return p.Globals.Meets(int64(addr), int64(size)) || p.exposed.Meets(int64(addr), int64(size))
}

// HasOther reports whether p may include memory that is neither the module's data nor in a frame of its
// functions, apart from what Library stands for.
func (p *Places) HasOther() bool { return p.Escaped || p.Heap || p.hasArgs() }

func (p *Places) hasArgs() bool {
	return slices.ContainsFunc(p.Args[:], func(rs Ranges) bool { return len(rs) > 0 })
}

// forgetArgs stands for arguments of which nothing is known.
func (p *Places) forgetArgs() {
	if p.hasArgs() {
		p.Args, p.Escaped, p.lent = [numArgs]Ranges{}, true, true
	}
}

// addShared adds the places that have the same name in every function.
func (p *Places) addShared(other *Places) {
	p.Globals.Add(other.Globals...)
	p.Escaped = p.Escaped || other.Escaped
	p.Heap = p.Heap || other.Heap
	p.Library = p.Library || other.Library
	p.Kernel = p.Kernel || other.Kernel
	p.lent = p.lent || other.lent
}

func (p *Places) add(other *Places) {
	p.addShared(other)
	p.Frame.Add(other.Frame...)
	for i := range p.Args {
		p.Args[i].Add(other.Args[i]...)
	}
}

// widen gives up the bounds of the offsets that differ from old's, which recursion could move for ever.
func (p *Places) widen(old *Places) {
	if !slices.Equal(p.Frame, old.Frame) {
		p.Frame = Ranges{everywhere()}
	}
	for i := range p.Args {
		if !slices.Equal(p.Args[i], old.Args[i]) {
			p.Args[i] = Ranges{everywhere()}
		}
	}
}

// A Set is what a piece of a function may do on the paths that get to its end, callees included. It must not be changed.
type Set struct {
	Places    // that it may write
	Reads     Places
	Registers uop.RegSet // that it may change

	Arrives bool // some path may get to the end
	MayHalt bool // some path may not: it exits, aborts or unwinds. Faults and endless loops do not count.

	callsBack bool // it may run any function whose address is taken
	function  *cfg.Function
}

func (s *Set) add(other *Set) {
	s.Places.add(&other.Places)
	s.Reads.add(&other.Reads)
	s.addRegisters(other.Registers)
	s.MayHalt = s.MayHalt || other.MayHalt
	s.callsBack = s.callsBack || other.callsBack
}

func (s *Set) addRegisters(regs uop.RegSet) {
	for i := range regs {
		s.Registers[i] |= regs[i]
	}
}

// ScratchRegisters returns the registers that a call may change.
func ScratchRegisters() (regs uop.RegSet) {
	for r := range ir.Reg(ir.NumRegs) {
		if !IsPreserved(r) {
			regs.Add(r)
		}
	}
	return regs
}

// restoreRegisters takes out the registers that a function puts back before it returns.
func (s *Set) restoreRegisters() {
	for i, scratch := range ScratchRegisters() {
		s.Registers[i] &= scratch
	}
}

// anything is the effect of code that cannot be followed.
func anything() *Set {
	all := func() Places {
		return Places{
			Frame: Ranges{everywhere()}, Globals: Ranges{everywhere()},
			Escaped: true, Heap: true, Library: true, Kernel: true, lent: true,
		}
	}
	s := &Set{Places: all(), Reads: all(), MayHalt: true}
	for r := range ir.Reg(ir.NumRegs) {
		s.Registers.Add(r)
	}
	return s
}
