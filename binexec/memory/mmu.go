// Package memory holds a guest's address space: mappings, copy-on-write
// content, symbolic and watched bytes, and the translation caches that let
// concrete code reach them without a search.
package memory

import (
	"hash/maphash"
	"unsafe"

	"github.com/binexec/binexec/binexec/expr"
)

const cacheSize = 4096

// An Entry caches where a chunk lies.
type Entry struct {
	// tag is the chunk's last address, or one less if it has a shadow, so that
	// a single comparison also refuses those and accesses that cross chunks.
	tag  uint64
	data *chunk
}

// Holds reports whether the size bytes at addr are plain and lie in e's chunk.
func (e *Entry) Holds(addr, size uint64) bool { return e.tag == (addr+size-1)|chunkMask }

// At returns the host's address of the guest's byte. The host is little-endian.
func (e *Entry) At(addr uint64) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(e.data), addr&chunkMask)
}

func (e *Entry) maps(addr uint64) bool { return e.tag|1 == addr|chunkMask }

// An MMU works on one Space at a time. Each worker has its own.
type MMU struct {
	reads, writes [cacheSize]Entry
	shadows       [cacheSize]*shadow // of the chunks in reads; writes is a subset of reads

	filledReads, filledWrites []uint16

	// OnTrespass, if set, is told when Read, Write or Touch meets a forbidden byte. It must not fork.
	OnTrespass func(addr, size uint64, access Perm)
	// OnAccess, if set, is told of each read before it is tried, and of each write that takes place, but not of those through an Entry.
	OnAccess func(addr, size uint64, access Perm)
	// Filler, if set, gives watched bytes their content.
	Filler Filler
	// SymbolicCopies grows whenever Read or Write moves symbolic bytes.
	SymbolicCopies uint64

	space Space
	exprs *expr.Builder
	zeros chunk
	seed  maphash.Seed

	copies, work uint64
}

// NewMMU returns an MMU on an empty space. MMUs that exchange spaces need the same seed.
func NewMMU(exprs *expr.Builder, seed maphash.Seed) *MMU { return &MMU{exprs: exprs, seed: seed} }

// Another returns a second MMU for the same worker, on an empty space.
func (m *MMU) Another() *MMU { return NewMMU(m.exprs, m.seed) }

func slot(addr uint64) uint64 { return addr >> chunkBits % cacheSize }

// ReadEntry returns the only entry that may serve a load from addr.
func (m *MMU) ReadEntry(addr uint64) *Entry { return &m.reads[slot(addr)] }

// WriteEntry returns the only entry that may serve a store to addr.
func (m *MMU) WriteEntry(addr uint64) *Entry { return &m.writes[slot(addr)] }

// Fork returns a copy of the current space, which any number of holders may share.
func (m *MMU) Fork() Space {
	m.space.owner = nil
	m.flushWrites()
	return m.space
}

// Suspend returns the current space for one holder to resume. It keeps the
// right to write in place, so the MMU must not be used before the next Resume.
func (m *MMU) Suspend() Space { return m.space }

// Shared returns s without its right to write in place, so that it can be copied.
func (s Space) Shared() Space {
	s.owner = nil
	return s
}

// Resume makes s the current space.
func (m *MMU) Resume(s Space) {
	if s != m.space || s.owner != nil {
		m.flush()
	}
	m.space = s
}

// Size returns about how much of the host's memory the space's concrete content takes.
func (m *MMU) Size() uint64 {
	return uint64(m.space.chunks)*chunkSize + uint64(m.space.pages)*uint64(unsafe.Sizeof(page{}))
}

// Allocated returns about how many bytes the MMU has ever taken for what was written: chunks, and at most a page for each.
func (m *MMU) Allocated() uint64 { return 2 * chunkSize * m.copies }

// Work returns what operations on much at once have cost, in concretely executed instructions.
func (m *MMU) Work() uint64 { return m.work }

// spendOn counts a pass over some pages or chunks. A short one is too cheap to matter.
func (m *MMU) spendOn(items uint64) {
	const many, workPerItem = 1024, 16
	if items > many {
		m.work += workPerItem * items
	}
}

func (m *MMU) flushWrites() {
	for _, i := range m.filledWrites {
		m.writes[i].tag = 0
	}
	m.filledWrites = m.filledWrites[:0]
}

func (m *MMU) flush() {
	m.flushWrites()
	for _, i := range m.filledReads {
		m.reads[i].tag = 0
	}
	m.filledReads = m.filledReads[:0]
}

// invalid marks an entry that is empty but is still on the list of filled ones.
const invalid = 1

// cache enters a chunk for reading, and for writing if the space owns it.
func (m *MMU) cache(addr uint64, data *chunk, marks *shadow, writable bool) {
	i := slot(addr)
	entry := Entry{tag: addr | chunkMask, data: data}
	if marks.isBlank() {
		marks = nil
	} else {
		entry.tag--
	}
	if m.reads[i].tag == 0 {
		m.filledReads = append(m.filledReads, uint16(i))
	}
	m.reads[i], m.shadows[i] = entry, marks
	switch {
	case writable:
		if m.writes[i].tag == 0 {
			m.filledWrites = append(m.filledWrites, uint16(i))
		}
		m.writes[i] = entry
	case m.writes[i].tag != 0:
		m.writes[i].tag = invalid
	}
}

// forReading returns the chunk around addr and its shadow; the chunk is nil if it cannot be read.
func (m *MMU) forReading(addr uint64) (*chunk, *shadow) {
	i := slot(addr)
	if !m.reads[i].maps(addr) {
		r := m.RegionAt(addr)
		if r == nil || !r.Allows(Read) {
			return nil, nil
		}
		p := m.space.findPage(addr >> pageBits)
		m.cache(addr, m.content(r, p, addr), p.shadowAt(chunkIndex(addr)), false)
	}
	return m.reads[i].data, m.shadows[i]
}

// forWriting is like forReading, but the chunk may be changed. The shadow may not.
func (m *MMU) forWriting(addr uint64) (*chunk, *shadow) {
	i := slot(addr)
	if !m.writes[i].maps(addr) {
		r := m.RegionAt(addr)
		if r == nil || !r.Allows(Write) {
			return nil, nil
		}
		p, index := m.space.ownPage(addr>>pageBits), chunkIndex(addr)
		if p.ownChunks&(1<<index) == 0 {
			if p.chunks[index] == nil {
				m.space.chunks++
			}
			copied := *m.content(r, p, addr)
			p.chunks[index] = &copied
			m.copies++
			p.ownChunks |= 1 << index
		}
		m.cache(addr, p.chunks[index], p.shadowAt(index), true)
	}
	return m.writes[i].data, m.shadows[i]
}

func (m *MMU) content(r *Region, p *page, addr uint64) *chunk {
	if p != nil && p.chunks[chunkIndex(addr)] != nil {
		return p.chunks[chunkIndex(addr)]
	}
	offset := r.Offset + (addr&^chunkMask - r.Start)
	if r.File == nil || offset >= uint64(len(r.File.Data)) {
		return &m.zeros
	}
	rest := r.File.Data[offset:]
	if len(rest) >= chunkSize {
		return (*chunk)(rest)
	}
	padded := new(chunk)
	copy(padded[:], rest)
	return padded
}

// changeShadow applies change to the shadow of the chunk around addr, and keeps the caches true.
func (m *MMU) changeShadow(addr uint64, change func(*shadow)) {
	marks := m.space.ownPage(addr >> pageBits).ownShadow(chunkIndex(addr))
	change(marks)
	m.recache(addr, marks)
}

func (m *MMU) recache(addr uint64, marks *shadow) {
	if i := slot(addr); m.reads[i].maps(addr) {
		m.cache(addr, m.reads[i].data, marks, m.writes[i].maps(addr))
	}
}
