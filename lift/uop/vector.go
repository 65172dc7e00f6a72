package uop

import (
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// The quarters of a vector are kept side by side, in slots and among the operations, so that generated code can do two at once.

// FirstVectorTemporary is the first slot for the quarters of vectors. The temporaries before it are left to other values.
const FirstVectorTemporary = ir.NumRegs + 2

// findQuarters marks the values that are likely to be quarters of vectors.
func (c *compiler) findQuarters() {
	lastLoad := -1
	for i := range c.stmts {
		switch s, h := &c.stmts[i], &c.homes[i]; {
		case s.Width != 64:
		case s.Kind == ir.Get:
			h.isQuarter = s.Reg.IsVector()
		case s.Kind == ir.Load:
			if lastLoad >= 0 && c.stmts[lastLoad].Inst == s.Inst {
				h.isQuarter, c.homes[lastLoad].isQuarter = true, true
			}
			lastLoad = i
		case s.Kind == ir.Compute:
			for _, v := range s.Operands() {
				h.isQuarter = h.isQuarter || c.homes[v].isQuarter && s.Op != bv.Select
			}
		case s.Kind == ir.Put:
			if v := c.holder(s.Args[0]); v != none {
				c.homes[v].isPut = true
			}
		default:
			h.isQuarter = s.Kind == ir.Packed || s.Kind == ir.Interleave
		}
	}
}

// emitQuarter emits a quarter in its place, and so beside its fellows, unless it can wait to go straight to a register.
func (c *compiler) emitQuarter(v ir.Value) {
	if h := &c.homes[v]; h.isQuarter && !h.isPut && !h.placed && h.uses > 0 {
		c.place(v, c.emit(&h.plan, vectorSlot))
	}
}
