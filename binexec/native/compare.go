package native

import (
	"math/bits"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// compare emits an Eq, Ult or Slt on the operands of op, and returns the condition under which it holds.
func (g *generator) compare(op *uop.Op, code uop.Code) condition {
	holds := [...]condition{equal, below, less}[code-uop.Eq] ^ condition(op.Flip)
	mask := op.Mask
	if code == uop.Slt {
		mask = allBits >> (op.Shift & 63)
	}
	width := uint8(bits.Len64(mask))
	isWhole, left := isHostWidth(width) && mask == bv.Mask(width), homeOf(op.A)
	switch {
	case isWhole && op.B == uop.Zero && op.Imm == 0 && left.isRegister:
		g.emit(width, test, left.base, left)
	case isWhole && op.B == uop.Zero:
		g.calculateImm(width, cmp, left, op.Imm)
	case isWhole && op.Imm == 0:
		g.calculateIn(width, cmp, left, g.inRegister(op.B, rcx))
	case code == uop.Eq && op.B == uop.Zero && op.Imm == 0:
		g.testBits(left, mask)
	case code == uop.Slt:
		g.sum(64, rax, op.B, uop.Zero, 0, op.Imm)
		g.copy(64, rcx, op.A)
		g.shift(64, shl, rax, op.Shift&63)
		g.shift(64, shl, rcx, op.Shift&63)
		g.calculate(64, cmp, rcx, rax.operand())
	default:
		g.sum(64, rax, op.B, uop.Zero, 0, op.Imm)
		g.mask(rax, rax.operand(), mask)
		g.extract(rcx, op.A, mask)
		g.calculate(64, cmp, rcx, rax.operand())
	}
	return holds
}

func isHostWidth(width uint8) bool { return width >= 8 && bits.OnesCount8(width) == 1 }

// branchCondition emits the comparison of a branch, and returns the condition under which it goes to the target.
func (g *generator) branchCondition(op *uop.Op) condition {
	if op.Code != uop.BranchTest {
		return g.compare(op, op.Code-uop.BranchEq+uop.Eq)
	}
	if width := uint8(bits.Len64(op.Mask)); isHostWidth(width) && op.Mask == bv.Mask(width) {
		g.emit(width, test, g.inRegister(op.B, rcx), homeOf(op.A))
	} else {
		g.extract(rax, op.B, op.Mask)
		g.emit(64, test, rax, homeOf(op.A))
	}
	return equal ^ condition(op.Flip)
}

// comparison also emits the Select after it, if only that wants its result.
func (g *generator) comparison(op *uop.Op) {
	holds, rest := g.compare(op, op.Code), g.block.Ops[g.index+1:]
	if next := &rest[0]; next.Code == uop.Select && next.C == op.D && next.A != op.D && next.B != op.D && (next.D == op.D || isDead(op.D, rest[1:])) {
		g.choose(next, holds)
		g.index++
		return
	}
	t := targetOf(op.D, uop.Zero)
	g.emit(8, setcc+opcode(holds), 0, rax.operand())
	g.emit(32, movzx8, t, rax.operand())
	g.put(op.D, t)
}

// isDead reports whether a slot is a temporary whose value none of some operations reads.
func isDead(slot uint8, ops []uop.Op) bool {
	for _, op := range ops {
		if op.A == slot || op.B == slot || op.C == slot {
			return false
		} else if op.D == slot {
			break
		}
	}
	return slot >= ir.NumRegs
}

// choose emits a Select whose condition is in the flags. Until it has chosen, it must leave those alone.
func (g *generator) choose(op *uop.Op, holds condition) {
	width, t := widthOf(op.Mask), targetOf(op.D, op.A)
	if pinned(op.B) != t || op.Imm != 0 {
		g.sum(width, t, op.B, uop.Zero, 0, op.Imm)
	}
	g.emit(width, cmovcc+opcode(holds), t, homeOf(op.A))
	g.finish(op.D, t, op.Mask)
}
