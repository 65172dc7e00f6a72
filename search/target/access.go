package target

import (
	"slices"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/backtrace"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
)

// A badAccess is the one beyond a global or local variable that a report describes. Such an access lands
// in some other object and harms nothing that a run would show, so it is checked for where the report has it.
type badAccess struct {
	backtrace.Access
	variables
	module *guest.Module
	checks map[uint64][]check // by the address of a run
}

// A check gives the condition that the running state makes an overrun.
type check struct {
	frame     world.Frame // the innermost
	condition func(p probe, o overrun) *expr.Expr
}

// newBadAccess returns nil if this build does not show where the variable is, or the access would stay inside it.
func newBadAccess(program *guest.Program, reported backtrace.Access, levels []Level) *badAccess {
	m := program.Module(levels[0].Module)
	a := &badAccess{Access: reported, module: m, checks: map[uint64][]check{}}
	a.locals = map[uint64][]localOverrun{}
	for _, in := range instructionsIn(m, levels[0].Spans) {
		a.addOperandChecks(&in)
		a.addCallChecks(&in)
	}
	isIndex, isGlobal := a.Variable == "", a.Variable != "" && a.Owner == ""
	for _, checks := range a.checks {
		for _, c := range checks {
			if _, isKnown := a.locals[m.Bias+inProgress(c.frame)]; !isGlobal && !isKnown {
				a.addLocals(a.Access, m, inProgress(c.frame))
			}
		}
	}
	switch {
	case isIndex:
		a.addGlobalsOf(a.Access, m, levels[0].Spans[0].Start)
	case isGlobal:
		for _, home := range program.Subjects() {
			a.addNamedGlobals(a.Access, home)
		}
	default:
		a.addCallersLocals(program, levels[1:])
	}
	if len(a.checks) == 0 || len(a.globals)+len(a.locals) == 0 {
		return nil
	}
	return a
}

func (a *badAccess) addCallersLocals(program *guest.Program, levels []Level) {
	seen := map[Place]bool{}
	for _, l := range levels {
		m := program.Module(l.Module)
		for _, call := range callsIn(m, l.Spans) {
			if p := (Place{m, call.End - 1}); !seen[p] {
				seen[p] = true
				a.addLocals(a.Access, m, p.Addr)
			}
		}
	}
}

func (a *badAccess) add(addr uint64, frame world.Frame, condition func(probe, overrun) *expr.Expr) {
	frame.Module = a.module.Path
	a.checks[a.module.Bias+addr] = append(a.checks[a.module.Bias+addr], check{frame, condition})
}

// admits reports whether an access is in the report's direction.
func (a *badAccess) admits(reads, writes bool) bool {
	return reads && !a.Writes || writes && !a.Reads
}

func (a *badAccess) places() []Place {
	var addrs []uint64
	for addr := range a.checks {
		addrs = append(addrs, addr-a.module.Bias)
	}
	slices.Sort(addrs)
	return placesIn(a.module, addrs)
}

// isMade reports whether the running state makes the access. It may fork.
func (a *badAccess) isMade(m *machine.Machine, stack *CallStack) bool {
	p := probe{m, m.Exprs()}
	made := p.Bool(false)
	for _, c := range a.checks[m.PC()] {
		if stack.hasCallers(m, c.frame) {
			for _, o := range a.live(m, a.module.Bias+inProgress(c.frame)) {
				made = p.Or(made, c.condition(p, o))
			}
		}
	}
	return m.Branch(made)
}

func (a *badAccess) addOperandChecks(in *instruction) {
	for i, arg := range in.Args {
		mem, isMemory := arg.(x86asm.Mem)
		isDirect := mem.Index == 0 && slices.Contains([]x86asm.Reg{0, x86asm.RIP, x86asm.RSP}, mem.Base)
		if !isMemory || isDirect || in.Segment != 0 || !a.admits(in.uses(i)) {
			continue
		}
		o := operand{Mem: mem, size: uint64(max(in.MemBytes, 1)), isRepeated: in.Repeat != 0 && mem.Segment != 0, needsOrigin: a.Variable == ""}
		if mem.Index == 0 {
			o.addend = addend(a.module, in, mem.Base)
		}
		a.add(in.addr, world.Frame{Location: world.Location{Address: in.addr}, Exact: true}, o.overruns)
	}
}

// An operand is one in memory.
type operand struct {
	x86asm.Mem
	size        uint64
	isRepeated  bool
	addend      x86asm.Reg // that is part of Base
	needsOrigin bool       // the variable is a guess, so the address must be seen to come from it
}

// overruns tells an overrun from a sound access to the variable's neighbour by the pointer that the address is made from.
func (op operand) overruns(p probe, o overrun) *expr.Expr {
	const lowestAddress = 1 << 16 // a displacement may be an array's, in a program at a fixed address
	base, index, offset := p.register(op.Base), p.register(op.Index), p.Const(uint64(op.Disp), 64)
	size := p.Const(op.size, 64)
	if op.isRepeated {
		size = p.Binary(bv.Mul, size, p.register(x86asm.RCX))
	}
	touches := p.touches(o, p.Add(p.Add(base, offset), p.Binary(bv.Mul, index, p.Const(uint64(op.Scale), 64))), size)
	isFramed := op.Base == x86asm.RSP || op.Base == x86asm.RBP && p.isFramePointer()
	var origins []*expr.Expr
	switch {
	case op.Index != 0 && isFramed:
		origins = []*expr.Expr{p.Add(base, offset)}
	case op.Index != 0:
		origins = []*expr.Expr{p.Add(base, offset), base, index, offset}
	case op.addend != 0:
		origins = []*expr.Expr{p.register(op.addend), p.Sub(base, p.register(op.addend))}
	case isFramed:
	case op.Disp >= lowestAddress:
		origins = []*expr.Expr{offset, base}
	case op.needsOrigin:
		origins = []*expr.Expr{base}
	default:
		return touches
	}
	isFromIt := p.Bool(false)
	for _, origin := range origins {
		isFromIt = p.Or(isFromIt, p.isInside(o, origin))
	}
	return p.And(touches, isFromIt)
}

// A probe makes conditions on the running state.
type probe struct {
	m *machine.Machine
	*expr.Builder
}

// register returns zero for none.
func (p probe) register(r x86asm.Reg) *expr.Expr {
	if r < x86asm.RAX || r > x86asm.R15 {
		return p.Const(0, 64)
	}
	return p.m.Reg(ir.RAX+ir.Reg(r-x86asm.RAX)).Expr(p.Builder, 64)
}

func (p probe) isFramePointer() bool {
	f, rbp := p.m.CallStack(), p.m.Reg(ir.RBP)
	return f != nil && rbp.Sym == nil && rbp.Bits == f.SP-8
}

func (p probe) isInside(o overrun, addr *expr.Expr) *expr.Expr {
	return p.Ult(p.Sub(addr, p.Const(o.start, 64)), p.Const(o.size, 64))
}

// touches is the condition that size bytes at addr overlap those of the report.
func (p probe) touches(o overrun, addr, size *expr.Expr) *expr.Expr {
	bad := p.Const(o.start+o.offset, 64)
	startsThere := p.And(p.Ult(p.Sub(addr, bad), p.Const(o.span, 64)), p.Not(p.EqConst(size, 0)))
	return p.Or(p.Ult(p.Sub(bad, addr), size), startsThere)
}
