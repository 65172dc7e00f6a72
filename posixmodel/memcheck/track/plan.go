package track

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A plan is what can be told of a block's statements before they run.
type plan struct {
	code      *ir.Block
	steps     []step
	isSubject bool
	// startsBinding says that it looks like the first entry of a PLT, which pushes a word of the GOT and jumps through the next.
	startsBinding bool
	compared      []ir.Value // a value and a constant, for the branch
	run           uint32     // in which the steps' origins were made
}

type step struct {
	role     role
	operands uint8
	origin   origin // of a statement that takes a global's address
	// laterOffset is the constant that the block goes on to add to a sum.
	laterOffset uint64
}

type role uint8

const (
	plain         role = iota
	takesGlobal        // a constant, or a load from the GOT
	loadsCanary        // from the thread's block
	savesRegister      // stores one that a function must keep for its caller
)

func (p *plan) addrOf(stmt int) uint64 { return p.code.Insts[p.code.Stmts[stmt].Inst] }

func (t *Tracker) planOf(u *machine.Unit) *plan {
	if u.ID() >= len(t.plans) {
		t.plans = append(t.plans, make([]*plan, u.ID()+1-len(t.plans))...)
	}
	p := t.plans[u.ID()]
	if p == nil {
		p = newPlan(u.IR, t.layout)
		t.plans[u.ID()] = p
	}
	if p.run != t.run {
		for i := range p.steps {
			p.steps[i].origin = none
		}
		p.run = t.run
	}
	return p
}

func newPlan(code *ir.Block, layout *Layout) *plan {
	const canaryOffset = 0x28
	p := &plan{code: code, steps: make([]step, len(code.Stmts)), isSubject: layout.moduleAt(code.Addr()) != nil}
	for i := range code.Stmts {
		s, step := &code.Stmts[i], &p.steps[i]
		first, second := &code.Stmts[s.Args[0]], &code.Stmts[s.Args[1]]
		step.operands = uint8(len(s.Operands()))
		switch {
		case s.Kind == ir.Const && s.Width == 64 && p.isSubject && layout.isData(s.Literal):
			step.role = takesGlobal
		case s.Kind == ir.Load && first.Kind == ir.Const && s.Width == 64:
			if section := layout.sectionAt(first.Literal); section != nil && section.isGOT {
				step.role = takesGlobal
			}
		case s.Kind == ir.Load && addsConstant(code, first) && code.Stmts[first.Args[1]].Literal == canaryOffset:
			if base := &code.Stmts[first.Args[0]]; base.Kind == ir.Get && base.Reg == ir.FSBase {
				step.role = loadsCanary
			}
		case s.Kind == ir.Store && second.Kind == ir.Get && slices.Contains([]ir.Reg{ir.RBX, ir.RBP, ir.R12, ir.R13, ir.R14, ir.R15}, second.Reg):
			step.role = savesRegister
		case addsConstant(code, s):
			p.steps[s.Args[0]].laterOffset = second.Literal
		}
	}
	if code.Exit.Kind == ir.ExitJump && code.Stmts[code.Exit.Target].Kind == ir.Load {
		slot := &code.Stmts[code.Stmts[code.Exit.Target].Args[0]]
		p.startsBinding = slot.Kind == ir.Const && slices.ContainsFunc(code.Stmts, func(s ir.Stmt) bool {
			return s.Kind == ir.Load && code.Stmts[s.Args[0]].Kind == ir.Const && code.Stmts[s.Args[0]].Literal == slot.Literal-wordSize
		})
	}
	if code.Exit.Kind == ir.ExitBranch && p.isSubject {
		p.markCounter(code.Exit.Cond)
	}
	return p
}

func addsConstant(code *ir.Block, s *ir.Stmt) bool {
	return s.Kind == ir.Compute && s.Op == bv.Add && code.Stmts[s.Args[1]].Kind == ir.Const
}

func (p *plan) markCounter(cond ir.Value) {
	s := &p.code.Stmts[cond]
	if s.Kind == ir.Compute && s.Op == bv.Not {
		p.markCounter(s.Args[0])
	} else if s.Kind != ir.Compute || !s.Op.IsComparison() {
		return
	} else if p.code.Stmts[s.Args[1]].Kind == ir.Const {
		p.compared = []ir.Value{s.Args[0], s.Args[1]}
	} else if p.code.Stmts[s.Args[0]].Kind == ir.Const {
		p.compared = []ir.Value{s.Args[1], s.Args[0]}
	}
}
