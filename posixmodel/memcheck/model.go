package memcheck

import (
	"math/bits"
	"syscall"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/world"
)

// A Placer is a machine.Deferrer that may stand in for the real allocator. Blocks are checked as ever.
type Placer interface {
	// Places reports whether the running state's allocator is modelled.
	Places(m *machine.Machine) bool
	// Place returns the address of zeroed memory that has never been used, with Spacing around it.
	Place(m *machine.Machine, size, alignment uint64) uint64
}

// Spacing is the room that a Placer leaves between blocks.
const Spacing = 32

// readyModel gets what a modelled call will read, since that may start the call again.
func readyModel(m *machine.Machine, l *ledger, f Function) {
	if f != Realloc {
		return
	}
	if old := l.blockAt(argument(m, 0)); old != nil && old.isLive() {
		m.Memory().Fill(old.Start, old.Capacity)
	}
}

// model performs a call of the allocator whose arguments have been checked.
func (g *guard) model(m *machine.Machine, l *ledger, c *openCall) {
	const typicalInstructions = 40
	var result uint64
	switch {
	case c.function == Free || c.function == Realloc && c.old != nil && c.wanted.Capacity == 0:
	case c.function == UsableSize:
		if c.old != nil {
			result = c.old.Capacity
		}
	default:
		if result = g.allocate(m, l, c); result == 0 && g.ErrnoOffset != 0 {
			m.Memory().Store(m.Reg(ir.FSBase).Bits+g.ErrnoOffset, 4, memory.Concrete(uint64(syscall.ENOMEM)))
		}
		if result == 0 && c.old != nil {
			l.record(c.old, m.Memory().Lease())
			c.freed = nil
		}
	}
	if c.freed != nil {
		l.retire(m.Memory(), c.freed)
	}
	switch {
	case c.function != PosixMemalign:
	case result == 0:
		result = uint64(syscall.ENOMEM)
	default:
		m.Memory().Store(c.resultAt, 8, memory.Concrete(result))
		result = 0
	}
	l.store(m)
	m.Charge(typicalInstructions)
	m.Return(memory.Concrete(result))
}

func (g *guard) allocate(m *machine.Machine, l *ledger, c *openCall) uint64 {
	first, second := m.Reg(ir.RDI).Bits, m.Reg(ir.RSI).Bits
	var alignment, excess uint64
	switch c.function {
	case Calloc:
		excess, _ = bits.Mul64(first, second)
	case Memalign:
		alignment = first
	case PosixMemalign:
		alignment = second
	case Valloc, Pvalloc:
		alignment = memory.PageSize
	}
	if excess != 0 || max(c.wanted.Capacity, alignment) >= world.MaxAddresses {
		return 0
	}
	fresh, mem := &block{Object: c.wanted, allocated: c.entered}, m.Memory()
	fresh.Start = g.placer.Place(m, fresh.Capacity, 1<<bits.Len64(max(alignment, 16)-1))
	if c.old != nil {
		mem.Trust(true) // a block of symbolic size is partly forbidden
		content, _ := mem.Read(c.old.Start, min(c.old.Capacity, fresh.Capacity))
		mem.Write(fresh.Start, content)
	}
	l.admit(m, fresh)
	return fresh.Start
}

// A Block is what one call of the allocator returned, as some address space knows it.
type Block struct{ *block }

// IsLive reports whether b has yet to be freed.
func (b Block) IsLive() bool { return b.isLive() }

// BlockAround returns the block, live or freed, that holds addr or ends there.
func BlockAround(mem *memory.MMU, addr uint64) (Block, bool) {
	if s, _ := asLedger(mem.Ledger()).spans.around(addr); s != nil && addr <= s.end {
		return Block{s.block}, true
	}
	return Block{}, false
}

// BlocksWithin returns the blocks that have a byte from start up to end, in order.
func BlocksWithin(mem *memory.MMU, start, end uint64) (blocks []Block) {
	spans := asLedger(mem.Ledger()).spans
	s, next := spans.around(start)
	if s == nil || s.end <= start {
		s = next
	}
	for ; s != nil && s.start < end; _, s = spans.around(s.start) {
		blocks = append(blocks, Block{s.block})
	}
	return blocks
}

// Adopt enters blocks of another address space into the running one, as live or as freed. It leaves their content.
func Adopt(m *machine.Machine, blocks ...Block) {
	l := ledgerOf(m)
	for _, b := range blocks {
		if l.admit(m, b.block); !b.isLive() {
			l.retire(m.Memory(), b.block)
		}
	}
	l.store(m)
}
