package expr

import (
	"fmt"

	"github.com/binexec/binexec/lift/bv"
)

// isChoice reports whether e selects between two constants.
func (e *Expr) isChoice() bool {
	return e.op == bv.Select && e.operands[1].isConst() && e.operands[2].isConst()
}

func (b *Builder) mapChoice(choice *Expr, apply func(arm *Expr) *Expr) *Expr {
	return b.Select(choice.args()[0], apply(choice.args()[1]), apply(choice.args()[2]))
}

// Select returns ifSet where the condition holds, and ifClear elsewhere.
func (b *Builder) Select(cond, ifSet, ifClear *Expr) *Expr {
	width := ifSet.Width()
	if cond.Width() != 1 || ifClear.Width() != width {
		panic(fmt.Sprintf("expr: select by %d bits between %d and %d", cond.Width(), width, ifClear.Width()))
	}
	switch {
	case cond.isConst() && cond.values.Start == 0:
		return ifClear
	case cond.isConst(), ifSet.Same(ifClear):
		return ifSet
	case cond.op == bv.Not:
		return b.Select(cond.args()[0], ifClear, ifSet)
	case ifSet.op == bv.Select && ifSet.args()[0].Same(cond):
		return b.Select(cond, ifSet.args()[1], ifClear)
	case ifClear.op == bv.Select && ifClear.args()[0].Same(cond):
		return b.Select(cond, ifSet, ifClear.args()[2])
	case width == 1:
		return b.selectBit(cond, ifSet, ifClear)
	case ifSet.isConst() && ifClear.possibleOnes() == 0:
		return b.flag(cond, ifSet, b.node(bv.Select, width, 0, cond, ifSet, ifClear))
	case ifClear.isConst() && ifSet.possibleOnes() == 0:
		return b.flag(b.Not(cond), ifClear, b.node(bv.Select, width, 0, cond, ifSet, ifClear))
	}
	return b.node(bv.Select, width, 0, cond, ifSet, ifClear)
}

// flag spells a choice between value and 0 as an extension of cond, if it is one.
func (b *Builder) flag(cond, value, choice *Expr) *Expr {
	switch value.values.Start {
	case 1:
		return b.ZExt(cond, value.Width())
	case value.mask():
		return b.SExt(cond, value.Width())
	}
	return choice
}

func (b *Builder) selectBit(cond, ifSet, ifClear *Expr) *Expr {
	switch {
	case ifSet.values.Ones == 1, ifSet.Same(cond):
		return b.Or(cond, ifClear)
	case ifSet.values.Zeros == 1, complementary(ifSet, cond):
		return b.And(b.Not(cond), ifClear)
	case ifClear.values.Ones == 1, complementary(ifClear, cond):
		return b.Or(b.Not(cond), ifSet)
	case ifClear.values.Zeros == 1, ifClear.Same(cond):
		return b.And(cond, ifSet)
	}
	return b.node(bv.Select, 1, 0, cond, ifSet, ifClear)
}
