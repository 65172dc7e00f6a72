package machine

import (
	"cmp"

	"github.com/binexec/binexec/binexec/memory"
)

// A ConditionObserver is told how cmov, setcc and their like choose. It must not fork.
type ConditionObserver interface {
	// Condition reports the bit by which the instruction at addr chose, once its block has run.
	// It returns whether this machine should report that instruction again.
	Condition(m *Machine, in *Unit, addr uint64, bit memory.Value) (again bool)
}

// Only the slow path reports conditions, and many never change. So a block is held back from the
// fast path this many times at most. After that it reports only when its values are symbolic.
func (m *Machine) looksPerBlock() int { return cmp.Or(m.config.Looks, 1024) }

// watchConditions readies a new block.
func (m *Machine) watchConditions(b *block) {
	if b.reports = m.config.Conditions != nil && len(b.unit.IR.Conditions) > 0 || m.config.OnBlock != nil; b.reports {
		b.setLooks(m.looksPerBlock())
	}
}

func (b *block) setLooks(looks int) {
	b.looks, b.touched = looks, b.demands
	if looks > 0 {
		b.touched.Add(attention)
	}
}

// spendLook reports whether b is to be held back from the fast path this time.
func (m *Machine) spendLook(b *block) bool {
	if b.looks == 0 {
		return false
	}
	if b.looks == m.looksPerBlock() {
		m.lookedAt = append(m.lookedAt, b)
	}
	b.setLooks(b.looks - 1)
	return true
}

// RenewLooks has the conditions that are still of interest reported as if they had never run.
func (m *Machine) RenewLooks() {
	for _, b := range m.lookedAt {
		if b.reports {
			b.setLooks(m.looksPerBlock())
		}
	}
	m.lookedAt = m.lookedAt[:0]
}

// reportConditions follows the slow path's run through all of b's statements.
func (m *Machine) reportConditions(b *block) {
	code, again := b.unit.IR, m.config.OnBlock != nil && m.config.OnBlock(m, b.unit, m.values)
	for _, c := range code.Conditions {
		bit := m.values[c.Bit]
		switch {
		case c.Negated && bit.Sym != nil:
			bit = memory.ValueOf(m.exprs.Not(bit.Sym))
		case c.Negated:
			bit.Bits ^= 1
		}
		again = m.config.Conditions != nil && m.config.Conditions.Condition(m, b.unit, code.Insts[c.Inst], bit) || again
	}
	if !again {
		b.reports = false
		b.setLooks(0)
	}
}

// FocusLooks holds back only one of the blocks that have run since RenewLooks, until that is called again.
func (m *Machine) FocusLooks(on *Unit) {
	for _, b := range m.lookedAt {
		if b.setLooks(0); b.unit == on {
			b.setLooks(m.looksPerBlock() - 1) // it is in the list already
		}
	}
}
