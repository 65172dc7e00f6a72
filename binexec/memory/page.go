package memory

import "sync/atomic"

const (
	pageBits = 12
	// ChunkBits is the logarithm of the size of a chunk.
	ChunkBits     = 8
	chunkSize     = 1 << ChunkBits
	chunkMask     = chunkSize - 1
	chunksPerPage = PageSize / chunkSize
	fanBits       = 3
	fanOut        = 1 << fanBits
)

// A chunk is the unit of copy-on-write.
type chunk = [chunkSize]byte

// An owner marks the pages that one address space may change in place.
type owner struct {
	user atomic.Pointer[byte] // the token of the MMU that last resumed it
}

// A page holds the written chunks of one page. Pages form a digital search tree
// on the digits of their numbers, lowest first, which stays shallow for the
// dense runs that programs map.
type page struct {
	number   uint64
	owner    *owner
	children [fanOut]*page
	chunks   [chunksPerPage]*chunk // nil where the mapping's own content shows
	shadows  *[chunksPerPage]*shadow

	// These bit sets say what the page does not share with the page it was copied from.
	ownChunks, ownShadows uint16
	ownShadowTable        bool
}

// A Space is the content of an address space. The zero Space maps nothing.
// Only an MMU reads and writes one.
type Space struct {
	layout *layout
	root   *page
	owner  *owner // nil while everything is shared
	chunks int32
	pages  int32

	trusted bool
	ledger  any
}

func (s *Space) findPage(number uint64) *page {
	p := s.root
	for digits := number; p != nil && p.number != number; digits >>= fanBits {
		p = p.children[digits%fanOut]
	}
	return p
}

// ownPage returns the page with the given number, creating or copying it so that the space may change it.
func (m *MMU) ownPage(number uint64) *page {
	s := &m.space
	if s.owner == nil {
		s.owner = new(owner)
	}
	link := &s.root
	for digits := number; ; digits >>= fanBits {
		p := *link
		switch {
		case p == nil:
			p = m.freePages.copyOf(&page{number: number, owner: s.owner})
			s.pages++
		case p.owner != s.owner:
			p = m.freePages.copyOf(p)
			p.owner, p.ownChunks, p.ownShadows, p.ownShadowTable = s.owner, 0, 0, false
		}
		*link = p
		if p.number == number {
			return p
		}
		link = &p.children[digits%fanOut]
	}
}

func chunkIndex(addr uint64) uint64 { return addr >> ChunkBits % chunksPerPage }

func (p *page) shadowAt(index uint64) *shadow {
	if p == nil || p.shadows == nil {
		return nil
	}
	return p.shadows[index]
}

// shareShadow gives a chunk a shadow that must not be changed, or none. The page is owned.
func (p *page) shareShadow(index uint64, marks *shadow) {
	p.claimShadowTable()
	p.shadows[index] = marks
	p.ownShadows &^= 1 << index
}

func (p *page) claimShadowTable() {
	if !p.ownShadowTable {
		shadows := new([chunksPerPage]*shadow)
		if p.shadows != nil {
			*shadows = *p.shadows
		}
		p.shadows, p.ownShadowTable = shadows, true
	}
}

// ownShadow returns a shadow of a chunk that may be changed. The page is owned.
func (p *page) ownShadow(index uint64) *shadow {
	p.claimShadowTable()
	if p.ownShadows&(1<<index) == 0 {
		p.ownShadows |= 1 << index
		p.shadows[index] = p.shadows[index].clone()
	}
	return p.shadows[index]
}

func (p *page) isEmpty() bool { return p.shadows == nil && p.chunks == [chunksPerPage]*chunk{} }

// pagesWithin lists the numbers of the pages from first up to end that hold something.
func (m *MMU) pagesWithin(first, end uint64) []uint64 {
	var numbers []uint64
	s := &m.space
	m.spendOn(min(end-first, uint64(s.pages)))
	if end-first <= uint64(s.pages) {
		for number := first; number < end; number++ {
			if p := s.findPage(number); p != nil && !p.isEmpty() {
				numbers = append(numbers, number)
			}
		}
		return numbers
	}
	var visit func(p *page)
	visit = func(p *page) {
		if p == nil {
			return
		}
		if first <= p.number && p.number < end && !p.isEmpty() {
			numbers = append(numbers, p.number)
		}
		for _, child := range p.children {
			visit(child)
		}
	}
	visit(s.root)
	return numbers
}

// Discard forgets what was written to the pages from start up to end.
func (m *MMU) Discard(start, end uint64) {
	for _, number := range m.pagesWithin(start>>pageBits, end>>pageBits) {
		p := m.ownPage(number)
		for _, c := range p.chunks {
			if c != nil {
				m.space.chunks--
			}
		}
		*p = page{number: number, owner: p.owner, children: p.children}
	}
	m.forget(start, end)
}

// Move carries what was written to size bytes of pages over to a mapped range that does not overlap them.
func (m *MMU) Move(from, to, size uint64) {
	m.beforeRead(from, size)
	m.Discard(to, to+size)
	for _, number := range m.pagesWithin(from>>pageBits, (from+size)>>pageBits) {
		source := m.ownPage(number)
		target := m.ownPage(number - from>>pageBits + to>>pageBits)
		target.chunks, target.shadows = source.chunks, source.shadows
		target.ownChunks, target.ownShadows, target.ownShadowTable = source.ownChunks, source.ownShadows, source.ownShadowTable
		*source = page{number: number, owner: source.owner, children: source.children}
	}
	m.forget(from, from+size)
}
