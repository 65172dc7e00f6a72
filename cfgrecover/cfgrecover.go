// Package cfgrecover recovers the functions and control flow of an x86-64 ELF
// file, which may be stripped and optimised. Addresses are as objdump prints them.
package cfgrecover

import (
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/effects"
	"github.com/binexec/binexec/cfgrecover/elffile"
)

// A Graph is the code of one file, without its libraries. It must not be changed, and is safe for concurrent use.
type Graph struct {
	Functions []*Function // by address
	Main      *Function   // nil if there is none

	recovered *cfg.Graph
	effects   *effects.Analysis
	blocks    []Block
}

// A Function is the code that is reached from one entry without a call.
type Function struct {
	Name    string // demangled; "sub_1a2b" when unknown, "puts@plt" for a stub
	Entry   *Block
	Blocks  []*Block // by address, cold parts and landing pads included
	Returns bool
}

// A Block is a run of instructions that is entered at the top. Calls end blocks.
type Block struct {
	Addr, Size uint64
	Function   *Function
	Succs      []*Block  // within the function
	Callee     *Function // what it calls or tail-calls, if that is known and in this file
	Import     string    // the symbol of the library function that it calls or tail-calls
	Unresolved bool      // it ends in an indirect call or jump that may have other targets
}

// Open recovers the graph of the executable or library at path.
func Open(path string) (*Graph, error) {
	file, err := elffile.Open(path)
	if err != nil {
		return nil, err
	}
	recovered := cfg.Recover(file)
	g := &Graph{recovered: recovered, effects: effects.New(recovered), blocks: make([]Block, len(recovered.Blocks))}
	for _, f := range recovered.Functions {
		g.Functions = append(g.Functions, &Function{Name: f.Name(), Entry: g.block(f.Entry), Blocks: g.list(f.Blocks), Returns: f.Returns})
	}
	for _, b := range recovered.Blocks {
		g.blocks[b.Index] = Block{
			Addr: b.Addr, Size: b.Size, Function: g.function(b.Function), Succs: g.list(b.Succs),
			Callee: g.function(b.Callee), Import: b.Import, Unresolved: b.Unresolved,
		}
	}
	g.Main = g.function(recovered.Main)
	return g, nil
}

// BlockAt returns the block that holds addr, or nil.
func (g *Graph) BlockAt(addr uint64) *Block { return g.block(g.recovered.BlockAt(addr)) }

// Code returns the executable segment that holds addr, and its address, as package lift takes them.
// The code is nil if there is none, and must not be changed.
func (g *Graph) Code(addr uint64) (code []byte, base uint64) {
	code, base, _ = g.recovered.File.Code(addr)
	return code, base
}

// MayModify reports whether a call of f that returns may write any of the size bytes at addr in the file's data.
// The answer errs towards yes, under the assumptions that docs/cfg.md lists.
func (g *Graph) MayModify(f *Function, addr, size uint64) bool {
	return g.effects.OfFunction(g.recovered.FunctionAt(f.Entry.Addr)).HasGlobal(addr, size)
}

func (g *Graph) block(b *cfg.Block) *Block {
	if b == nil {
		return nil
	}
	return &g.blocks[b.Index]
}

func (g *Graph) function(f *cfg.Function) *Function {
	if f == nil {
		return nil
	}
	return g.Functions[f.Index]
}

func (g *Graph) list(blocks []*cfg.Block) []*Block {
	list := make([]*Block, len(blocks))
	for i, b := range blocks {
		list[i] = g.block(b)
	}
	return list
}
