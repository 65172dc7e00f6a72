package chopped

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/internal/chopped/modref"
)

// FirstPlaceholder implements machine.Deferrer.
func (ch *chopper) FirstPlaceholder() uint32 { return ch.firstPlaceholder }

// placeholder returns the word that stands for one of a call's result registers. It never enters a path condition.
func (ch *chopper) placeholder(b *expr.Builder, c *call, register int) *expr.Expr {
	first := ch.firstPlaceholder + wordSize*uint32(c.id*len(modref.ResultRegisters())+register)
	return inputs(b, first, first+wordSize-1)
}

func inputs(b *expr.Builder, first, last uint32) *expr.Expr {
	e := b.Input(first)
	for id := first + 1; id <= last; id++ {
		e = b.Concat(b.Input(id), e)
	}
	return e
}

// Resolve implements machine.Deferrer.
func (ch *chopper) Resolve(m *machine.Machine, e *expr.Expr, needed bool) *expr.Expr {
	const workPerPart = 10
	b, r, wanted := m.Exprs(), recordOf(m.State()), modref.Location{Result: true}
	if f := e.Footprint(); !needed && !ch.knowsAny(&r, max(f.First, ch.firstPlaceholder), f.Last) {
		return e
	}
	return b.Substitute(e, ch.firstPlaceholder, func(part *expr.Expr) *expr.Expr {
		m.Spend(workPerPart)
		f := part.Footprint()
		if f.First/wordSize != f.Last/wordSize || uint32(part.Width()) != 8*(f.Last-f.First+1) || !part.Same(inputs(b, f.First, f.Last)) {
			return nil
		}
		id, register := ch.standsFor(f.First)
		h := r.calls[id]
		if !needed && h.resultFor(wanted) == nil {
			return part
		}
		value := ch.resultOf(m, h.call, wanted).registers[register].Expr(b, 64)
		// The call may have passed on the result of an earlier one.
		if value = b.Extract(value, uint8(8*(f.First%wordSize)), part.Width()); value.MentionsFrom(ch.firstPlaceholder) {
			return ch.Resolve(m, value, needed)
		}
		return value
	})
}

func (ch *chopper) standsFor(input uint32) (id, register int) {
	word := int(input-ch.firstPlaceholder) / wordSize
	return word / len(modref.ResultRegisters()), word % len(modref.ResultRegisters())
}

// knowsAny reports whether some call with a placeholder from first to last has been recovered.
func (ch *chopper) knowsAny(r *record, first, last uint32) bool {
	low, _ := ch.standsFor(first)
	high, _ := ch.standsFor(last)
	for _, h := range r.calls[low : high+1] {
		if len(h.results) > 0 {
			return true
		}
	}
	return false
}
