package machine

import "github.com/binexec/binexec/binexec/memory"

// A Monitor is an OS that asks to see each step of the guest. Its methods must not fork.
type Monitor interface {
	// Arrive runs before the hooks and the code of each block.
	Arrive(m *Machine)
	// Access is told of each read and write, those of hooks and of the OS included.
	Access(m *Machine, addr, size uint64, access memory.Perm)
}

// SetMonitored says whether the OS, which is a Monitor, follows the running path. That takes it off the fast path.
func (m *Machine) SetMonitored(monitored bool) {
	if m.state.monitored = monitored; m.trace != nil {
		return
	}
	if m.mem.OnAccess = nil; monitored {
		m.mem.OnAccess = m.monitorAccess
	}
}

func (m *Machine) monitorAccess(addr, size uint64, access memory.Perm) {
	m.OS().(Monitor).Access(m, addr, size, access)
}

// endMonitoring keeps what looks into a state between runs from being taken for the guest.
func (m *Machine) endMonitoring() {
	if m.trace == nil {
		m.mem.OnAccess = nil
	}
}

// ObjectAt returns the heap block that starts at an address, if the guard knows of one.
func (m *Machine) ObjectAt(addr uint64) (Object, bool) {
	if m.config.Guard == nil {
		return Object{}, false
	}
	o, ok := m.config.Guard.ObjectNear(m, addr)
	return o, ok && o.Start == addr
}

// GapAt is like Gap, for another place than PC.
func (m *Machine) GapAt(reason string, place Site) {
	if m.config.OnGap != nil && m.replay == nil {
		m.config.OnGap(reason, place)
	}
}
