package memory

import "slices"

// Changes visits the bytes in which the current space differs from that of an MMU on an earlier
// form of it. It reports false, and stops, if the mappings differ or visit returns false.
func (m *MMU) Changes(earlier *MMU, visit func(addr uint64, was, now Value) bool) bool {
	if m.space.layout != earlier.space.layout && !slices.Equal(m.Regions(), earlier.Regions()) {
		return false
	}
	var walk func(p *page) bool
	walk = func(p *page) bool {
		if p == nil {
			return true
		}
		old := earlier.space.findPage(p.number)
		if old == p {
			return true // and so are its children
		}
		for i := range uint64(chunksPerPage) {
			isShared := p.shadowAt(i) == old.shadowAt(i) && (old == nil && p.chunks[i] == nil || old != nil && p.chunks[i] == old.chunks[i])
			if !isShared && !m.chunkChanges(earlier, p.number<<pageBits+i<<ChunkBits, visit) {
				return false
			}
		}
		return !slices.ContainsFunc(p.children[:], func(child *page) bool { return !walk(child) })
	}
	return walk(m.space.root)
}

func (m *MMU) chunkChanges(earlier *MMU, start uint64, visit func(addr uint64, was, now Value) bool) bool {
	data, marks := m.forReading(start)
	oldData, oldMarks := earlier.forReading(start)
	if data == nil || oldData == nil {
		return m.RegionAt(start) == nil // what cannot be read cannot be compared
	}
	for i := range uint64(chunkSize) {
		if now, was := marks.cellAt(i), oldMarks.cellAt(i); now == was && (now.whole != nil || data[i] == oldData[i]) {
			continue
		}
		was, _ := earlier.Load(start+i, 1)
		now, _ := m.Load(start+i, 1)
		if !visit(start+i, was, now) {
			return false
		}
	}
	return true
}
