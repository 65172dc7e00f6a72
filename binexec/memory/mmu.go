// Package memory holds a guest's address space: mappings, copy-on-write
// content, symbolic and watched bytes, and the translation caches that let
// concrete code reach them without a search.
package memory

import (
	"hash/maphash"
	"unsafe"

	"github.com/binexec/binexec/binexec/expr"
)

// An MMU works on one Space at a time. Each worker has its own.
type MMU struct {
	reads, writes []Entry   // the halves of one array; writes is a subset of reads
	shadows       []*shadow // of the chunks in reads, and then what storeMarks gives for those in writes

	filledReads, filledWrites []uint32
	evictions                 int // since the TLB was emptied

	// OnTrespass, if set, is told when Read, Write or Touch meets a forbidden byte. It must not fork.
	OnTrespass func(addr, size uint64, access Perm)
	// OnAccess, if set, is told of each read before it is tried, and of each write that takes place, but not of those through an Entry.
	OnAccess func(addr, size uint64, access Perm)
	// OnCodeChange must be set for GuardCode.
	OnCodeChange func()
	// OnWrite, if set, is told of each use of Write and Store.
	OnWrite func(addr, size uint64)
	// Filler, if set, gives watched bytes their content.
	Filler Filler
	// SymbolicCopies grows whenever Read or Write moves symbolic bytes.
	SymbolicCopies uint64

	space      Space
	regionHint int   // the index of the one that was found last
	token      *byte // stands for the MMU, without keeping it alive
	exprs      *expr.Builder
	zeros      chunk
	seed       maphash.Seed
	code       map[uint64]*shadow // by the address of a chunk; its guarded bytes count as watched

	freeChunks freeList[chunk]
	freePages  freeList[page]

	copies, work uint64
}

// NewMMU returns an MMU on an empty space. MMUs that exchange spaces need the same seed.
func NewMMU(exprs *expr.Builder, seed maphash.Seed) *MMU {
	m := &MMU{exprs: exprs, seed: seed, token: new(byte)}
	m.resizeTLB(leastTLBSize)
	return m
}

// Another returns a second MMU for the same worker, on an empty space.
func (m *MMU) Another() *MMU { return NewMMU(m.exprs, m.seed) }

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
	// What is written in place may have been written through another MMU since.
	wasElsewhere := s.owner != nil && s.owner.user.Swap(m.token) != m.token
	if s != m.space || wasElsewhere {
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

// forReading returns the chunk around addr and its shadow; the chunk is nil if it cannot be read.
func (m *MMU) forReading(addr uint64) (*chunk, *shadow) {
	i := m.slot(addr)
	if !m.reads[i].maps(addr) {
		r := m.RegionAt(addr)
		if r == nil || !r.Allows(Read) {
			return nil, nil
		}
		p := m.space.findPage(addr >> pageBits)
		i = m.cache(addr, m.content(r, p, addr), p.shadowAt(chunkIndex(addr)), false)
	}
	return m.reads[i].data, m.shadows[i]
}

// forWriting is like forReading, but the chunk may be changed. The shadow may not.
func (m *MMU) forWriting(addr uint64) (*chunk, *shadow) {
	i := m.slot(addr)
	if !m.writes[i].maps(addr) {
		r := m.RegionAt(addr)
		if r == nil || !r.Allows(Write) {
			return nil, nil
		}
		p, index := m.ownPage(addr>>pageBits), chunkIndex(addr)
		if p.ownChunks&(1<<index) == 0 {
			if p.chunks[index] == nil {
				m.space.chunks++
			}
			p.chunks[index] = m.freeChunks.copyOf(m.content(r, p, addr))
			m.copies++
			p.ownChunks |= 1 << index
		}
		i = m.cache(addr, p.chunks[index], p.shadowAt(index), true)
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
	marks := m.ownPage(addr >> pageBits).ownShadow(chunkIndex(addr))
	change(marks)
	m.noteMarks(addr, marks)
	m.recache(addr, marks)
}

func (m *MMU) recache(addr uint64, marks *shadow) {
	if i := m.slot(addr); m.reads[i].maps(addr) && (m.shadows[i] != marks || marks.isBlank()) {
		m.cache(addr, m.reads[i].data, marks, m.writes[i].maps(addr))
	}
}
