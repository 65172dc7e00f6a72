package cfg

import (
	"fmt"
	"sort"
	"sync"

	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/cfgrecover/elffile"
)

// A Graph is the code of one file. It must not be changed, and is safe for concurrent use.
type Graph struct {
	File      *elffile.File
	Functions []*Function // by address
	Blocks    []*Block    // by address; disjoint, but for overlapping instructions
	Main      *Function   // nil if there is none
	Abandoned bool        // the recovery was stopped, so the graph is empty

	instructionSizes []uint8 // of every block in turn
	references       referenceIndex
	slots            []Slot
}

// A Function is the code that is reached from one entry without a call.
type Function struct {
	Index        int // in Graph.Functions
	Addr         uint64
	Entry        *Block
	Blocks       []*Block // by address, cold parts and landing pads included, so Entry need not be first
	Returns      bool
	AddressTaken bool
	Import       string   // the library function that a PLT stub leads to
	Chooses      bool     // it is a stub that leads to whichever function a resolver in this file picks (IFUNC)
	Resolver     uint64   // the address of that resolver
	Callers      []*Block // the calls and tail calls whose Callee it is

	symbol string // empty if it has none
	isStub bool   // symbol is that of what it leads to
	name   string

	nameOnce, postDominatorsOnce, dependenceOnce sync.Once
	postDominators                               []*Block
	dependence                                   [][]*Block
}

// Name returns the demangled name: "sub_1a2b" when unknown, "puts@plt" for a stub.
func (f *Function) Name() string {
	f.nameOnce.Do(func() {
		switch f.name = debuginfo.Demangle(f.symbol); {
		case f.symbol == "":
			f.name = fmt.Sprintf("sub_%x", f.Addr)
		case f.isStub:
			f.name += "@plt"
		}
	})
	return f.name
}

// Rename gives the function a name that is known from elsewhere. The graph must not yet be shared.
func (f *Function) Rename(name string) {
	f.nameOnce.Do(func() {})
	f.name = name
}

// A Kind says how a block ends.
type Kind uint8

// The kinds of block.
const (
	FallThrough Kind = iota
	Jump
	Branch   // Succs is the target, then the next block
	Switch   // Succs is by address
	Call     // Succs is the next block if the call can return, then the landing pad if there is one
	TailCall // any way into another function but a call; if conditional, Succs is the other arm
	Return
	Halt
)

func (k Kind) String() string {
	return [...]string{"fall through", "jump", "branch", "switch", "call", "tail call", "return", "halt"}[k]
}

// A Block is a run of instructions that is entered at the top. Calls end blocks.
type Block struct {
	Index        int // in Graph.Blocks
	Position     int // in Function.Blocks
	Addr, Size   uint64
	Last         uint64 // the address of the last instruction
	Count        int    // of instructions
	Function     *Function
	Succs, Preds []*Block // within the function, without repeats

	LandingPad   *Block      // where an exception that passes through the call lands
	Callee       *Function   // of a call or tail call whose target is known, PLT stubs too
	Import       string      // the library function that is called or tail-called
	FunctionArgs []*Function // the functions whose addresses a call passes in registers
	Kind         Kind
	Unresolved   bool // an indirect call or jump that may have targets that are not listed
	Unchecked    bool // a switch whose index no comparison bounds, so the layout of its table gave its size

	firstInstruction int32 // in Graph.instructionSizes
}

// BlockAt returns the block that holds addr, or nil.
func (g *Graph) BlockAt(addr uint64) *Block {
	after := sort.Search(len(g.Blocks), func(i int) bool { return g.Blocks[i].Addr > addr })
	const overlapping = 2
	for i := after - 1; i >= max(0, after-overlapping); i-- {
		if b := g.Blocks[i]; addr-b.Addr < b.Size {
			return b
		}
	}
	return nil
}

// FunctionAt returns the function whose entry is addr, or nil.
func (g *Graph) FunctionAt(addr uint64) *Function {
	i := sort.Search(len(g.Functions), func(i int) bool { return g.Functions[i].Addr >= addr })
	if i == len(g.Functions) || g.Functions[i].Addr != addr {
		return nil
	}
	return g.Functions[i]
}

// Instructions returns the address of each instruction of b.
func (g *Graph) Instructions(b *Block) []uint64 {
	addrs, addr := make([]uint64, b.Count), b.Addr
	for i := range addrs {
		addrs[i] = addr
		addr += uint64(g.instructionSizes[int(b.firstInstruction)+i])
	}
	return addrs
}
