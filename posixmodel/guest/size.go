package guest

import (
	"debug/elf"

	"github.com/binexec/binexec/binexec/machine"
)

// largeCode is about what can be analysed before a user notices the wait.
const largeCode = 2 << 20

// CodeSize returns the bytes of the module's executable segments.
func (m *Module) CodeSize() (size int) {
	for _, s := range m.File.Segments {
		if s.Flags&elf.PF_X != 0 {
			size += int(s.FileSize)
		}
	}
	return size
}

// IsLarge reports whether the graphs of the Subjects take so long to recover that a search should ask only for those it needs.
func (p *Program) IsLarge() bool {
	size := 0
	for _, m := range p.Subjects() {
		size += m.CodeSize()
	}
	return size > largeCode
}

// HasGraph reports whether Graph has returned.
func (m *Module) HasGraph() bool { return m.hasGraph.Load() }

// MayStartFunction needs no graph. It is false outside the Subjects, and within what an unwind record or a symbol gives as a function.
func (p *Program) MayStartFunction(site machine.Site) bool {
	if m := p.Module(site.Path); m == nil || m.IsRuntime {
		return false
	}
	m, addr := p.locate(site)
	if m == nil {
		return false
	}
	if frame := m.unwindTable().Find(addr); frame != nil {
		return frame.Addr == addr
	}
	symbol, isNamed := m.File.SymbolAt(addr)
	return !isNamed || symbol.Addr == addr
}
