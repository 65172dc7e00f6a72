package memory

// Code that may change is guarded while a machine relies on its bytes. The guards belong to the MMU, not to the space,
// and all end at once: when one of the bytes may have changed, as they all may with another space.

// AppendCode appends up to size bytes at addr, as far as they are neither symbolic nor watched. It is no access of the guest's.
func (m *MMU) AppendCode(code []byte, addr, size uint64) []byte {
	for done := uint64(0); done < size; {
		offset, count := span(addr+done, size-done)
		data, marks := m.forReading(addr + done)
		if data == nil {
			break
		}
		end := offset + count
		if marks != nil {
			end = min(end, marks.symbolic.next(offset), marks.watched.next(offset))
		}
		if code = append(code, data[offset:end]...); end < offset+count {
			break
		}
		done += count
	}
	return code
}

// GuardCode has OnCodeChange called once size bytes at addr may have changed. Stores to them leave the fast path.
func (m *MMU) GuardCode(addr, size uint64) {
	if m.code == nil {
		m.code = map[uint64]*shadow{}
	}
	for done := uint64(0); done < size; {
		offset, count := span(addr+done, size-done)
		start := addr + done - offset
		if m.code[start] == nil {
			m.code[start] = new(shadow)
			m.refuseWrites(start)
		}
		m.code[start].watched.fill(offset, count, true)
		done += count
	}
}

// refuseWrites makes the next store to a chunk fill its entry again.
func (m *MMU) refuseWrites(addr uint64) {
	if i := m.slot(addr); m.writes[i].maps(addr) {
		m.writes[i].tag = i<<ChunkBits ^ vacant
	}
}

// storeMarks returns the shadow that a store to a chunk has to get past, given the chunk's own.
func (m *MMU) storeMarks(addr uint64, own *shadow) *shadow {
	switch {
	case m.code == nil || m.code[addr&^chunkMask] == nil:
		return own
	case own == nil:
		return m.code[addr&^chunkMask]
	}
	return allForbidden
}

func (m *MMU) isGuardedCode(addr, size uint64) bool {
	for done := uint64(0); done < size && m.code != nil; {
		offset, count := span(addr+done, size-done)
		if m.code[addr+done-offset].watchedCount(offset, count) > 0 {
			return true
		}
		done += count
	}
	return false
}

// noteChange ends the guards if they cover one of size bytes at addr.
func (m *MMU) noteChange(addr, size uint64) {
	if m.code != nil && m.isGuardedCode(addr, size) {
		m.endGuards()
	}
}

// noteMarks ends the guards if a byte that they cover in some chunk has become symbolic or watched.
func (m *MMU) noteMarks(addr uint64, marks *shadow) {
	if m.code == nil || marks == nil || m.code[addr&^chunkMask] == nil {
		return
	}
	for i, guarded := range m.code[addr&^chunkMask].watched {
		if guarded&(marks.symbolic[i]|marks.watched[i]) != 0 {
			m.endGuards()
		}
	}
}

// noteContent ends the guards if a byte that they cover differs between two contents of the chunk at addr.
func (m *MMU) noteContent(addr uint64, old, now *chunk) {
	if guard := m.code[addr]; guard != nil && *old != *now {
		for i := guard.watched.next(0); i < chunkSize; i = guard.watched.next(i + 1) {
			if old[i] != now[i] {
				m.endGuards()
			}
		}
	}
}

// noteRemapping ends the guards if they cover some of a range, or the chunk before it, from which an instruction may reach in.
func (m *MMU) noteRemapping(start, end uint64) {
	if m.code == nil || start >= end {
		return
	}
	for addr := range m.code {
		if start <= addr+chunkSize && addr < end {
			m.endGuards()
			return
		}
	}
}

func (m *MMU) endGuards() {
	if m.code == nil {
		return
	}
	for start := range m.code {
		m.refuseWrites(start)
	}
	m.code = nil
	m.OnCodeChange()
}
