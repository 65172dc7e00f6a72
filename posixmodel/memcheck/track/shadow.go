package track

import (
	"encoding/binary"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/bv"
)

const (
	pageSize = memory.PageSize
	wordSize = 8
	// mostUndefined bounds the work for a large block or frame. The rest of it counts as defined.
	mostUndefined = 1 << 20
)

// A shadowPage has the tags of a page of memory.
type shadowPage struct {
	undefined [pageSize + wordSize]byte // with room to read a word at any offset
	origins   [pageSize / wordSize]origin
}

// A shadow has the tags of an address space. What it has no page for is defined, and has no origin.
type shadow struct {
	pages  map[uint64]*shadowPage
	recent [64]recentPage
	spare  []*shadowPage
}

type recentPage struct {
	end  uint64 // of its addresses, so that zero matches none
	page *shadowPage
}

func (s *shadow) reset() {
	const mostSpare = 1024
	for _, p := range s.pages {
		if len(s.spare) < mostSpare {
			s.spare = append(s.spare, p)
		}
	}
	s.pages, s.recent = map[uint64]*shadowPage{}, [len(s.recent)]recentPage{}
}

func (s *shadow) cached(addr uint64) *recentPage {
	number := addr / pageSize
	r := &s.recent[number%uint64(len(s.recent))]
	if end := addr | (pageSize - 1); r.end != end {
		*r = recentPage{end, s.pages[number]}
	}
	return r
}

func (s *shadow) made(addr uint64) *shadowPage {
	r := s.cached(addr)
	if r.page != nil {
		return r.page
	}
	if last := len(s.spare) - 1; last >= 0 {
		r.page, s.spare = s.spare[last], s.spare[:last]
		*r.page = shadowPage{}
	} else {
		r.page = new(shadowPage)
	}
	s.pages[addr/pageSize] = r.page
	return r.page
}

func (s *shadow) load(addr, size uint64) (t tag) {
	offset := addr % pageSize
	if first := pageSize - offset; size > first {
		return tag{undefined: s.load(addr, first).undefined | s.load(addr+first, size-first).undefined<<(8*first)}
	}
	p := s.cached(addr).page
	if p == nil {
		return tag{}
	}
	t.undefined = binary.LittleEndian.Uint64(p.undefined[offset:]) & bv.Mask(uint8(8*size))
	if from := p.origins[offset/wordSize]; size == wordSize && offset%wordSize == 0 || from == mixed && size >= wordSize/2 {
		t.origin = from
	}
	return t
}

func (s *shadow) store(addr, size uint64, t tag) {
	offset := addr % pageSize
	if first := pageSize - offset; size > first {
		s.store(addr, first, tag{undefined: t.undefined})
		s.store(addr+first, size-first, tag{undefined: t.undefined >> (8 * first)})
		return
	}
	p := s.cached(addr).page
	if p == nil && t == (tag{}) {
		return
	} else if p == nil {
		p = s.made(addr)
	}
	mask, word := bv.Mask(uint8(8*size)), p.undefined[offset:]
	binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)&^mask|t.undefined&mask)
	first := &p.origins[offset/wordSize]
	if size == wordSize && offset%wordSize == 0 {
		*first = t.origin
	} else if t.origin != none && size >= wordSize/2 { // it may be the distance between two objects
		*first, p.origins[(offset+size-1)/wordSize] = mixed, mixed
	} else if *first != mixed {
		*first, p.origins[(offset+size-1)/wordSize] = none, none
	}
}

func (s *shadow) undefine(addr, size uint64) {
	for end := addr + min(size, mostUndefined); addr < end; {
		offset := addr % pageSize
		part := s.made(addr).undefined[offset:min(pageSize, offset+end-addr)]
		for done := copy(part, "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"); done < len(part); {
			done += copy(part[done:], part[:done])
		}
		addr += uint64(len(part))
	}
}

// define also takes the origins away.
func (s *shadow) define(addr, size uint64) {
	wipe := func(p *shadowPage, start uint64) {
		if from, to := max(addr, start), min(addr+size, start+pageSize); p != nil && from < to {
			clear(p.undefined[from-start : to-start])
			clear(p.origins[(from-start)/wordSize : (to-start+wordSize-1)/wordSize])
		}
	}
	if size/pageSize > uint64(len(s.pages)) {
		for number, p := range s.pages {
			wipe(p, number*pageSize)
		}
		return
	}
	for start := addr &^ (pageSize - 1); start < addr+size; start += pageSize {
		wipe(s.cached(start).page, start)
	}
}

// hasUndefined looks at no more than mostUndefined bytes.
func (s *shadow) hasUndefined(addr, size uint64) bool {
	for size = min(size, mostUndefined); size > 0; {
		part := min(size, wordSize)
		if s.load(addr, part).undefined != 0 {
			return true
		}
		addr, size = addr+part, size-part
	}
	return false
}
