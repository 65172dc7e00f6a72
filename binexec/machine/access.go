package machine

import (
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// load performs an instruction's read, and reports whether the instruction goes on.
func (m *Machine) load(addr memory.Value, size uint64, result *memory.Value) bool {
	if addr.Sym != nil && m.walk != nil {
		if read := m.readTable(addr.Sym, size); read != nil {
			m.showAccess(addr.Sym)
			*result = m.Settle(memory.ValueOf(read))
			return true
		}
	}
	if addr.Sym != nil {
		places := m.narrow(addr, size, memory.Read)
		if places.index != nil {
			*result = m.Settle(m.loadAny(places, size))
			return true
		}
		addr.Bits = places.addrs[0]
	}
	if !m.admit(addr.Bits, size, memory.Read) {
		return false
	}
	if m.walk != nil && m.state.isConcrete {
		return m.loadUnfilled(addr.Bits, size, result)
	}
	v, ok := m.mem.Load(addr.Bits, size)
	if !ok {
		return m.pageFault(addr.Bits, size, memory.Read)
	}
	*result = m.Use(v)
	return true
}

// loadWitnessed lets a concrete run read its input on the fast path, unless something else is to hear of that.
func (m *Machine) loadWitnessed(addr, size uint64) (uint64, bool) {
	if m.fast.block.reports || m.state.deferral != nil || m.mem.IsWatched(addr, size) || m.mem.IsForbidden(addr, size) {
		return 0, false
	}
	v, ok := m.mem.Load(addr, size)
	m.Spend(4 * slowStatementWork)
	return m.Use(v).Bits, ok
}

// store performs an instruction's write, and reports whether the instruction goes on.
func (m *Machine) store(addr memory.Value, size uint64, v memory.Value) bool {
	if addr.Sym != nil {
		places := m.narrow(addr, size, memory.Write)
		if places.index != nil {
			m.storeAny(places, size, v)
			return true
		}
		addr.Bits = places.addrs[0]
	}
	if !m.admit(addr.Bits, size, memory.Write) {
		return false
	}
	return m.mem.Store(addr.Bits, size, v) || m.pageFault(addr.Bits, size, memory.Write)
}

// admit shows an access to the watcher and the guard, and reports whether it may take place.
func (m *Machine) admit(addr, size uint64, access memory.Perm) bool {
	if m.isDeferring() && access == memory.Read {
		m.mem.Fill(addr, size)
	}
	if m.config.Watcher != nil && m.mem.IsWatched(addr, size) {
		m.config.Watcher.Access(m, addr, size, access)
		if m.takeJump() || m.paused || m.Finished() {
			return false
		}
	}
	if m.mem.IsForbidden(addr, size) {
		m.config.Guard.Access(m, addr, size, access)
	}
	return true
}

func (m *Machine) pageFault(addr, size uint64, access memory.Perm) bool {
	if m.config.Guard != nil && m.mem.RegionAt(addr) == nil {
		m.config.Guard.Access(m, addr, size, access)
	}
	m.fault(Fault{Kind: ir.FaultPage, Addr: addr + m.mem.Accessible(addr, size, access), Access: access})
	return false
}
