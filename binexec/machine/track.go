package machine

import (
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// A Tracker follows each value of a concrete run. Its methods must not fork.
type Tracker interface {
	// Arrive comes before each block, and reports whether to track it.
	Arrive(m *Machine) bool
	// Ran is given the values of the statements of a block that have run, before control leaves it.
	// If those are not all, the next one is about to fault or to be started again.
	Ran(m *Machine, u *Unit, values []memory.Value)
	// Wrote is told of what a hook or the OS has written.
	Wrote(addr, size uint64)
}

// tracking is what a machine keeps for its Tracker.
type tracking struct {
	Tracker
	wrote   func(addr, size uint64) // its method, bound once
	unit    *Unit                   // whose statements are running
	reached int                     // the latest restart point among them
}

// Track has the machine run block by block, and show each to a tracker, until that is nil.
// The states must be concrete. A hook may call it.
func (m *Machine) Track(t Tracker) {
	m.tracking, m.mem.OnWrite = tracking{Tracker: t}, nil
	if t != nil {
		m.tracking.wrote = t.Wrote
		m.mem.OnWrite = m.tracking.wrote
	}
}

func (m *Machine) runTracked(b *block) *block {
	m.tracking.unit, m.tracking.reached, m.mem.OnWrite = b.unit, 0, nil
	left := m.interpretSlowly(b)
	m.showTracker(m.tracking.reached)
	return left
}

// showTracker ends the running block, if there is one, after some of its statements.
func (m *Machine) showTracker(ran int) {
	if u := m.tracking.unit; u != nil {
		m.tracking.unit, m.mem.OnWrite = nil, m.tracking.wrote
		m.Spend(slowStatementWork * uint64(ran) / 2)
		m.tracking.Ran(m, u, m.values[:ran])
	}
}

// Within lets a Tracker act as if the state were still at an instruction of the block, with the stack pointer that it had there.
func (m *Machine) Within(pc, sp uint64, act func()) {
	laterPC, laterSP := m.pc, m.slots[ir.RSP]
	m.pc, m.slots[ir.RSP] = pc, sp
	act()
	m.pc, m.slots[ir.RSP] = laterPC, laterSP
}

// Sides gives a Tracker a copy of the state for each way out of the block, which has run up to its branch.
func (m *Machine) Sides(u *Unit) (sides [2]*State) {
	for i, to := range [...]uint64{u.IR.End, u.target} {
		sides[i] = m.Snapshot()
		sides[i].context.pc, sides[i].phase, sides[i].from = to, leaving, u
	}
	return sides
}
