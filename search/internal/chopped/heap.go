package chopped

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/internal/chopped/modref"
)

// From its first skipped call on, a path's blocks lie in arenas, far from where Linux maps anything.
// The first is the path's own. Each call has another, so no allocation depends on a skipped one.
const (
	arenasStart = 0x4000_0000_0000
	arenaSize   = 2 * world.MaxAddresses
	arenasEnd   = arenasStart + (mostCalls+1)*arenaSize
)

func isInArenas(addr uint64) bool { return arenasStart <= addr && addr < arenasEnd }

func arenaOf(c *call) modref.Range {
	start := arenasStart + uint64(c.id+1)*arenaSize
	return modref.Range{Start: start, End: start + arenaSize}
}

func rangeOf(b memcheck.Block) modref.Range {
	return modref.Range{Start: b.Start, End: b.Start + b.Capacity}
}

func mapArenas(mem *memory.MMU) bool {
	isFree := mem.IsFree(arenasStart, arenasEnd)
	if isFree {
		mem.Map(memory.Region{Start: arenasStart, End: arenasEnd, Perm: memory.Read | memory.Write, Name: memory.SparseName})
	}
	return isFree
}

// Places implements memcheck.Placer.
func (*chopper) Places(m *machine.Machine) bool { return len(recordOf(m.State()).calls) > 0 }

// Place implements memcheck.Placer.
func (*chopper) Place(m *machine.Machine, size, alignment uint64) uint64 {
	r := recordOf(m.State())
	arena := modref.Range{Start: arenasStart, End: arenasStart + arenaSize}
	var known []modref.Range
	if r.recovery != nil {
		arena, known = arenaOf(r.recovery.call), r.calls[r.recovery.call.id].blocks
	}
	start := (max(r.heapTop, arena.Start) + memcheck.Spacing + alignment - 1) &^ (alignment - 1)
	end := start + size
	// The room for a block of symbolic size shrinks as the path narrows, which must not move the next one.
	if r.placed < len(known) && known[r.placed].Start >= start {
		start = known[r.placed].Start
		end = max(start+size, known[r.placed].End)
	}
	if end > arena.End {
		giveUp(m, r)
	}
	r.heapTop = end
	r.placed++
	r.store(m.State())
	return start
}

// A delivery holds blocks that a recovery was the first to allocate. Each memory that comes after the call adopts them.
type delivery struct {
	from     *call
	blocks   []memcheck.Block
	previous *delivery
}

// deliver takes note of the blocks of the recovery that has just returned.
func (r *record) deliver(m *machine.Machine, h *history) {
	arena := arenaOf(h.call)
	blocks := memcheck.BlocksWithin(m.Memory(), arena.Start, arena.End)
	if len(blocks) <= len(h.blocks) {
		return
	}
	blocks, h.blocks = blocks[len(h.blocks):], slices.Clip(h.blocks)
	for _, b := range blocks {
		h.blocks = append(h.blocks, rangeOf(b))
	}
	r.deliveries = &delivery{h.call, blocks, r.deliveries}
}

// adopt gives the running memory the blocks that it lacks. Their content is watched, like all that a call may write.
func (r *record) adopt(m *machine.Machine) {
	const workPerBlock = 100
	for d := r.deliveries; d != r.adopted && r.latest != nil; d = d.previous {
		if d.from.id > r.latest.id {
			continue
		}
		memcheck.Adopt(m, d.blocks...)
		m.Spend(workPerBlock * uint64(len(d.blocks)))
		for _, b := range d.blocks {
			if b.IsLive() {
				m.Memory().Watch(b.Start, b.Capacity, true)
			}
		}
	}
	r.adopted = r.deliveries
}

// noteFreed frees a block that a skipped call has turned out to free.
func noteFreed(m *machine.Machine, freed memcheck.Block) {
	if b, ok := memcheck.BlockAround(m.Memory(), freed.Start); ok && b.IsLive() && b.Start == freed.Start {
		memcheck.Adopt(m, freed)
	}
}
