package memory

// A forbidden byte is mapped, but a correct program leaves it alone: it lies
// between the blocks of a heap, say. Accesses to it leave the fast path, unless
// the space is trusted.

// allForbidden is the shadow, never changed, of every chunk that has nothing else to say.
var allForbidden = &shadow{forbidden: bitmap{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}}

// Forbid marks size bytes.
func (m *MMU) Forbid(addr, size uint64) { m.mark(addr, size, true) }

// Allow clears the marks of Forbid.
func (m *MMU) Allow(addr, size uint64) {
	const manyPages = 64 * PageSize
	if size < manyPages {
		m.mark(addr, size, false)
		return
	}
	for _, number := range m.pagesWithin(addr>>pageBits, (addr+size-1)>>pageBits+1) {
		start := max(addr, number<<pageBits)
		m.mark(start, min(addr+size, (number+1)<<pageBits)-start, false)
	}
}

func (m *MMU) mark(addr, size uint64, forbidden bool) {
	var p *page
	for done := uint64(0); done < size; {
		at := addr + done
		offset, count := span(at, size-done)
		if done == 0 || at%PageSize == 0 {
			p = m.space.findPage(at >> pageBits)
		}
		done += count

		old := p.shadowAt(chunkIndex(at))
		var marks bitmap
		if old != nil {
			marks = old.forbidden
		}
		before := marks
		if marks.fill(offset, count, forbidden); marks == before {
			continue
		}
		if p == nil || p.owner != m.space.owner {
			p = m.ownPage(at >> pageBits)
		}
		switch index := chunkIndex(at); {
		case old.onlyForbids() && marks.isEmpty():
			p.shareShadow(index, nil)
		case old.onlyForbids() && marks == allForbidden.forbidden:
			p.shareShadow(index, allForbidden)
		default:
			p.ownShadow(index).forbidden = marks
		}
		m.recache(at, p.shadowAt(chunkIndex(at)))
	}
}

func (m *MMU) ignoresMarks() bool { return m.space.trusted || m.OnTrespass == nil }

// FirstForbidden returns the first forbidden byte of a range, as far as it is readable.
// There is none in a trusted space, or without OnTrespass.
func (m *MMU) FirstForbidden(addr, size uint64) (at uint64, found bool) {
	if m.ignoresMarks() || m.space.ledger == nil {
		return 0, false
	}
	for done := uint64(0); done < size; {
		offset, count := span(addr+done, size-done)
		data, marks := m.forReading(addr + done)
		if data == nil {
			break
		}
		if marks != nil {
			if distance := marks.forbidden.next(offset) - offset; distance < count {
				return addr + done + distance, true
			}
		}
		done += count
	}
	return 0, false
}

// IsForbidden reports whether FirstForbidden finds a byte.
func (m *MMU) IsForbidden(addr, size uint64) bool {
	_, found := m.FirstForbidden(addr, size)
	return found
}

// Touch tells OnTrespass of an access that meets a forbidden byte.
func (m *MMU) Touch(addr, size uint64, access Perm) {
	if m.IsForbidden(addr, size) {
		m.OnTrespass(addr, size, access)
	}
}

// Trust lifts the marks of Forbid, or puts them in force again.
func (m *MMU) Trust(trusted bool) { m.space.trusted = trusted }

// IsTrusted reports whether the marks of Forbid are lifted.
func (m *MMU) IsTrusted() bool { return m.space.trusted }

// A Lease is the right to change in place what was made under it. It ends when the space forks.
type Lease struct{ owner *owner }

// Lease returns the space's current lease, which is never the zero Lease.
func (m *MMU) Lease() Lease {
	if m.space.owner == nil {
		m.space.owner = new(owner)
	}
	return Lease{m.space.owner}
}

// Ledger returns what SetLedger attached to the space, or to the one that it was forked from.
func (m *MMU) Ledger() any { return m.space.ledger }

// Ledger returns what MMU.SetLedger attached to the space.
func (s Space) Ledger() any { return s.ledger }

// SetLedger attaches the record of why bytes are forbidden: a pointer to something
// that changes only under a Lease. A space must have one before any of its bytes is.
func (m *MMU) SetLedger(ledger any) { m.space.ledger = ledger }
