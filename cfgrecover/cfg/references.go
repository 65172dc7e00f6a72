package cfg

import (
	"cmp"
	"slices"
	"sort"
)

// A reference is an instruction or a pointer at from that names the address to.
type reference struct{ from, to uint64 }

// references are sorted by what they refer to.
type references []reference

func (refs references) sort() {
	slices.SortFunc(refs, func(a, b reference) int { return cmp.Or(cmp.Compare(a.to, b.to), cmp.Compare(a.from, b.from)) })
}

func (refs references) below(addr uint64) int {
	return sort.Search(len(refs), func(i int) bool { return refs[i].to >= addr })
}

func (refs references) into(addr, size uint64) references {
	refs = refs[refs.below(addr):]
	return refs[:sort.Search(len(refs), func(i int) bool { return refs[i].to-addr >= size })]
}

// floor returns the highest address up to addr that is referred to, or zero.
func (refs references) floor(addr uint64) uint64 {
	if i := refs.below(addr + 1); i > 0 {
		return refs[i-1].to
	}
	return 0
}

type referenceIndex struct{ code, data references }

const (
	maxIndirections = 3
	maxTableBytes   = 1 << 16
)

// References returns the instructions that refer to the size bytes at addr, by address. They
// may do so directly, or by naming a table that holds a pointer to them, such as an array of strings.
func (g *Graph) References(addr, size uint64) []uint64 {
	var found []uint64
	seen := map[uint64]bool{}
	var collect func(addr, size uint64, depth int)
	collect = func(addr, size uint64, depth int) {
		for _, ref := range g.references.code.into(addr, size) {
			found = append(found, ref.from)
		}
		if depth == maxIndirections {
			return
		}
		for _, pointer := range g.references.data.into(addr, size) {
			// A table is taken to start at the nearest address that anything names.
			table := max(g.references.code.floor(pointer.from), g.references.data.floor(pointer.from))
			if pointer.from-table < maxTableBytes && !seen[table] {
				seen[table] = true
				collect(table, 1, depth+1)
			}
		}
	}
	collect(addr, size, 0)
	slices.Sort(found)
	return slices.Compact(found)
}

// Pointees returns the addresses that the file's data holds once it is loaded, in order.
// In a program at a fixed address, they are all the words that look like addresses.
func (g *Graph) Pointees() []uint64 {
	addrs := make([]uint64, len(g.references.data))
	for i, ref := range g.references.data {
		addrs[i] = ref.to
	}
	return addrs
}

// NamedBelow returns the highest address below addr that an instruction or a pointer names, or zero.
func (g *Graph) NamedBelow(addr uint64) uint64 {
	return max(g.references.code.floor(addr-1), g.references.data.floor(addr-1))
}
