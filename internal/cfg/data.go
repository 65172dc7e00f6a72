package cfg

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
