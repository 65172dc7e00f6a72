package memory

import "cmp"

// An Origin is a space from which many short runs start, one after another. Each takes over the pages and
// chunks that those before it have written, and their entries in the TLB, so it seldom allocates or misses.
type Origin struct {
	base  Space
	owner *owner // of what the runs have written
	runs  int    // since that was new
	usual int    // the chunks that one run adds
}

// NewOrigin returns one for a space that nobody writes in place any more.
func NewOrigin(base Space) Origin { return Origin{base: base.Shared()} }

// Rewind returns the origin's content, for one holder to resume. spent is where the last such holder
// has left it, and must not be used again.
func (m *MMU) Rewind(o *Origin, spent Space) Space {
	// All that was ever taken over is restored each time, so what only a rare run writes must not stay for long.
	const mostRuns, fewChunks, mostGrowth = 128, 256, 8
	held := int(spent.chunks - o.base.chunks)
	if o.runs++; o.runs == 1 {
		o.usual = max(0, min(held, 2*o.usual+fewChunks))
	}
	if o.owner == nil || spent.owner != o.owner || o.runs == mostRuns || held > mostGrowth*o.usual+fewChunks {
		fresh := o.base
		o.owner, o.runs = new(owner), 0
		fresh.owner = o.owner
		return fresh
	}
	m.Resume(spent)
	if spent.layout != o.base.layout {
		m.forgetMappedSince(o.base)
	}
	m.space.layout, m.space.trusted, m.space.ledger = o.base.layout, o.base.trusted, o.base.ledger
	m.restore(m.space.root, o.base.root)
	return m.space
}

// forgetMappedSince leaves in the TLB only what an earlier space maps alike.
func (m *MMU) forgetMappedSince(earlier Space) {
	for _, r := range m.Regions() {
		alikeUpTo := r.Start
		if old := earlier.RegionAt(r.Start); old != nil && old.clip(r.Start, r.End) == r.clip(r.Start, old.End) {
			alikeUpTo = old.End
		}
		m.forget(alikeUpTo, r.End)
	}
}

// restore gives the owned pages of a subtree their original content. No page is ever removed, so the trees are alike but for leaves.
func (m *MMU) restore(p, original *page) {
	if p == nil || p.owner != m.space.owner {
		return
	}
	if original == nil {
		original = &page{}
	}
	if p.shadows != original.shadows {
		m.restoreShadows(p, original)
	}
	start := p.number << pageBits
	r := m.RegionAt(start)
	for i := range uint64(chunksPerPage) {
		addr := start + i<<ChunkBits
		switch isOwn := p.ownChunks&(1<<i) != 0; {
		case isOwn && r == nil:
			*p.chunks[i] = chunk{}
		case isOwn:
			content := m.content(r, original, addr)
			if m.code != nil {
				m.noteContent(addr, p.chunks[i], content)
			}
			*p.chunks[i] = *content
		case p.chunks[i] != original.chunks[i]:
			m.space.chunks += count(original.chunks[i]) - count(p.chunks[i])
			p.chunks[i] = original.chunks[i]
			m.forget(addr, addr+chunkSize)
		}
	}
	for i, child := range p.children {
		m.restore(child, original.children[i])
	}
}

func (m *MMU) restoreShadows(p, original *page) {
	for i := range uint64(chunksPerPage) {
		own, marks := p.shadowAt(i), original.shadowAt(i)
		if own == marks {
			continue
		}
		if p.ownShadows&(1<<i) != 0 && own.onlyForbids() && marks.onlyForbids() {
			// The next run will most likely mark its heap here too.
			own.forbidden, marks = cmp.Or(marks, &shadow{}).forbidden, own
		} else {
			p.shareShadow(i, marks)
		}
		m.noteMarks(p.number<<pageBits+i<<ChunkBits, marks)
		m.recache(p.number<<pageBits+i<<ChunkBits, marks)
	}
}

func count(c *chunk) int32 {
	if c == nil {
		return 0
	}
	return 1
}

// forget takes the chunks from start up to end out of the TLB.
func (m *MMU) forget(start, end uint64) {
	m.noteRemapping(start, end)
	evict := func(i uint64) {
		m.reads[i].tag, m.writes[i].tag = i<<ChunkBits^vacant, i<<ChunkBits^vacant
	}
	if start < end && (end-start)/chunkSize > uint64(len(m.filledReads)) {
		for _, i := range m.filledReads {
			if addr := m.reads[i].tag; start <= addr|Shadowed && addr&^Shadowed < end {
				evict(uint64(i))
			}
		}
		return
	}
	for addr := start; addr < end; addr += chunkSize {
		if i := m.slot(addr); m.reads[i].maps(addr) {
			evict(i)
		}
	}
}
