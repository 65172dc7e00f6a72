package machine

import (
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// unspecified returns the value of a statement of that kind. It may fork.
func (m *Machine) unspecified(s *ir.Stmt, mask memory.Value) memory.Value {
	if mask == (memory.Value{}) {
		return mask
	}
	chosen := m.Ambient(Source(s.Variation.String()), 0, 0, bv.Mask(s.Width))
	if chosen.Sym == nil {
		return chosen
	}
	return memory.ValueOf(m.exprs.And(m.exprs.Extract(chosen.Sym, 0, s.Width), mask.Expr(m.exprs, s.Width)))
}

// trap raises the fault of a Trap whose condition holds.
func (m *Machine) trap(s *ir.Stmt) {
	switch s.Fault {
	case ir.FaultUnmodelled:
		m.Abandon("unsupported use of the processor's flags or modes")
	case ir.FaultSIMD, ir.FaultX87:
		m.floatFault(s)
	default:
		m.fault(Fault{Kind: s.Fault})
	}
}

// noteInexactFault records a gap if a processor would have faulted otherwise at the statement with that index.
// The lifter splits a wide access into words, and sends one that is masked off to the word below the stack pointer.
func (m *Machine) noteInexactFault(code *ir.Block, index int, sp uint64) {
	s := &code.Stmts[index]
	if s.Kind == ir.Trap || m.paused {
		return
	}
	address := &code.Stmts[s.Args[0]]
	isMasked := address.Kind == ir.Compute && address.Op == bv.Select
	if isMasked && m.values[s.Args[0]] == memory.Concrete(sp-8) {
		m.Gap("a masked access with no room on the stack")
	}
	for i := index - 1; i >= 0 && code.Stmts[i].Inst == s.Inst && !m.Finished(); i-- {
		if earlier := code.Stmts[i].Kind; earlier == ir.Store || earlier == ir.Load && isMasked && s.Kind == ir.Load {
			m.Gap("a handled fault in the middle of a vector access")
			return
		}
	}
}
