package uop

import (
	"slices"
	"sync"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A home is what the compiler knows of a value that needs a slot.
type home struct {
	plan   plan
	uses   uint16 // still to be emitted
	slot   uint8
	placed bool

	isQuarter, isPut bool
}

// A compiler emits each value when it is first needed, and straight into the
// register that it is bound for, so that most instructions become one operation.
type compiler struct {
	selector
	homes     []home
	occupants [NumSlots]ir.Value
	ops       []Op
	overflow  bool

	trapsOnInexact bool // otherwise that exception of SSE only ever sets its flag
}

// compilers saves allocating a compiler's buffers for every block.
var compilers = sync.Pool{New: func() any { return new(compiler) }}

// Compile returns the operations of a block, or nil if it needs more slots than there are, or is for a symbolic mode.
func Compile(b *ir.Block) []Op {
	if b.FloatMode&ir.AnyFloatMode != 0 {
		return nil
	}
	c := compilers.Get().(*compiler)
	defer compilers.Put(c)
	*c = compiler{
		selector: selector{stmts: b.Stmts, users: countUsers(b)},
		homes:    append(c.homes[:0], make([]home, len(b.Stmts))...),
		ops:      c.ops[:0],

		trapsOnInexact: b.FloatMode.TrapsOnInexact(),
	}
	for i := range c.occupants {
		c.occupants[i] = none
	}
	c.findQuarters()
	c.planEffects()
	exit := c.exit(&b.Exit)
	c.require(&exit)

	if b.ReadsFlags {
		c.ops = append(c.ops, Op{Code: Guard, A: uint8(ir.FlagOp), Imm: b.FlagOp, Mask: ^uint64(0)})
	}
	c.ops = append(c.ops, floatGuards(b)...)
	for i := range b.Stmts {
		c.emitEffect(ir.Value(i))
	}
	c.emit(&exit, noSlot)
	if c.overflow {
		return nil
	}
	return slices.Clone(fuseFlags(c.ops))
}

func countUsers(b *ir.Block) []uint16 {
	users := make([]uint16, len(b.Stmts))
	for i := range b.Stmts {
		for _, v := range b.Stmts[i].Operands() {
			users[v]++
		}
	}
	switch b.Exit.Kind {
	case ir.ExitBranch:
		users[b.Exit.Cond]++
	case ir.ExitJump, ir.ExitCall, ir.ExitReturn:
		users[b.Exit.Target]++
	}
	return users
}

// planEffects plans the statements that must happen, and through them all that they use.
func (c *compiler) planEffects() {
	for i := range c.stmts {
		s, h := &c.stmts[i], &c.homes[i]
		switch s.Kind {
		case ir.Get:
			c.place(ir.Value(i), uint8(s.Reg))
			continue
		case ir.Put:
			source, literal := c.split(s.Args[0])
			h.plan = newPlan(Op{Code: AddImm, Imm: literal, Mask: ^uint64(0)}, source)
		case ir.Load:
			h.plan = c.access(s, Load8)
		case ir.Store:
			h.plan = c.access(s, Store8)
		case ir.Trap:
			h.plan = c.trap(s)
		case ir.Unspecified:
			h.plan = newPlan(Op{Code: Unspecified, Inst: s.Inst, Mask: bv.Mask(s.Width)}, s.Args[0])
		default:
			continue
		}
		c.require(&h.plan)
	}
}

func (c *compiler) trap(s *ir.Stmt) plan {
	// A test of some bits against zero, as for alignment, needs no operation of its own.
	if p := c.branch(s.Args[0]); p.Flip == 1 && p.operands[1] == none && (p.Code == BranchEq && p.Imm == 0 || p.Code == BranchUlt && p.Imm == 1) {
		return newPlan(Op{Code: Trap, Inst: s.Inst, Mask: p.Mask}, p.operands[0])
	}
	return newPlan(Op{Code: Trap, Inst: s.Inst, Mask: 1}, s.Args[0])
}

// require counts the uses that p makes, and plans the values that it is the first to use.
func (c *compiler) require(p *plan) {
	for i, v := range p.operands {
		v = c.holder(v)
		p.operands[i] = v
		if v == none {
			continue
		}
		h := &c.homes[v]
		h.uses++
		if kind := c.stmts[v].Kind; h.uses == 1 && kind != ir.Get && kind != ir.Load && kind != ir.Unspecified {
			h.plan = c.value(v)
			c.require(&h.plan)
		}
	}
}

// Destinations of an operation other than a register.
const (
	noSlot = -1 - iota
	anySlot
	vectorSlot
)

func (c *compiler) emitEffect(v ir.Value) {
	s, p := &c.stmts[v], &c.homes[v].plan
	switch s.Kind {
	case ir.Store, ir.Trap:
		c.emit(p, noSlot)
	case ir.Load, ir.Unspecified:
		c.place(v, c.emit(p, c.loadTarget(v)))
	case ir.Put:
		switch source := p.operands[0]; {
		case source != none && !c.homes[source].placed:
			c.place(source, c.emit(&c.homes[source].plan, int(s.Reg)))
			c.homes[source].uses--
		case source != none && c.homes[source].slot == uint8(s.Reg):
			c.homes[source].uses--
		default:
			c.occupants[c.emit(p, int(s.Reg))] = none
		}
	default:
		c.emitQuarter(v)
	}
}

// loadTarget returns the register that a loaded value goes to before the next restart point.
func (c *compiler) loadTarget(v ir.Value) int {
	if c.homes[v].isQuarter {
		return vectorSlot
	}
	for i := int(v) + 1; i < len(c.stmts) && !c.stmts[i].IsRestartPoint(); i++ {
		if s := &c.stmts[i]; s.Kind == ir.Put && c.homes[i].plan.operands[0] == v {
			return int(s.Reg)
		}
	}
	return anySlot
}

func (c *compiler) place(v ir.Value, slot uint8) {
	c.homes[v].slot, c.homes[v].placed = slot, true
	c.occupants[slot] = v
}

// emit appends p, after the values that it needs, and returns the slot of its result.
func (c *compiler) emit(p *plan, destination int) uint8 {
	for _, v := range p.operands {
		if v != none && !c.homes[v].placed {
			c.place(v, c.emit(&c.homes[v].plan, anySlot))
		}
	}
	if destination >= 0 {
		c.vacate(uint8(destination), p)
	}
	slots := [len(p.operands)]uint8{Zero, Zero, Zero, Zero}
	for i, v := range p.operands {
		if v != none {
			slots[i] = c.homes[v].slot
			c.homes[v].uses--
		}
	}
	op := p.Op
	op.A, op.B, op.C = slots[0], slots[1], slots[2]
	switch destination {
	case noSlot:
	case anySlot:
		op.D = c.freeTemporary(ir.NumRegs)
	case vectorSlot:
		op.D = c.freeTemporary(FirstVectorTemporary)
	default:
		op.D = uint8(destination)
	}
	if op.Code == Eval {
		c.emitArguments(&c.stmts[op.Imm], slots, op.D)
	}
	c.ops = append(c.ops, op)
	return op.D
}

func (c *compiler) emitArguments(s *ir.Stmt, slots [4]uint8, result uint8) {
	if op, ok := c.attempt(s, slots); ok {
		op.D = result
		c.ops = append(c.ops, op)
	}
	for i, v := range s.Operands() {
		c.ops = append(c.ops, Op{Code: Argument, A: slots[i], Shift: uint8(i), Mask: bv.Mask(c.stmts[v].Width)})
	}
}

// vacate moves the value in a register elsewhere, if something after p still needs it.
func (c *compiler) vacate(slot uint8, p *plan) {
	v := c.occupants[slot]
	if v == none {
		return
	}
	remaining := c.homes[v].uses
	for _, operand := range p.operands {
		if operand == v {
			remaining--
		}
	}
	if remaining > 0 {
		temporary := c.freeTemporary(ir.NumRegs)
		c.ops = append(c.ops, Op{Code: AddImm, D: temporary, A: slot, Mask: ^uint64(0)})
		c.place(v, temporary)
	}
}

func (c *compiler) freeTemporary(first int) uint8 {
	for slot := first; slot < Zero; slot++ {
		if v := c.occupants[slot]; v == none || c.homes[v].uses == 0 {
			return uint8(slot)
		}
	}
	c.overflow = true
	return ir.NumRegs
}

// fuseFlags merges plain moves to FlagOp, FlagA and FlagB, in that order, into one operation.
func fuseFlags(ops []Op) []Op {
	movesTo := func(op Op, r ir.Reg) bool { return op.Code == AddImm && op.D == uint8(r) && op.Mask == ^uint64(0) }
	fused := ops[:0]
	for i := 0; i < len(ops); i++ {
		op := ops[i]
		if i+2 < len(ops) && movesTo(op, ir.FlagOp) && op.A == Zero &&
			movesTo(ops[i+1], ir.FlagA) && ops[i+1].Imm == 0 && movesTo(ops[i+2], ir.FlagB) {
			op = Op{Code: SetFlags, Mask: op.Imm, A: ops[i+1].A, B: ops[i+2].A, Imm: ops[i+2].Imm}
			i += 2
		}
		fused = append(fused, op)
	}
	return fused
}
