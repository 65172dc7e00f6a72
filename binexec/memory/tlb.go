package memory

import "unsafe"

// The TLB starts small, since a switch of states empties it. It grows while one state misses in it.
const leastTLBSize, mostTLBSize = 1 << 12, 1 << 20

// An Entry caches where a chunk lies. Generated code relies on its layout.
type Entry struct {
	// tag is the chunk's address, so that one comparison also refuses the accesses that cross chunks.
	// For a chunk with a shadow, and for none, a bit is flipped that all addresses of this entry share.
	tag  uint64
	data *chunk // not nil while the entry is on the list of filled ones
}

// The bits that are flipped in a tag.
const (
	Shadowed = chunkSize
	vacant   = 2 * chunkSize
)

// Holds reports whether the size bytes at addr are plain and lie in e's chunk.
func (e *Entry) Holds(addr, size uint64) bool { return addr^e.tag <= chunkSize-size }

// At returns the host's address of the guest's byte. The host is little-endian.
func (e *Entry) At(addr uint64) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(e.data), addr&chunkMask)
}

func (e *Entry) maps(addr uint64) bool { return addr^e.tag < vacant }

func (m *MMU) resizeTLB(size int) {
	entries := make([]Entry, 2*size)
	m.reads, m.writes, m.shadows = entries[:size], entries[size:], make([]*shadow, 2*size)
	m.filledReads, m.filledWrites, m.evictions = nil, nil, 0
	// Only in these two would a tag of zero match an address.
	vacate(m.reads, []uint32{0, 1})
	vacate(m.writes, []uint32{0, 1})
}

// A TLB tells generated code where an MMU's caches lie. They move only when their size changes.
type TLB struct {
	// Entries are Size for reading, and then as many for writing.
	Entries unsafe.Pointer
	// Shadows has a pointer for each of them, which is valid if its tag has Shadowed flipped. MarkOffsets says what it points to.
	Shadows unsafe.Pointer
	Size    int
}

// TLB returns the MMU's.
func (m *MMU) TLB() TLB {
	return TLB{unsafe.Pointer(unsafe.SliceData(m.reads)), unsafe.Pointer(unsafe.SliceData(m.shadows)), len(m.reads)}
}

func (m *MMU) slot(addr uint64) uint64 { return addr >> ChunkBits & uint64(len(m.reads)-1) }

// ReadEntry returns the only entry that may serve a load from addr.
func (m *MMU) ReadEntry(addr uint64) *Entry { return entryAt(m.reads, m.slot(addr)) }

// WriteEntry returns the only entry that may serve a store to addr.
func (m *MMU) WriteEntry(addr uint64) *Entry { return entryAt(m.writes, m.slot(addr)) }

// entryAt has no check of bounds, which would cost the interpreter's loop its registers.
func entryAt(entries []Entry, i uint64) *Entry {
	return (*Entry)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(entries)), uintptr(i)*unsafe.Sizeof(Entry{})))
}

func vacate(entries []Entry, filled []uint32) []uint32 {
	for _, i := range filled {
		entries[i] = Entry{tag: uint64(i)<<ChunkBits ^ vacant}
	}
	return filled[:0]
}

func (m *MMU) flushWrites() { m.filledWrites = vacate(m.writes, m.filledWrites) }

func (m *MMU) flush() {
	m.endGuards()
	m.flushWrites()
	m.filledReads, m.evictions = vacate(m.reads, m.filledReads), 0
}

// cache enters a chunk for reading, and for writing if the space owns it.
func (m *MMU) cache(addr uint64, data *chunk, marks *shadow, writable bool) (i uint64) {
	const evictionsPerEntry, growth = 4, 4
	if size := len(m.reads); m.evictions > evictionsPerEntry*size && size < mostTLBSize {
		m.resizeTLB(growth * size)
	}
	i = m.slot(addr)
	entry := Entry{tag: addr &^ chunkMask, data: data}
	if marks.isBlank() {
		marks = nil
	} else {
		entry.tag ^= Shadowed
	}
	if m.reads[i].data == nil {
		m.filledReads = append(m.filledReads, uint32(i))
	} else if !m.reads[i].maps(addr) {
		m.evictions++
	}
	m.reads[i], m.shadows[i] = entry, marks
	if !writable {
		m.writes[i].tag = i<<ChunkBits ^ vacant
		return i
	}
	if m.writes[i].data == nil {
		m.filledWrites = append(m.filledWrites, uint32(i))
	}
	if marks = m.storeMarks(addr, marks); marks != nil {
		entry.tag, m.shadows[len(m.reads)+int(i)] = addr&^chunkMask^Shadowed, marks
	}
	m.writes[i] = entry
	return i
}
