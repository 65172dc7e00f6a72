package modref

import (
	"github.com/binexec/binexec/cfgrecover/effects"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// addUnit returns where the unit jumps to.
func (b *builder) addUnit(p position, u *effects.Unit) (target term) {
	regs := b.ends[p.block.Position]
	for i := range u.IR.Stmts {
		if s := &u.IR.Stmts[i]; s.Kind == ir.Put {
			b.changes.Add(s.Reg)
		}
	}
	if u.Values == nil && u.Call != nil {
		c := b.addCall(p, term{})
		regs[ir.RDI], regs[ir.RSI] = c.args[0].plus(anywhere()), c.args[1].plus(anywhere())
		return term{}
	}
	terms := make([]term, len(u.IR.Stmts))
	for i := range u.IR.Stmts {
		terms[i] = b.addStatement(position{p.block, p.unit, i}, u, terms)
	}
	for _, r := range setByExit(u.IR) {
		b.changes.Add(r)
	}
	if u.IR.Exit.Kind == ir.ExitSyscall {
		if b.addCall(p, term{}); u.Call == nil {
			b.doubt = "the system call at " + b.module.Describe(u.IR.End-2) + " is not known"
		}
	}
	if u.IR.Exit.HasTarget() {
		return terms[u.IR.Exit.Target]
	}
	return term{}
}

// setByExit returns the registers that a unit changes with no statement.
func setByExit(unit *ir.Block) []ir.Reg {
	switch unit.Exit.Kind {
	case ir.ExitSyscall:
		return []ir.Reg{ir.RAX, ir.RCX, ir.R11}
	case ir.ExitCPUID:
		return []ir.Reg{ir.RAX, ir.RBX, ir.RCX, ir.RDX}
	case ir.ExitXGetBV, ir.ExitTimestamp:
		return []ir.Reg{ir.RAX, ir.RDX}
	}
	return nil
}

func (b *builder) addStatement(p position, u *effects.Unit, terms []term) term {
	s, known := &u.IR.Stmts[p.stmt], u.Values[p.stmt]
	isLast := int(s.Inst) == len(u.IR.Insts)-1 // return addresses are left out
	var t term
	switch s.Kind {
	case ir.Put:
		b.ends[p.block.Position][s.Reg] = terms[s.Args[0]]
		return term{}
	case ir.Store:
		if s.Width == 64 {
			t = terms[s.Args[1]]
		}
		if !isLast || u.IR.Exit.Kind != ir.ExitCall {
			b.transfers = append(b.transfers, transfer{p, terms[s.Args[0]], t, int64(s.Width / 8), true})
		}
		return term{}
	case ir.Load:
		if isLast && u.IR.Exit.Kind == ir.ExitReturn {
			return term{}
		}
		if s.Width == 64 && !known.IsExact(effects.Frame) && !isSmall(known) {
			t.node = b.newNode()
		}
		b.transfers = append(b.transfers, transfer{p, terms[s.Args[0]], t, int64(s.Width / 8), false})
	}
	// Of all pointers, only those into a program at a fixed address fit in 32 bits.
	isFixed := !b.module.File.PIE
	switch {
	case known.IsExact(effects.Frame), s.Kind == ir.Get && s.Reg == ir.RSP:
		return b.inFrame(known)
	case isSmall(known), s.Width < 32, s.Width < 64 && !isFixed:
		return term{}
	case s.Kind == ir.Const && (known.Base == effects.Module || isFixed && b.module.Holds(s.Literal)):
		return b.seed(anchor{object{kind: named}, known.Lo + int64(b.module.Bias)})
	case s.Kind == ir.Get && s.Reg == ir.FSBase:
		return b.seed(anchor{object: object{kind: thread}})
	case s.Kind == ir.Get && (s.Reg <= ir.R15 || s.Reg >= ir.FirstWide):
		return b.get(p.block, s.Reg)
	case s.Kind == ir.Compute || s.Kind == ir.Packed:
		return b.compute(s, u.Values, terms)
	}
	return t
}

func isSmall(k effects.Known) bool {
	const belowAnyMapping = 1 << 16
	return k.Base == effects.Number && k.Lo > -belowAnyMapping && k.Hi < belowAnyMapping
}

func (b *builder) compute(s *ir.Stmt, values []effects.Known, terms []term) term {
	const maxScale = 3
	x, y := s.Args[0], s.Args[1]
	switch {
	case s.Kind == ir.Packed:
	case s.Op == bv.Add:
		return b.either(terms[x].plus(boundsOf(values[y])), terms[y].plus(boundsOf(values[x])))
	case s.Op == bv.Sub:
		return terms[x].plus(boundsOf(values[y]).negated())
	case s.Op == bv.Select:
		return b.either(terms[y], terms[s.Args[2]])
	case s.Op == bv.ZExt || s.Op == bv.SExt || s.Op == bv.Extract:
		return terms[x]
	case s.Op == bv.And && isSmall(values[y]) && values[y].Hi < 0:
		return terms[x].plus(span{values[y].Lo + 1, 0})
	case s.Op == bv.Mul, s.Op == bv.Shl && isSmall(values[y]) && values[y].Hi <= maxScale:
		return term{}
	}
	var t term
	for _, operand := range s.Operands() {
		t = b.either(t, terms[operand].plus(anywhere()))
	}
	return t
}
