package track

import (
	"debug/elf"
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/cfgrecover/elffile"
)

// A Module is the program, or a library other than the runtime, as it is loaded.
type Module struct {
	Name             string
	File             *elffile.File
	Debug            *debuginfo.Info
	Bias, Start, End uint64
}

// A Layout knows where a program's variables lie, and learns from all runs. It is safe for concurrent use.
type Layout struct {
	modules  []Module
	sections func() []section

	locals  sync.Map // by address of an instruction
	settled sync.Map // by Doubt
}

// A section holds variables, or the addresses of those that other modules define.
type section struct {
	Bounds
	isGOT      bool
	isAllKnown bool     // what lies between the variables is padding
	variables  []Bounds // in order, and disjoint
}

type local struct {
	debuginfo.Local
	description string
}

// NewLayout reads nothing until it is asked.
func NewLayout(modules []Module) *Layout {
	return &Layout{modules: modules, sections: sync.OnceValue(func() (sections []section) {
		for _, m := range modules {
			sections = append(sections, sectionsOf(m)...)
		}
		return sections
	})}
}

// sectionsOf leaves out those that a program may define, since it may walk over their variables as one array.
func sectionsOf(m Module) (sections []section) {
	file := m.File.ELF()
	if file == nil {
		return nil
	}
	variables, isComplete := m.Debug.Variables()
	for _, name := range [...]string{".bss", ".data", ".rodata", ".data.rel.ro", ".got"} {
		header := file.Section(name)
		if header == nil || header.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		s := section{isGOT: name == ".got", isAllKnown: isComplete && (name == ".bss" || name == ".data")}
		s.Bounds = Bounds{Start: m.Bias + header.Addr, End: m.Bias + header.Addr + header.Size, Name: fmt.Sprintf("the section %s of %s", name, m.Name)}
		for _, v := range variables {
			start, last := m.Bias+v.Addr, len(s.variables)-1
			if !s.holds(start, v.Size) {
				continue
			} else if last >= 0 && start < s.variables[last].End {
				s.variables[last].End = max(s.variables[last].End, start+v.Size)
			} else {
				s.variables = append(s.variables, Bounds{start, start + v.Size, v.Name + ", a global", true})
			}
		}
		sections = append(sections, s)
	}
	return sections
}

func (l *Layout) moduleAt(addr uint64) *Module {
	if i := slices.IndexFunc(l.modules, func(m Module) bool { return m.Start <= addr && addr < m.End }); i >= 0 {
		return &l.modules[i]
	}
	return nil
}

func (l *Layout) sectionAt(addr uint64) *section {
	sections := l.sections()
	for i := range sections {
		if sections[i].holds(addr, 1) {
			return &sections[i]
		}
	}
	return nil
}

func (l *Layout) isData(addr uint64) bool {
	s := l.sectionAt(addr)
	return s != nil && !s.isGOT
}

// globalAt is Tracker.boundsAt for a global.
func (l *Layout) globalAt(addr uint64) (b Bounds, isVoid bool) {
	s := l.sectionAt(addr)
	if s == nil || s.isGOT {
		// The .bss comes last, and the rest of its page is nothing's.
		return Bounds{}, slices.ContainsFunc(l.modules, func(m Module) bool { return addr >= m.End && addr/pageSize == m.End/pageSize })
	}
	i := sort.Search(len(s.variables), func(i int) bool { return s.variables[i].End > addr })
	if i < len(s.variables) && s.variables[i].Start <= addr {
		return s.variables[i], false
	}
	return s.Bounds, s.isAllKnown
}

// GlobalAround returns the bounds of the variable at an address, if they are known.
func (l *Layout) GlobalAround(addr uint64) (start, end uint64, isKnown bool) {
	b, _ := l.globalAt(addr)
	return b.Start, b.End, b.IsVariable
}

// localsAt returns the variables of the function around an instruction, and that as objdump prints it.
func (l *Layout) localsAt(pc uint64) (locals []local, addr uint64) {
	m := l.moduleAt(pc)
	if m == nil || !m.Debug.HasLocals() {
		return nil, 0
	}
	if known, ok := l.locals.Load(pc); ok {
		return known.([]local), pc - m.Bias
	}
	for _, v := range m.Debug.Locals(pc - m.Bias) {
		locals = append(locals, local{v, v.Name + ", a local of " + v.Function})
	}
	l.locals.Store(pc, locals)
	return locals, pc - m.Bias
}

func (l *Layout) confirm(d Doubt) {
	if !l.IsSettled(d) {
		l.settled.Store(d, true)
	}
}

// IsSettled reports whether some run has shown which object an address is of. A run with that doubt now has an error.
func (l *Layout) IsSettled(d Doubt) bool {
	_, ok := l.settled.Load(d)
	return ok
}

// HasGlobals reports whether symbols give the bounds of all globals of the program itself.
func (l *Layout) HasGlobals() bool {
	_, isComplete := l.modules[0].Debug.Variables()
	return isComplete
}

// HasLocals reports whether the program itself has DWARF.
func (l *Layout) HasLocals() bool { return l.modules[0].Debug.HasLocals() }
