package effects

import (
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// A Base is what a value is counted from.
type Base uint8

// The bases.
const (
	Unknown Base = iota
	Number
	Frame  // the function's return address
	Module // objdump's address zero
)

// A Known bounds a value, from Lo to Hi inclusive.
type Known struct {
	Base   Base
	Lo, Hi int64
}

// IsExact reports whether k is one offset from the given base.
func (k Known) IsExact(base Base) bool { return k.Base == base && k.Lo == k.Hi }

func (v value) known() Known {
	switch v.roots {
	case 0:
		return Known{Number, v.lo, v.hi}
	case inFrame:
		return Known{Frame, v.lo, v.hi}
	case inModule:
		return Known{Module, v.lo, v.hi}
	}
	return Known{}
}

// A Unit is a piece of a block, with what is known of each statement's value.
type Unit struct {
	IR     *ir.Block
	Values []Known // nil for a string instruction with a rep prefix
	Call   *Call   // what such an instruction does, or the system call at the end
}

// A Detail is what the interpreter found in one block, for analyses that build on it.
type Detail struct {
	Units    []Unit
	Arrives  bool  // a path from it may return
	Returns  bool  // it is the end of such a path
	Lost     bool  // it may do anything
	SP, Exit Known // the stack pointer before it, and after its last instruction

	Callee   *cfg.Function // that it calls in this module
	Import   string        // or in another
	Call     *Call         // what that does, if it is a function of libc that the tables know
	Clobbers uop.RegSet    // by its call
}

// Details returns those of each of f's blocks. They are found anew each time.
func (a *Analysis) Details(f *cfg.Function) []Detail {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	settled := a.resultOf(f).facts
	s := solver{
		interpreter: interpreter{
			analysis: a, layout: a.layout,
			facts: &facts{frameEscapes: settled.frameEscapes, setsDirection: settled.setsDirection},
		},
		function: f,
	}
	s.prepare()
	s.solve()
	details := make([]Detail, len(f.Blocks))
	var arriving []*cfg.Block
	for _, b := range s.order {
		if details[b.Position] = s.detail(b); mayReturn(b) {
			arriving = append(arriving, b)
		}
	}
	for ; len(arriving) > 0; arriving = arriving[1:] {
		if d := &details[arriving[0].Position]; !d.Arrives && d.Units != nil {
			d.Arrives = true
			arriving = append(arriving, arriving[0].Preds...)
		}
	}
	return details
}

func (s *solver) detail(b *cfg.Block) Detail {
	s.state, s.effects = s.states[b.Position].clone(), new(Set)
	d := Detail{SP: s.regs[ir.RSP].known(), Returns: mayReturn(b), Lost: b.Kind == cfg.Switch && b.Unresolved}
	for _, unit := range s.units[b.Position] {
		d.Units = append(d.Units, s.detailOfUnit(unit))
		d.Lost = d.Lost || unit.Exit.Kind == ir.ExitUnknown
	}
	d.Exit = s.regs[ir.RSP].known()
	if b.Kind != cfg.Call && b.Kind != cfg.TailCall {
		return d
	}
	d.Lost = d.Lost || b.Kind == cfg.TailCall && d.Exit != Known{Base: Frame}
	d.Clobbers = ScratchRegisters()
	if d.Callee = calleeOf(b); d.Callee != nil {
		if !s.analysis.isOpaque(d.Callee) {
			d.Clobbers = s.analysis.functions[d.Callee.Index].returning.Registers
		}
		return d
	}
	s.call(b)
	d.Import = importOf(b)
	d.Call = s.analysis.libraryCall(d.Import, s.atCall)
	return d
}

func (s *solver) detailOfUnit(unit *ir.Block) Unit {
	u, before := Unit{IR: unit}, s.regs
	if s.runUnit(unit); isRepeated(unit) {
		u.Call = s.analysis.repeatedCall(unit, before[ir.RCX], s.facts.setsDirection)
		return u
	}
	for i, v := range s.values {
		u.Values = append(u.Values, v.known())
		if stmt := &unit.Stmts[i]; stmt.Kind == ir.Put && stmt.Reg == ir.RAX {
			before[ir.RAX] = s.values[stmt.Args[0]]
		}
	}
	if unit.Exit.Kind == ir.ExitSyscall {
		u.Call = s.analysis.kernelCall(before[ir.RAX], s.regs[ir.RDX])
	}
	return u
}

// Extent bounds the object in the module's data that a pointer belongs to. An address
// that an instruction names may be that of a later array less a constant.
func (a *Analysis) Extent(addr uint64, isNamed bool) Range {
	r := a.layout.around(int64(addr), int64(addr))
	switch _, hasSymbol := a.layout.symbolAt(int64(addr)); {
	case hasSymbol && isNamed && !a.layout.startsArray(int64(addr)):
		r.End = highest
	case !hasSymbol && !isNamed && a.layout.graph.NamedBelow(addr+1) != addr:
		// It is within an array, and the named address below may be that of a later element than the first.
		for _, section := range a.layout.sections {
			if section.Meets(r) {
				r.Start = min(r.Start, section.Start)
			}
		}
	}
	return r
}
