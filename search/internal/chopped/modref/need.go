package modref

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/effects"
	"github.com/binexec/binexec/lift/ir"
)

// A registerAt is a register before a unit of a block. The unit after the last is the block's call.
type registerAt struct {
	point
	unit int
	reg  ir.Reg
}

func isFlag(r ir.Reg) bool { return r >= ir.FlagOp && r <= ir.FlagC }

// needToRun asks for what keeps a block from faulting, or from storing astray.
func (c *slicer) needToRun(p point) {
	for i, u := range p.detail(p.block).Units {
		if u.Call != nil {
			c.needOperands(site{p.instance, position{p.block, i, atEnd}})
		}
		for _, s := range u.IR.Stmts {
			if s.IsRestartPoint() || s.Kind == ir.Put && s.Reg == ir.RSP {
				c.needValue(p, i, s.Args[0])
			}
		}
	}
	if p.detail(p.block).Returns && p.instance != c.root {
		for r := range ir.R15 + 1 {
			if effects.IsPreserved(r) && p.changes.Has(r) {
				c.needBeforeCall(p, r)
			}
		}
	}
}

// needExit asks for what decides where a block goes, and for the arguments of the library function that it calls.
func (c *slicer) needExit(p point) {
	units := p.detail(p.block).Units
	last := len(units) - 1
	switch exit := units[last].IR.Exit; {
	case exit.Kind == ir.ExitBranch:
		c.needValue(p, last, exit.Cond)
	case exit.Kind != ir.ExitReturn && exit.HasTarget():
		c.needValue(p, last, exit.Target)
	}
	here := site{p.instance, position{p.block, atEnd, atEnd}}
	for _, row := range p.library[here.position] {
		c.needArguments(p, len(units), row)
		for _, callee := range p.callees[p.block] {
			if row.Sorts {
				c.needResult(callee, ir.RAX)
			}
		}
	}
	c.needReads(here)
	for _, callee := range p.callees[p.block] {
		for _, r := range c.neededArguments[callee] {
			c.needBeforeCall(p, r)
		}
	}
}

func (c *slicer) needArguments(p point, unit int, row *effects.Call) {
	const floatArguments = 8
	for i := range row.Arity {
		c.needRegister(p, unit, machine.ArgumentRegister(i))
	}
	if row.Variadic {
		c.needRegister(p, unit, ir.RAX)
		for i := range floatArguments {
			c.needRegister(p, unit, ir.Vector(i, 0))
		}
	}
}

// needOperands asks for the registers of a system call or a repeated string instruction.
func (c *slicer) needOperands(at site) {
	p, u := point{at.instance, at.block}, at.detail(at.block).Units[at.unit]
	for i, s := range u.IR.Stmts {
		if s.Kind == ir.Get || s.Kind == ir.Put {
			c.needValue(p, at.unit, ir.Value(i))
		}
	}
	if u.IR.Exit.Kind == ir.ExitSyscall {
		c.needRegister(p, at.unit, ir.RAX)
		c.needArguments(p, at.unit, u.Call)
		c.needReads(at)
	}
}

func (c *slicer) needValue(p point, unit int, v ir.Value) {
	c.need(site{p.instance, position{p.block, unit, int(v)}})
}

// need asks that a statement or a call be right. It does not make the block essential unless it stores.
func (c *slicer) need(at site) {
	once(c, c.neededValues, at, func() {
		p := point{at.instance, at.block}
		if at.unit == atEnd {
			c.keep(p)
			return
		}
		if c.needReads(at); at.stmt == atEnd {
			c.reach(p)
			return
		}
		u := at.detail(at.block).Units[at.unit]
		s := &u.IR.Stmts[at.stmt]
		switch s.Kind {
		case ir.Get:
			c.needRegister(p, at.unit, s.Reg)
		case ir.Store:
			c.reach(p)
		}
		for _, operand := range s.Operands() {
			c.needValue(p, at.unit, operand)
		}
	})
}

func (c *slicer) needReads(at site) {
	for _, read := range c.reads[at] {
		for _, p := range read.places {
			once(c, c.neededPlaces, p, func() {
				for _, store := range c.stores[p.object] {
					if store.touches(p) {
						c.need(store.site)
					}
				}
			})
		}
		for i := 0; read.anything && i < len(c.accesses); i++ {
			if store := c.accesses[i]; store.writes && len(store.places) > 0 {
				c.need(store.site)
			}
		}
	}
}

func (c *slicer) needBeforeCall(p point, r ir.Reg) {
	c.needRegister(p, len(p.detail(p.block).Units), r)
}

// needRegister asks for a register as it is before a unit. The stack pointer is always right.
func (c *slicer) needRegister(p point, unit int, r ir.Reg) {
	if r == ir.RSP {
		return
	}
	if isFlag(r) {
		r = ir.FlagOp
	}
	once(c, c.neededRegisters, registerAt{p, unit, r}, func() {
		if unit > 0 {
			c.needAfterUnit(p, unit-1, r)
			return
		}
		if p.block == p.Entry && !effects.IsPreserved(r) {
			c.needFromCallers(p.instance, r)
		}
		for _, pred := range p.block.Preds {
			if p.detail(pred).Arrives {
				c.needAfterBlock(point{p.instance, pred}, r)
			}
		}
	})
}

func (c *slicer) needAfterUnit(p point, unit int, r ir.Reg) {
	u := p.detail(p.block).Units[unit]
	isSet := slices.Contains(setByExit(u.IR), r)
	if isSet && u.IR.Exit.Kind == ir.ExitCPUID {
		for _, input := range [...]ir.Reg{ir.RAX, ir.RCX} {
			c.needRegister(p, unit, input)
		}
	}
	for i, s := range slices.Backward(u.IR.Stmts) {
		if s.Kind == ir.Put && (s.Reg == r || isFlag(r) && isFlag(s.Reg)) {
			c.needValue(p, unit, ir.Value(i))
			if isSet = true; s.Reg == r && !isFlag(r) {
				break
			}
		}
	}
	switch {
	case !isSet:
		c.needRegister(p, unit, r)
	case u.Call != nil:
		c.need(site{p.instance, position{p.block, unit, atEnd}})
	default:
		c.reach(p)
	}
}

func (c *slicer) needAfterBlock(p point, r ir.Reg) {
	switch d := p.detail(p.block); {
	case p.block.Kind != cfg.Call || !d.Clobbers.Has(r):
		c.needBeforeCall(p, r)
	case slices.Contains(ResultRegisters(), r):
		c.needFromCall(p, r)
	}
}

// needFromCall asks for what the call at the end of a block returns in a register.
func (c *slicer) needFromCall(p point, r ir.Reg) {
	if rows := p.library[position{p.block, atEnd, atEnd}]; len(rows) > 0 && r != ir.RDX && r != ir.Vector(1, 0) {
		c.keep(p)
	}
	for _, callee := range p.callees[p.block] {
		c.keep(p)
		c.needResult(callee, r)
	}
}

func (c *slicer) needResult(in *instance, r ir.Reg) {
	once(c, c.neededResults, registerAt{point: point{instance: in}, reg: r}, func() {
		for _, b := range in.Blocks {
			p := point{in, b}
			if d := in.detail(b); !d.Returns || !d.Arrives {
				continue
			}
			if b.Kind == cfg.TailCall && in.detail(b).Clobbers.Has(r) {
				c.needFromCall(p, r)
			} else {
				c.needBeforeCall(p, r)
			}
		}
	})
}

// needFromCallers asks for an argument at the calls that are kept, now or later.
func (c *slicer) needFromCallers(in *instance, r ir.Reg) {
	c.neededArguments[in] = append(c.neededArguments[in], r)
	for _, caller := range in.callers {
		if p := (point{caller.instance, caller.block}); c.kept[p] {
			c.needBeforeCall(p, r)
		}
	}
}
