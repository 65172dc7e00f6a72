package effects

import (
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/lift"
	"github.com/binexec/binexec/lift/ir"
)

// An interpreter runs the blocks of one function on abstract values.
type interpreter struct {
	*state
	analysis *Analysis
	layout   *layout
	facts    *facts
	effects  *Set // of what has been run
	// unwinding says that callees' paths that do not return count too.
	unwinding bool

	values  []value         // of the statements of the latest unit
	sources [numGeneral]int // the statement of that unit whose value each register holds, or -1
	atCall  callSite        // the latest
}

// liftUntil returns the IR of b's instructions before end.
func (l *layout) liftUntil(b *cfg.Block, end uint64) (units []*ir.Block) {
	code, base, _ := l.graph.File.Code(b.Addr)
	end += l.bias
	opts := lift.Options{KeepFlags: true, StopBefore: func(addr uint64) bool { return addr >= end }}
	for addr := b.Addr + l.bias; addr < end; addr = units[len(units)-1].End {
		units = append(units, lift.Lift(code, base+l.bias, addr, opts))
	}
	return units
}

// runBlock runs b, whose IR is units, and the call that it ends in.
func (in *interpreter) runBlock(b *cfg.Block, units []*ir.Block) {
	for _, unit := range units {
		in.runUnit(unit)
	}
	switch {
	case b.Kind == cfg.Call:
		in.call(b)
		in.regs[ir.RSP] = in.regs[ir.RSP].plus(wordSize, wordSize)
	case b.Kind == cfg.TailCall:
		// What follows a conditional one starts from the state before it.
		before := in.clone()
		if offset, ok := in.regs[ir.RSP].frameOffset(); !ok || offset != 0 {
			in.loseTrack() // a jump to code that shares this frame
		}
		in.call(b)
		in.facts.noteResult(in.regs[ir.RAX], in.regs[ir.RDX])
		in.state = before
	case b.Kind == cfg.Return:
		in.facts.noteResult(in.regs[ir.RAX], in.regs[ir.RDX])
	case b.Unresolved:
		in.loseTrack()
	}
}

// loseTrack stands for code that may do anything with what it can see.
func (in *interpreter) loseTrack() {
	for r, v := range in.regs {
		if in.leak(v); ir.Reg(r) != ir.RSP {
			in.regs[r] = join(v, unknown(64))
		}
	}
	in.touch(loading, unknown(64), everywhere())
	in.touch(writing, unknown(64), everywhere())
	in.effects.add(anything())
}

func (in *interpreter) runUnit(unit *ir.Block) {
	in.values = append(in.values[:0], make([]value, len(unit.Stmts))...)
	for r := range in.sources {
		in.sources[r] = -1
	}
	if isRepeated(unit) {
		in.runRepeated(unit)
		return
	}
	for i := range unit.Stmts {
		in.values[i] = in.runStatement(unit, i)
	}
	switch unit.Exit.Kind {
	case ir.ExitSyscall:
		in.systemCall()
	case ir.ExitCPUID:
		in.setNumbers(ir.RAX, ir.RBX, ir.RCX, ir.RDX)
	case ir.ExitXGetBV, ir.ExitTimestamp:
		in.setNumbers(ir.RAX, ir.RDX)
	case ir.ExitUnknown:
		in.loseTrack()
	}
}

func (in *interpreter) setNumbers(regs ...ir.Reg) {
	for _, r := range regs {
		in.put(r, anyNumber(64))
	}
}

func (in *interpreter) runStatement(unit *ir.Block, i int) value {
	switch s := &unit.Stmts[i]; s.Kind {
	case ir.Const:
		return in.layout.constant(s.Literal, s.Width)
	case ir.Get:
		if s.Reg < numGeneral {
			in.sources[s.Reg] = i
		}
		return in.get(s.Reg)
	case ir.Put:
		if in.put(s.Reg, in.values[s.Args[0]]); s.Reg < numGeneral {
			in.sources[s.Reg] = int(s.Args[0])
		}
	case ir.Load:
		return in.load(in.values[s.Args[0]], s.Width)
	case ir.Store:
		in.store(in.values[s.Args[0]], in.values[s.Args[1]], s.Width)
	case ir.Compute:
		v := compute(unit, s, in.values)
		if v.roots&inModule != 0 && s.Width < 64 && in.layout.bias != 0 {
			return anyNumber(s.Width)
		}
		return v
	case ir.Packed, ir.Interleave, ir.SignBits, ir.Call, ir.Unspecified:
		for _, operand := range s.Operands() {
			in.leak(in.values[operand])
		}
		return unknown(s.Width)
	}
	return value{}
}

func (in *interpreter) get(r ir.Reg) value {
	switch {
	case r < numGeneral:
		return in.regs[r]
	case r == ir.FSBase || r == ir.GSBase:
		return somewhereIn(inLibrary)
	case r < ir.FirstWide:
		return anyNumber(64)
	}
	return unknown(64)
}

func (in *interpreter) put(r ir.Reg, v value) {
	in.effects.Registers.Add(r)
	switch {
	case r == ir.RSP && v.roots&inFrame != 0 && v.roots != inFrame: // alloca
		in.regs[r] = value{roots: inFrame, lo: lowest, hi: in.regs[r].hi}
	case r < numGeneral:
		in.regs[r] = v
	case r == ir.Direction:
		in.facts.setsDirection = true
	case r >= ir.FirstWide:
		in.leak(v)
	}
}

// isRepeated reports whether a unit is one round of a string instruction with a rep prefix.
func isRepeated(unit *ir.Block) bool {
	if unit.Exit.Kind != ir.ExitBranch || len(unit.Insts) != 1 || unit.Stmts[unit.Exit.Target].Literal != unit.Addr() {
		return false
	}
	for i := range unit.Stmts {
		if unit.Stmts[i].Kind == ir.Load {
			return true
		}
	}
	return false
}

// runRepeated runs all the rounds of a string instruction at once, which keeps the bound that its count gives.
func (in *interpreter) runRepeated(unit *ir.Block) {
	var size int64
	var stores bool
	var changed []ir.Reg
	for _, s := range unit.Stmts {
		switch s.Kind {
		case ir.Load, ir.Store:
			size, stores = int64(s.Width/8), stores || s.Kind == ir.Store
		case ir.Put:
			changed = append(changed, s.Reg)
		}
	}
	span := extent(multiply(in.regs[ir.RCX], number(size, size)))
	if in.facts.setsDirection {
		span = everywhere()
	}
	if stores && len(changed) == 2 { // stos moves one pointer and the count
		in.leak(in.regs[ir.RAX])
	}
	for _, r := range changed {
		if r != ir.RSI && r != ir.RDI {
			in.put(r, unknown(64))
			continue
		}
		how := loading
		if stores && r == ir.RDI {
			how = writing
		}
		in.touch(how, in.asPointer(in.regs[r]), span)
		in.put(r, in.regs[r].plus(span.Start, span.End))
	}
}

// extent returns the bytes that a count covers.
func extent(count value) Range {
	if count.isNatural() {
		return upTo(count.hi)
	}
	return upTo(highest)
}
