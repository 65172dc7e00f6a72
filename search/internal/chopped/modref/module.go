package modref

import (
	"debug/elf"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/effects"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/guest"
)

// A module has no effects if it is part of the runtime, whose functions are known by name only.
type module struct {
	*guest.Module
	effects *effects.Analysis
}

func (a *Analysis) moduleAt(addr uint64) *module {
	for _, m := range a.modules {
		if m.Holds(addr) {
			if m.effects == nil && !m.IsRuntime {
				m.effects = effects.New(m.Graph())
				// In a static program, these lead to most of libc.
				m.effects.IsOpaque = func(f *cfg.Function) bool { return !f.Returns || a.config.Allocator(m.Bias+f.Addr) != "" }
			}
			return m
		}
	}
	return nil
}

func (m *module) extent(addr uint64, isNamed bool) Range {
	r := span{int64(m.Start - m.Bias), int64(m.End-m.Bias) - 1}
	if m.effects != nil {
		r = r.within(bytesOf(m.effects.Extent(addr-m.Bias, isNamed)))
	} else if s, ok := m.File.SymbolAt(addr - m.Bias); ok && s.Size > 0 {
		return Range{Start: m.Bias + s.Addr, End: m.Bias + s.Addr + s.Size}
	}
	return Range{Start: m.Bias + uint64(r.lo), End: m.Bias + uint64(r.hi) + 1}
}

// libraryData returns the module's variables that the C library may write.
func (m *module) libraryData() (ranges []Range) {
	for _, s := range m.File.Segments {
		if s.Flags&elf.PF_W != 0 && (m.IsRuntime || m.File.Interpreter == "" && m.File.Needed == nil) {
			ranges = append(ranges, Range{Start: m.Bias + s.Addr, End: m.Bias + s.Addr + s.MemSize})
		}
	}
	for _, s := range m.File.Lookup("error_message_count") {
		ranges = append(ranges, Range{Start: m.Bias + s.Addr, End: m.Bias + s.Addr + s.Size})
	}
	return ranges
}

func (a *Analysis) isCode(addr uint64) bool {
	m := a.moduleAt(addr)
	if m == nil {
		return false
	}
	if !m.IsRuntime {
		return m.Graph().FunctionAt(addr-m.Bias) != nil
	}
	_, _, ok := m.File.Code(addr - m.Bias)
	return ok
}

// definitionOf finds a function that one module imports from another, unless that is part of the runtime.
func (a *Analysis) definitionOf(name string, importer *module) (uint64, bool) {
	for _, m := range a.modules {
		if symbols := m.File.Lookup(name); m != importer && len(symbols) > 0 && symbols[0].Func {
			return m.Bias + symbols[0].Addr, !m.IsRuntime
		}
	}
	return 0, false
}

// functionAt returns the function that starts at addr or, for one of the runtime's, a name of it.
func (a *Analysis) functionAt(addr uint64) (*function, string) {
	if f, ok := a.functions[addr]; ok {
		return f, ""
	}
	if name := a.config.Allocator(addr); name != "" {
		return nil, name
	}
	m := a.moduleAt(addr)
	if m == nil {
		return nil, ""
	}
	if m.IsRuntime {
		return nil, a.nameIn(m, addr)
	}
	source := m.Graph().FunctionAt(addr - m.Bias)
	switch {
	case source == nil:
		return nil, ""
	case source.Import != "":
		if definition, ok := a.definitionOf(source.Import, m); ok {
			return a.functionAt(definition)
		}
		return nil, source.Import
	}
	for _, b := range source.Blocks {
		a.work += workPerInstruction * uint64(b.Count)
	}
	a.functions[addr] = newFunction(m, source)
	return a.functions[addr], ""
}

func (a *Analysis) nameIn(m *module, addr uint64) string {
	if s, ok := m.File.SymbolAt(addr - m.Bias); ok && s.Addr == addr-m.Bias {
		return s.Name
	}
	symbols := m.File.Symbols()
	for i := range symbols {
		if symbols[i].Indirect {
			if site, ok := a.config.Program.Implementation(m.Module, symbols[i]); ok && site == m.Site(addr-m.Bias) {
				return symbols[i].Name
			}
		}
	}
	return ""
}

// findErrno returns how far errno lies from the thread pointer, or zero.
func (a *Analysis) findErrno() int64 {
	const name, budget = "__errno_location", 100
	i := slices.IndexFunc(a.modules, func(m *module) bool { return len(m.File.Lookup(name)) > 0 })
	process := a.config.Program.AtMain()
	if i < 0 || process == nil {
		return 0
	}
	m := machine.New(machine.Config{Code: machine.NewCode(nil)})
	_, addr, ok := m.Call(process, a.modules[i].Bias+a.modules[i].File.Lookup(name)[0].Addr, budget)
	if !ok {
		return 0
	}
	m.Enter(process, func() { addr -= m.Reg(ir.FSBase).Bits })
	return int64(addr)
}
