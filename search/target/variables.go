package target

import (
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/backtrace"
	"github.com/binexec/binexec/posixmodel/guest"
)

// An overrun is a variable of a run, with the bytes outside it that a report says were touched.
type overrun struct {
	start, size  uint64
	offset, span uint64 // the offset may be negative
}

// variables holds those that a report may mean.
type variables struct {
	globals []overrun
	// locals are by the address of the run at which their frame is: an instruction, or a return address less one.
	locals map[uint64][]localOverrun
}

type localOverrun struct {
	overrun
	anchor debuginfo.Anchor // which start is counted from
}

// overrunOf returns false if the reported access would not leave a variable of this size.
func overrunOf(a backtrace.Access, start, size uint64) (overrun, bool) {
	o := overrun{start, size, uint64(a.Offset), 1}
	if a.Variable == "" {
		if a.Length <= 0 || size%uint64(a.Length) != 0 {
			return o, false
		}
		o.span = size / uint64(a.Length)
		o.offset = uint64(a.Index) * o.span
	}
	return o, size > 0 && o.offset >= size
}

func (v *variables) addGlobal(a backtrace.Access, m *guest.Module, s elffile.Symbol) {
	if o, ok := overrunOf(a, m.Bias+s.Addr, s.Size); ok && !s.Func && !slices.Contains(v.globals, o) {
		v.globals = append(v.globals, o)
	}
}

// addNamedGlobals also finds a function's static variable, which gcc calls "name.1" and clang "function.name".
func (v *variables) addNamedGlobals(a backtrace.Access, m *guest.Module) {
	bare := a.Variable[strings.LastIndexAny(a.Variable, ":.")+1:]
	for _, s := range m.File.Symbols() {
		if !s.Func && strings.Contains(s.Name, bare) {
			if slices.Contains(strings.FieldsFunc(debuginfo.Demangle(s.Name), func(c rune) bool { return c == '.' || c == ':' }), bare) {
				v.addGlobal(a, m, s)
			}
		}
	}
}

// addGlobalsOf adds those that the function at addr refers to.
func (v *variables) addGlobalsOf(a backtrace.Access, m *guest.Module, addr uint64) {
	for _, in := range instructionsIn(m, spansOf(holdersOf(m, []uint64{addr}))) {
		for _, arg := range in.Args {
			var at uint64
			switch arg := arg.(type) {
			case x86asm.Imm:
				at = uint64(arg)
			case x86asm.Mem:
				if at = uint64(arg.Disp); arg.Base == x86asm.RIP {
					at += in.end()
				}
			}
			if s, ok := m.File.SymbolAt(at); ok {
				v.addGlobal(a, m, s)
			}
		}
	}
}

// addLocals adds those of a frame at addr. Of several with the report's name, it prefers that of the report's function.
func (v *variables) addLocals(a backtrace.Access, m *guest.Module, addr uint64) {
	locals := slices.DeleteFunc(slices.Clone(m.Debug.Locals(addr)), func(l debuginfo.Local) bool {
		return !l.IsVisibleAt(addr) || a.Variable != "" && l.Name != a.Variable
	})
	isOthers := func(l debuginfo.Local) bool { return !isSameFunction(l.Function, a.Owner) }
	if owned := slices.DeleteFunc(slices.Clone(locals), isOthers); len(owned) > 0 {
		locals = owned
	}
	for _, l := range locals {
		if o, ok := overrunOf(a, uint64(l.Offset), l.Size); ok {
			v.locals[m.Bias+addr] = append(v.locals[m.Bias+addr], localOverrun{o, l.Anchor})
		}
	}
}

func isSameFunction(a, b string) bool {
	x, y := spellings(a), spellings(b)
	return x[len(x)-1] == y[len(y)-1]
}

// live returns the variables of the running state, whose innermost frame is at pc.
func (v *variables) live(m *machine.Machine, pc uint64) []overrun {
	const word = 8
	found := slices.Clip(v.globals)
	sp := m.Reg(ir.RSP)
	for f := m.CallStack(); f != nil && sp.Sym == nil; pc, sp.Bits, f = f.Return-1, f.SP+word, f.Caller {
		for _, l := range v.locals[pc] {
			if l.anchor == debuginfo.FrameTop {
				l.start += f.SP + word
			} else {
				l.start += sp.Bits
			}
			found = append(found, l.overrun)
		}
	}
	return found
}
