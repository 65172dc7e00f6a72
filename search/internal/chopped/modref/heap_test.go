package modref_test

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/internal/chopped/modref"
)

// The tests' allocator never reuses memory. Its first word is the number of bytes in use, and a block follows its size.
const (
	heapStart  = 0x2000_0000_0000
	heapSize   = 1 << 28
	header     = 16
	firstBlock = heapStart + header
)

func word(m *machine.Machine, addr uint64) uint64 {
	v, _ := m.Memory().Load(addr, 8)
	return v.Bits
}

func heapEnd(m *machine.Machine) uint64 { return firstBlock + word(m, heapStart) }

func footprint(size uint64) uint64 { return header + (size+header-1)&^(header-1) }

func allocate(m *machine.Machine, size uint64) uint64 {
	if m.Memory().RegionAt(heapStart) == nil {
		m.Memory().Map(memory.Region{Start: heapStart, End: heapStart + heapSize, Perm: memory.Read | memory.Write})
	}
	at := heapEnd(m)
	m.Memory().Store(at, 8, memory.Concrete(size))
	m.Memory().Store(heapStart, 8, memory.Concrete(at+footprint(size)-firstBlock))
	return at + header
}

func blockAt(m *machine.Machine, addr uint64) (modref.Range, bool) {
	for at := uint64(firstBlock); at < heapEnd(m) && addr > at; at += footprint(word(m, at)) {
		if block := (modref.Range{Start: at + header, End: at + header + word(m, at)}); addr <= block.End {
			return block, true
		}
	}
	return modref.Range{}, false
}

func allocatorHooks(program *guest.Program) (hooks map[machine.Site][]machine.Hook, names map[uint64]string) {
	hooks, names = map[machine.Site][]machine.Hook{}, map[uint64]string{}
	for name, function := range map[string]func(m *machine.Machine, x, y uint64) uint64{
		"malloc":        func(m *machine.Machine, size, _ uint64) uint64 { return allocate(m, size) },
		"calloc":        func(m *machine.Machine, count, size uint64) uint64 { return allocate(m, count*size) },
		"aligned_alloc": func(m *machine.Machine, _, size uint64) uint64 { return allocate(m, size) },
		"free":          func(*machine.Machine, uint64, uint64) uint64 { return 0 },
		"realloc": func(m *machine.Machine, old, size uint64) uint64 {
			block := allocate(m, size)
			content, _ := m.Memory().Read(old, min(size, word(m, old-header)))
			m.Memory().Write(block, content)
			return block
		},
	} {
		for _, module := range program.Modules() {
			for _, symbol := range module.File.Lookup(name) {
				names[module.Bias+symbol.Addr] = name
				hooks[module.Site(symbol.Addr)] = []machine.Hook{func(m *machine.Machine) {
					m.Return(memory.Concrete(function(m, m.Reg(ir.RDI).Bits, m.Reg(ir.RSI).Bits)))
				}}
			}
		}
	}
	return hooks, names
}
