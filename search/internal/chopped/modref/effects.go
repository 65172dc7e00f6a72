package modref

import (
	"sync"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// Effects are what one call may have done when it returns. They must not be changed.
type Effects struct {
	// Writes holds the memory that exists at the call, and that the call may write or free. It
	// includes errno and the C library's data, and leaves out the call's own frames and new blocks.
	Writes    Ranges
	Registers uop.RegSet

	Kernel bool // it may make a system call
	// Doubt, unless empty, says why Writes is all writable memory.
	Doubt string

	solution *solution // nil when in doubt
	slices   sync.Map
}

// A Skipped is an earlier call whose stores the running state may lack. What it has yet to deliver is watched.
type Skipped struct {
	Effects *Effects
	Arena   Range      // where its blocks lie
	Result  *expr.Expr // what stands for its result, or nil
}

// A Location is what a recovery is for: some memory, the result, or the kernel's state.
type Location struct {
	Memory Range
	Result bool // all the ResultRegisters
	Kernel bool
}

// ResultRegisters returns those in which a function may return something. The x87 stack is empty at a call.
func ResultRegisters() []ir.Reg {
	return []ir.Reg{ir.RAX, ir.RDX, ir.Vector(0, 0), ir.Vector(0, 1), ir.Vector(1, 0), ir.X87Significand(0), ir.X87Exponent(0), ir.X87Tags, ir.X87Status}
}
