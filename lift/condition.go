package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A condition is named by the flags that it reads.
type condition struct {
	reads   flagSet
	negated bool
}

const (
	belowOrEqual = carry | zero
	less         = sign | overflow
	lessOrEqual  = less | zero
)

// conditionals lists the three instructions that test each condition.
var conditionals = [...]struct {
	condition
	jump, set, move x86asm.Op
}{
	{condition{overflow, false}, x86asm.JO, x86asm.SETO, x86asm.CMOVO},
	{condition{overflow, true}, x86asm.JNO, x86asm.SETNO, x86asm.CMOVNO},
	{condition{carry, false}, x86asm.JB, x86asm.SETB, x86asm.CMOVB},
	{condition{carry, true}, x86asm.JAE, x86asm.SETAE, x86asm.CMOVAE},
	{condition{zero, false}, x86asm.JE, x86asm.SETE, x86asm.CMOVE},
	{condition{zero, true}, x86asm.JNE, x86asm.SETNE, x86asm.CMOVNE},
	{condition{belowOrEqual, false}, x86asm.JBE, x86asm.SETBE, x86asm.CMOVBE},
	{condition{belowOrEqual, true}, x86asm.JA, x86asm.SETA, x86asm.CMOVA},
	{condition{sign, false}, x86asm.JS, x86asm.SETS, x86asm.CMOVS},
	{condition{sign, true}, x86asm.JNS, x86asm.SETNS, x86asm.CMOVNS},
	{condition{parity, false}, x86asm.JP, x86asm.SETP, x86asm.CMOVP},
	{condition{parity, true}, x86asm.JNP, x86asm.SETNP, x86asm.CMOVNP},
	{condition{less, false}, x86asm.JL, x86asm.SETL, x86asm.CMOVL},
	{condition{less, true}, x86asm.JGE, x86asm.SETGE, x86asm.CMOVGE},
	{condition{lessOrEqual, false}, x86asm.JLE, x86asm.SETLE, x86asm.CMOVLE},
	{condition{lessOrEqual, true}, x86asm.JG, x86asm.SETG, x86asm.CMOVG},
}

// holds returns a condition as a bit, in the form that a programmer would write.
func (l *lifter) holds(c condition) ir.Value {
	return l.Xor(l.relation(l.currentFlags(), c.reads), l.Const(1, bv.Bool(c.negated)))
}

func (l *lifter) relation(s *flagState, reads flagSet) ir.Value {
	switch reads {
	case belowOrEqual:
		if s.kind == flagsSub {
			return l.Not(l.Ult(s.b, s.a))
		}
		return l.Or(l.flagOf(s, carry), l.flagOf(s, zero))
	case less:
		if x, y, ok := l.signedComparands(s); ok {
			return l.Slt(x, y)
		}
		return l.Xor(l.flagOf(s, sign), l.flagOf(s, overflow))
	case lessOrEqual:
		if x, y, ok := l.signedComparands(s); ok {
			return l.Not(l.Slt(y, x))
		}
		return l.Or(l.relation(s, less), l.flagOf(s, zero))
	}
	return l.flagOf(s, reads)
}

// signedComparands returns two values that cmp would find less, equal or greater just as s does.
func (l *lifter) signedComparands(s *flagState) (x, y ir.Value, ok bool) {
	switch s.kind {
	case flagsSub, flagsDec:
		return s.a, s.b, true
	case flagsLogic, flagsSar:
		return l.resultOf(s), l.Like(s.a, 0), true
	case flagsAdd, flagsInc:
		addend, constant := l.Constant(s.b)
		return s.a, l.Neg(s.b), constant && addend != 1<<(l.Width(s.b)-1)
	}
	return 0, 0, false
}
