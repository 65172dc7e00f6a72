package cfg

import (
	"maps"
	"slices"
)

// A Slot is a word that the loader fills with the address of a function, in the GOT or in a table of the program's.
type Slot struct {
	Import   string   // the symbol that it is bound to, or
	Resolver uint64   // the function in this file that chooses what it holds (IFUNC)
	Calls    []*Block // the calls and jumps through it, those of PLT stubs too
	Escapes  bool     // the address may also be called from elsewhere
}

// Slots returns the file's slots, by address.
func (g *Graph) Slots() []Slot { return g.slots }

// A slotUse is what resolving calls has learnt of a slot.
type slotUse struct {
	calls   []*Block
	readers map[uint64]bool // the instructions that read it for those calls
}

func (b *builder) noteSlotCall(slot uint64, call *Block, readers ...index) {
	use := b.slotUses[slot]
	if use.readers == nil {
		use.readers = map[uint64]bool{}
	}
	for _, i := range readers {
		use.readers[b.at(i).addr] = true
	}
	use.calls = append(use.calls, call)
	b.slotUses[slot] = use
}

func (b *builder) listSlots() (slots []Slot) {
	addrs := slices.AppendSeq(slices.Collect(maps.Keys(b.imports)), maps.Keys(b.resolvers))
	slices.Sort(addrs)
	for _, addr := range addrs {
		use := b.slotUses[addr]
		isForeign := func(r reference) bool { return !use.readers[r.from] }
		escapes := b.inData[addr] || use.calls == nil || slices.ContainsFunc(b.graph.references.code.into(addr, 1), isForeign)
		slots = append(slots, Slot{Import: b.imports[addr], Resolver: b.resolvers[addr], Calls: use.calls, Escapes: escapes})
	}
	return slots
}
