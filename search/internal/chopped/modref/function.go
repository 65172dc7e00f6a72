package modref

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/effects"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

const numArgs = 6

// A node holds pointers. Those of a function are numbered from one.
type node int32

// A term is the pointers of a node, moved by any offset of a span. The zero term holds none.
type term struct {
	node  node
	moved span
}

func (t term) plus(s span) term { return term{t.node, t.moved.plus(s)} }

// A position names a statement, or with a stmt of atEnd the call that a unit makes. A unit of atEnd is the block's call.
type position struct {
	block      *cfg.Block
	unit, stmt int
}

const atEnd = -1

type flow struct {
	from term
	to   node
}

type transfer struct {
	position
	pointer, value term // a load's value is a node of its own
	size           int64
	writes         bool
}

type call struct {
	position
	target, sp term
	args       [numArgs]term
	results    [2]node
}

// A function says how pointers move through the blocks of one that lead to its return. It holds for any caller.
type function struct {
	*cfg.Function
	module  *module
	details []effects.Detail

	nodes     node
	seeds     map[anchor]node
	flows     []flow
	transfers []transfer
	calls     []call
	entry     map[ir.Reg]node
	results   [2]node // rax and rdx

	changes uop.RegSet
	doubt   string
}

// A builder makes a function. Registers get a node at the start of a block only if they are used.
type builder struct {
	*function
	starts  map[blockRegister]node
	ends    []map[ir.Reg]term // what each block puts, by position
	pending []blockRegister
}

type blockRegister struct {
	block *cfg.Block
	reg   ir.Reg
}

func newFunction(m *module, source *cfg.Function) *function {
	f := &function{
		Function: source, module: m, details: m.effects.Details(source),
		seeds: map[anchor]node{}, entry: map[ir.Reg]node{},
	}
	f.results = [2]node{f.newNode(), f.newNode()}
	b := builder{function: f, starts: map[blockRegister]node{}, ends: make([]map[ir.Reg]term, len(f.Blocks))}
	for _, block := range f.Blocks {
		if d := f.detail(block); d.Arrives {
			b.addBlock(block, d)
		}
	}
	for ; len(b.pending) > 0; b.pending = b.pending[1:] {
		start := b.pending[0]
		if start.block == f.Entry {
			b.flow(b.atEntry(start.reg), b.starts[start])
		}
		for _, pred := range start.block.Preds {
			if f.detail(pred).Arrives {
				b.flow(b.get(pred, start.reg), b.starts[start])
			}
		}
	}
	return f
}

func (f *function) detail(b *cfg.Block) *effects.Detail { return &f.details[b.Position] }

func (f *function) newNode() node {
	f.nodes++
	return f.nodes
}

func (b *builder) flow(from term, to node) {
	if from.node != 0 {
		b.flows = append(b.flows, flow{from, to})
	}
}

func (b *builder) either(x, y term) term {
	switch {
	case x.node == 0:
		return y
	case y.node == 0 || x == y:
		return x
	}
	both := b.newNode()
	b.flow(x, both)
	b.flow(y, both)
	return term{node: both}
}

func (b *builder) seed(a anchor) term {
	if b.seeds[a] == 0 {
		b.seeds[a] = b.newNode()
	}
	return term{node: b.seeds[a]}
}

func (b *builder) atEntry(r ir.Reg) term {
	if b.entry[r] == 0 {
		b.entry[r] = b.newNode()
	}
	return term{node: b.entry[r]}
}

// get returns what a register holds after as much of a block as has been added.
func (b *builder) get(block *cfg.Block, r ir.Reg) term {
	if t, ok := b.ends[block.Position][r]; ok {
		return t
	}
	if len(block.Preds) == 1 && block != b.Entry && block.Preds[0].Position < block.Position {
		return b.get(block.Preds[0], r)
	}
	start := blockRegister{block, r}
	if b.starts[start] == 0 {
		b.starts[start] = b.newNode()
		b.pending = append(b.pending, start)
	}
	return term{node: b.starts[start]}
}

// inFrame returns a pointer at an offset from the return address. From there up, the stack is the caller's.
func (b *builder) inFrame(k effects.Known) term {
	switch {
	case k.IsExact(effects.Frame) && k.Lo >= 0:
		return b.atEntry(ir.RSP).plus(at(k.Lo))
	case k.IsExact(effects.Frame):
		return b.seed(anchor{object{frame, b.module.Bias + b.Addr}, k.Lo})
	}
	return b.seed(anchor{object{frame, b.module.Bias + b.Addr}, 0}).plus(anywhere())
}

func (b *builder) addBlock(block *cfg.Block, d *effects.Detail) {
	if d.Lost || block.LandingPad != nil && b.detail(block.LandingPad).Arrives {
		b.doubt = "control cannot be followed at " + b.module.Describe(block.Last)
	}
	b.ends[block.Position] = map[ir.Reg]term{}
	var target term
	for i := range d.Units {
		target = b.addUnit(position{block, i, atEnd}, &d.Units[i])
	}
	returned := [2]ir.Reg{ir.RAX, ir.RDX}
	if block.Kind == cfg.Return {
		for i, r := range returned {
			b.flow(b.get(block, r), b.results[i])
		}
	}
	if block.Kind != cfg.Call && block.Kind != cfg.TailCall {
		return
	}
	c := b.addCall(position{block, atEnd, atEnd}, target)
	for r := range ir.Reg(ir.NumRegs) {
		if d.Clobbers.Has(r) {
			if b.changes.Add(r); block.Kind == cfg.Call {
				b.ends[block.Position][r] = term{}
			}
		}
	}
	for i, r := range returned {
		switch {
		case block.Kind == cfg.TailCall:
			b.flow(term{node: c.results[i]}, b.results[i])
		case d.Clobbers.Has(r):
			b.ends[block.Position][r] = term{node: c.results[i]}
		}
	}
}

func (b *builder) addCall(p position, target term) call {
	c := call{position: p, target: target, sp: b.inFrame(b.detail(p.block).Exit), results: [2]node{b.newNode(), b.newNode()}}
	for i := range c.args {
		c.args[i] = b.get(p.block, machine.ArgumentRegister(i))
	}
	b.calls = append(b.calls, c)
	return c
}
