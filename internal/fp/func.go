// Package fp holds the floating-point functions that the IR calls: pure
// functions from bit patterns to a bit pattern, exact to the processor.
package fp

// A Func names a function of up to four operands, each at most 64 bits wide.
type Func uint16

// Eval applies f. Operands that f does not take are ignored.
func (f Func) Eval(args [4]uint64) uint64 { return funcs[f].eval(args) }

// Arity returns the number of f's operands.
func (f Func) Arity() int { return funcs[f].arity }

// Width returns the number of bits in f's result.
func (f Func) Width() uint8 { return funcs[f].width }

func (f Func) String() string { return funcs[f].name }

type definition struct {
	name  string
	arity int
	width uint8
	eval  func(args [4]uint64) uint64
}

var funcs = [...]definition{{}}
