package memcheck

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
)

// A trace is an instruction and the calls that led to it.
type trace struct {
	pc    uint64
	calls *machine.Frame
}

// A block is what one call of the allocator returned. It is immutable.
type block struct {
	machine.Object
	allocated, freed trace
}

func (b *block) isLive() bool { return b.freed.pc == 0 }

func (b *block) end() uint64 { return b.Start + b.Capacity }

// A span is the part of a block's memory that no later block has taken. Spans are
// disjoint, and form a treap that forks share.
type span struct {
	start, end  uint64
	block       *block
	left, right *span
	lease       memory.Lease
}

func (s *span) priority() uint64 {
	x := s.start * 0x9e3779b97f4a7c15
	return (x ^ x>>32) * 0xd6e8feb86659fd93
}

// over returns s with other children: s itself if the lease allows, or else a copy.
func (s *span) over(left, right *span, lease memory.Lease) *span {
	if s.lease != lease {
		return &span{s.start, s.end, s.block, left, right, lease}
	}
	s.left, s.right = left, right
	return s
}

// around returns the last span that starts at or before addr, and the one after it.
func (s *span) around(addr uint64) (before, after *span) {
	for s != nil {
		if s.start <= addr {
			before, s = s, s.right
		} else {
			after, s = s, s.left
		}
	}
	return before, after
}

// with adds a span that nothing else points to, in place of one with the same start.
func (s *span) with(added *span) *span {
	switch {
	case s == nil:
		return added
	case added.start == s.start:
		added.left, added.right = s.left, s.right
		return added
	case added.start < s.start:
		s = s.over(s.left.with(added), s.right, added.lease)
		if top := s.left; top.priority() > s.priority() {
			s.left, top.right = top.right, s
			return top
		}
	default:
		s = s.over(s.left, s.right.with(added), added.lease)
		if top := s.right; top.priority() > s.priority() {
			s.right, top.left = top.left, s
			return top
		}
	}
	return s
}

func (s *span) without(start uint64, lease memory.Lease) *span {
	switch {
	case start < s.start:
		return s.over(s.left.without(start, lease), s.right, lease)
	case start > s.start:
		return s.over(s.left, s.right.without(start, lease), lease)
	}
	return join(s.left, s.right, lease)
}

func join(left, right *span, lease memory.Lease) *span {
	switch {
	case left == nil:
		return right
	case right == nil:
		return left
	case left.priority() > right.priority():
		return left.over(left.left, join(left.right, right, lease), lease)
	}
	return right.over(join(left, right.left, lease), right.right, lease)
}

// A ledger is the checker's share of an address space. One that a space holds is replaced, not changed.
type ledger struct {
	spans     *span
	low, high uint64 // around every block there has been
	open      *openCall

	hasSymbolicSize bool // some block has had one
}

func ledgerOf(m *machine.Machine) ledger { return asLedger(m.Memory().Ledger()) }

// asLedger returns what an address space holds, which is nothing before the first block.
func asLedger(attached any) ledger {
	if l, ok := attached.(*ledger); ok {
		return *l
	}
	return ledger{}
}

func (l ledger) store(m *machine.Machine) {
	m.Memory().SetLedger(&l)
	m.Memory().Trust(l.open != nil)
}

// How far the forbidden zones around a block reach, if no other block comes first.
const (
	zoneBefore = 16
	zoneAfter  = 256
	// maxForbidden bounds the work for a large block that is freed and stays mapped.
	maxForbidden = 1 << 20
)

func (l *ledger) isNear(addr uint64) bool {
	return l.spans != nil && l.low-zoneAfter <= addr && addr <= l.high+zoneAfter
}

// blockAt returns the block, live or freed, that starts at addr.
func (l *ledger) blockAt(addr uint64) *block {
	if s, _ := l.spans.around(addr); s != nil && s.start == addr && s.block.Start == addr {
		return s.block
	}
	return nil
}

// nearest returns the block that an access most likely meant, or nil.
func (l *ledger) nearest(addr, size uint64) *block {
	before, after := l.spans.around(addr)
	switch {
	case before != nil && (addr < before.end || after == nil):
		return before.block
	case after == nil:
		return nil
	case before == nil || !before.block.isLive() && after.block.isLive():
		return after.block
	case !after.block.isLive() && before.block.isLive() || addr-before.end+addr+size <= after.start:
		return before.block
	}
	return after.block
}

// record enters a block, in place of whatever it overlaps.
func (l *ledger) record(b *block, lease memory.Lease) {
	const slack = 32 // an access this close to the new block is its overflow
	start, end := b.Start, max(b.end(), b.Start+1)
	for {
		old, _ := l.spans.around(end - 1)
		if old == nil || old.end <= start {
			break
		}
		if old.start != start {
			l.spans = l.spans.without(old.start, lease)
		}
		if old.end > end+slack {
			l.spans = l.spans.with(&span{start: end + slack, end: old.end, block: old.block, lease: lease})
		}
		if old.start < start {
			l.spans = l.spans.with(&span{start: old.start, end: start, block: old.block, lease: lease})
		}
		if old.start <= start {
			break
		}
	}
	if l.spans == nil {
		l.low = start
	}
	l.spans, l.low, l.high = l.spans.with(&span{start: start, end: end, block: b, lease: lease}), min(l.low, start), max(l.high, end)
}

// admit records a live block, and forbids what lies around it. Of a block of symbolic size,
// all that may not belong to it is forbidden too.
func (l *ledger) admit(m *machine.Machine, b *block) {
	mem := m.Memory()
	first, last := mem.RegionAt(b.Start), mem.RegionAt(max(b.end()-1, b.Start))
	if first == nil || last == nil {
		return // a corrupted allocator returns anything
	}
	l.record(b, mem.Lease())
	l.hasSymbolicSize = l.hasSymbolicSize || b.Size.Sym != nil
	low, high := max(b.Start-zoneBefore, first.Start), min(b.end()+zoneAfter, last.End)
	if last.Name != "[heap]" && last.Name != memory.SparseName {
		// The next page may be somebody else's, and musl even uses the spare ends of data segments.
		unit := uint64(memory.PageSize)
		if last.File != nil {
			unit = 16
		}
		low, high = max(low, b.Start&^(memory.PageSize-1)), min(high, (b.end()+unit-1)&^(unit-1))
	}
	if before, _ := l.spans.around(b.Start - 1); before != nil {
		low = max(low, before.end)
	}
	if _, after := l.spans.around(b.Start); after != nil && after.block.isLive() {
		high = min(high, after.start)
	} else if after != nil {
		high = min(high, after.end)
	}
	least := b.Capacity
	if b.Size.Sym != nil {
		least, _ = m.Solver().Bounds(m.State().Path(), b.Size.Sym)
	}
	mem.Forbid(low, b.Start-low)
	mem.Allow(b.Start, least)
	mem.Forbid(b.Start+least, high-b.Start-least)
}

// retire forbids what is left of a freed block.
func (l *ledger) retire(mem *memory.MMU, b *block) {
	for at := b.Start; at < b.end(); {
		s, next := l.spans.around(at)
		end := b.end()
		if s != nil && at < s.end && s.block.isLive() {
			at = s.end
			continue
		}
		if next != nil {
			end = min(end, next.start)
		}
		mem.Forbid(at, mem.Accessible(at, min(end-at, maxForbidden), memory.Read))
		at = end
	}
}
