package machine

import "math"

// A Preempter is an OS that asks to interrupt the guest.
type Preempter interface {
	// Preempt runs between two blocks, with the next at PC. It may Jump or end the path, but not fork.
	Preempt(m *Machine)
}

// PreemptAfter has the OS, which is a Preempter, called once at the first block that
// the path reaches after that many more instructions. An earlier request stands.
func (m *Machine) PreemptAfter(instructions uint64) {
	if s := m.state; s.preemptAt == 0 {
		s.preemptAt = s.instructions + instructions
	}
}

// untilPreemption returns how many instructions may run first.
func (s *State) untilPreemption() int64 {
	if s.preemptAt == 0 {
		return math.MaxInt64
	}
	return int64(s.preemptAt - s.instructions)
}

// preempt calls the OS if that is due, and reports whether it moved or ended the state.
func (m *Machine) preempt() bool {
	if m.state.untilPreemption() > 0 {
		return false
	}
	m.state.preemptAt = 0
	m.OS().(Preempter).Preempt(m)
	return m.takeJump() || m.Finished()
}
