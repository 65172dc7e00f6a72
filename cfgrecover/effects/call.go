package effects

import (
	"strings"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/lift/ir"
)

// A callSite is what a callee starts with.
type callSite struct {
	args      [numArgs]value
	sp        value // at the return address
	stackArgs bool  // there may be more arguments above that
}

// calleeOf returns the function of this module that b calls, even through the PLT, or nil.
func calleeOf(b *cfg.Block) *cfg.Function {
	f := b.Callee
	if f != nil && f.Import != "" {
		f = f.Entry.Callee
	}
	if f == nil || f.Import != "" || f.Chooses {
		return nil
	}
	return f
}

func (in *interpreter) call(b *cfg.Block) {
	site := callSite{sp: in.regs[ir.RSP]}
	for i, r := range ir.ArgumentRegisters() {
		site.args[i] = in.regs[r]
	}
	offset, exact := site.sp.frameOffset()
	above := in.slotsIn(site.sp.bytes(Range{Start: wordSize, End: 2 * wordSize}))
	site.stackArgs = !exact || offset >= 0 || len(above) > 0 && above[0].roots != inCaller
	in.atCall = site
	in.useStack()
	if callee := calleeOf(b); callee != nil && !in.analysis.isOpaque(callee) {
		in.callFunction(in.analysis.functions[callee.Index], b.LandingPad != nil)
	} else {
		in.callLibrary(importOf(b))
	}
	if exact {
		_, dead := in.overlap(Range{Start: lowest, End: offset + wordSize})
		in.slots = in.slots[dead:]
	}
}

// importOf returns the name of the library function that b calls, if it has one.
func importOf(b *cfg.Block) string {
	if b.Callee != nil && b.Callee.Chooses {
		return strings.TrimSuffix(b.Callee.Name(), "@plt")
	}
	return b.Import
}

// useStack records the frames of a callee.
func (in *interpreter) useStack() {
	if sp := in.atCall.sp; sp.roots == inFrame {
		in.effects.Frame.Add(sp.bytes(Range{Start: lowest, End: 0}))
	} else {
		in.touch(writing, sp, Range{Start: lowest, End: 0})
	}
}

func (in *interpreter) callFunction(callee *function, caught bool) {
	effects := &callee.returning
	if caught || in.unwinding {
		effects = &callee.unwinding
	}
	// Pointers are loaded before they are overwritten.
	in.eachInCaller(&callee.loads, func(pointer value, r Range) { in.noteLoad(pointer, r) })
	for i, arg := range in.atCall.args {
		if callee.leakedArgs&inArg(i) != 0 {
			in.leak(arg)
		}
		if callee.usedArgs&inArg(i) != 0 {
			in.lend(arg)
		}
	}
	in.apply(effects)
	for r := range numGeneral {
		if effects.Registers.Has(r) {
			in.regs[r] = unknown(64)
		}
	}
	for i, r := range [...]ir.Reg{ir.RAX, ir.RDX} {
		if effects.Registers.Has(r) {
			if in.regs[r] = in.resultInCaller(callee.results[i]); caught {
				in.regs[r] = join(in.regs[r], unknown(64))
			}
		}
	}
}

// lend records that a callee uses a pointer.
func (in *interpreter) lend(v value) {
	in.facts.usedArgs |= v.roots & inArgs
	in.facts.frameIsLent = in.facts.frameIsLent || v.roots&inFrame != 0
	if v.roots&inModule != 0 {
		in.layout.expose(&in.facts.lentGlobals, v)
	}
}

// apply records a callee's effects in the caller's terms.
func (in *interpreter) apply(callee *Set) {
	in.eachInCaller(&callee.Reads, func(pointer value, r Range) { in.touch(scanning, pointer, r) })
	in.eachInCaller(&callee.Places, func(pointer value, r Range) { in.touch(writing, pointer, r) })
	in.effects.addShared(&callee.Places)
	in.effects.Reads.addShared(&callee.Reads)
	in.effects.addRegisters(callee.Registers)
	in.effects.MayHalt = in.effects.MayHalt || callee.MayHalt
	in.effects.callsBack = in.effects.callsBack || callee.callsBack
}

// eachInCaller visits those of a callee's places that may lie in the caller's frame or behind its arguments.
func (in *interpreter) eachInCaller(p *Places, visit func(pointer value, r Range)) {
	site := &in.atCall
	for i, ranges := range p.Args {
		for _, r := range ranges {
			visit(site.args[i], r)
		}
	}
	for _, r := range p.Frame {
		const farAbove = 1 << 12
		r = r.Within(Range{Start: wordSize, End: highest})
		if !r.IsEmpty() && (site.stackArgs || r.End < farAbove) {
			visit(site.sp, r)
		}
	}
	if p.Escaped {
		visit(unknown(64), everywhere())
	}
	if p.lent {
		for _, arg := range site.args {
			visit(arg, everywhere())
		}
	}
}

// resultInCaller rewrites what a callee returns in the caller's terms.
func (in *interpreter) resultInCaller(result value) value {
	if result.isNumber() {
		return result
	}
	v := result
	if v.roots &^= inArgs | inFrame; v.roots == 0 {
		v = anyNumber(64)
	}
	for i, arg := range in.atCall.args {
		if result.roots&inArg(i) != 0 && !arg.isNumber() {
			arg.mangled = arg.mangled || result.mangled
			v = join(v, arg.plus(result.lo, result.hi))
		}
	}
	return v
}

// callUnknown stands for a callee that may keep its arguments, and do anything to what has escaped.
func (in *interpreter) callUnknown() {
	for _, arg := range in.atCall.args {
		in.leak(arg)
	}
	if in.atCall.stackArgs {
		in.touch(loading, in.atCall.sp, Range{Start: wordSize, End: highest})
	}
	in.touch(loading, unknown(64), everywhere())
	in.touch(writing, unknown(64), everywhere())
	in.usesLibrary()
	in.usesKernel()
	in.effects.MayHalt, in.effects.callsBack = true, true
}

func (in *interpreter) usesLibrary() { in.effects.Library, in.effects.Reads.Library = true, true }

func (in *interpreter) usesKernel() { in.effects.Kernel, in.effects.Reads.Kernel = true, true }

func (in *interpreter) systemCall() {
	const sysRead, sysWrite, sysClose, sysLseek, sysExit, sysExitGroup = 0, 1, 3, 8, 60, 231
	in.atCall = callSite{}
	for i, r := range [...]ir.Reg{ir.RDI, ir.RSI, ir.RDX, ir.R10, ir.R8, ir.R9} {
		in.atCall.args[i] = in.regs[r]
	}
	in.usesKernel()
	result := anyNumber(64)
	switch in.regs[ir.RAX] {
	case number(sysRead, sysRead):
		in.writes(1, in.count(2))
	case number(sysWrite, sysWrite):
		in.scans(1, in.count(2))
	case number(sysClose, sysClose), number(sysLseek, sysLseek):
	case number(sysExit, sysExit), number(sysExitGroup, sysExitGroup):
		in.effects.MayHalt = true
	default:
		in.callUnknown()
		result = unknown(64)
	}
	in.setNumbers(ir.RCX, ir.R11)
	in.put(ir.RAX, result)
}
