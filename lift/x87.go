package lift

import (
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/x86"
)

func (t *table) addX87() {
	t.addX87Moves()
	t.addX87State()
	t.addX87Arithmetic()
	t.addX87Functions()
	t.addX87Comparisons()
}

// stIndex returns the number of the instruction's operand, which is st(1) if it is left out.
func (l *lifter) stIndex(operand int) int {
	if reg, ok := l.inst.Args[operand].(x86asm.Reg); ok {
		return int(reg - x86asm.F0)
	}
	return 1
}

// x87Call applies f to one or two floats, and to as much of the control word as it takes.
func (l *lifter) x87Call(f fp.Func, operands ...extended) ir.Value {
	control := l.Extract(l.Get(ir.X87Control), 8, 4)
	x := operands[0]
	if len(operands) == 1 {
		return l.Call(f, x.significand, x.exponent, control)
	}
	y := operands[1]
	args := [...]ir.Value{x.significand, y.significand, l.Concat(x.exponent, y.exponent), control}
	return l.Call(f, args[:f.Arity()]...)
}

// raiseX87 raises the exceptions of an operation. If an operand was a denormal single or
// double, that counts only where a denormal in a register would.
func (l *lifter) raiseX87(f fp.Func, operands ...extended) {
	raised := l.x87Call(f.Exceptions(), operands...)
	if l.inMemory(0) {
		outranked := l.hasAny(raised, fp.Invalid|fp.DivideByZero)
		for _, x := range operands {
			is := l.classify(x)
			outranked = l.Or(outranked, l.andNot(is.noFraction, is.special))
		}
		l.raised = l.Select(outranked, l.And(l.raised, l.Const(8, fp.Invalid)), l.raised)
	}
	l.raise(raised)
}

func (l *lifter) x87Compute(f fp.Func, operands ...extended) extended {
	l.raiseX87(f, operands...)
	result := extended{l.x87Call(f, operands...), l.x87Call(f.Part(fp.Exponent), operands...)}
	if f.Meaning().Op == fp.OpTranscendental {
		result = l.varyTranscendental(f, operands[0], result)
	}
	return l.varyIfRescaled(result)
}

// An x87Source reads an operand that is not the destination.
type x87Source func(l *lifter, operand int) extended

func (l *lifter) floatSource(operand int) extended {
	if l.inMemory(operand) {
		return l.loadFloat(false)
	}
	return l.stOperand(l.stIndex(operand))
}

func (l *lifter) integerSource(operand int) extended {
	return l.fromInteger(l.SExt(l.read(operand), 64))
}

func (t *table) addX87Arithmetic() {
	for _, family := range [...]struct {
		f                       fp.Func
		reversed                bool
		plain, popping, integer x86asm.Op
	}{
		{fp.Add80, false, x86asm.FADD, x86asm.FADDP, x86asm.FIADD},
		{fp.Mul80, false, x86asm.FMUL, x86asm.FMULP, x86asm.FIMUL},
		{fp.Sub80, false, x86asm.FSUB, x86asm.FSUBP, x86asm.FISUB},
		{fp.Sub80, true, x86asm.FSUBR, x86asm.FSUBRP, x86asm.FISUBR},
		{fp.Div80, false, x86asm.FDIV, x86asm.FDIVP, x86asm.FIDIV},
		{fp.Div80, true, x86asm.FDIVR, x86asm.FDIVRP, x86asm.FIDIVR},
	} {
		t.plain(x87Arithmetic(family.f, family.reversed, (*lifter).floatSource, 0), family.plain)
		t.plain(x87Arithmetic(family.f, family.reversed, (*lifter).floatSource, 1), family.popping)
		t.plain(x87Arithmetic(family.f, family.reversed, (*lifter).integerSource, 0), family.integer)
	}
}

func x87Arithmetic(f fp.Func, reversed bool, source x87Source, pops int) func(*lifter) {
	return func(l *lifter) {
		var destination int
		var y extended
		switch {
		case l.inMemory(0):
			y = source(l, 0)
		case l.inst.Args[0] == nil:
			destination, y = 1, l.stOperand(0)
		default:
			destination, y = l.stIndex(0), source(l, 1)
		}
		x := l.stOperand(destination)
		if reversed {
			x, y = y, x
		}
		l.setST(destination, l.x87Compute(f, x, y))
		l.popST(pops)
	}
}

func (t *table) addX87Functions() {
	for op, f := range map[x86asm.Op]fp.Func{x86asm.FSQRT: fp.Sqrt80, x86asm.FRNDINT: fp.Round80, x86asm.F2XM1: fp.Exp2m1} {
		t.plain(func(l *lifter) { l.setST(0, l.x87Compute(f, l.stOperand(0))) }, op)
	}
	for op, f := range map[x86asm.Op]fp.Func{x86asm.FYL2X: fp.Log2, x86asm.FYL2XP1: fp.Log2p1, x86asm.FPATAN: fp.Arctan2} {
		t.plain(func(l *lifter) {
			l.setST(1, l.x87Compute(f, l.stOperand(0), l.stOperand(1)))
			l.popST(1)
		}, op)
	}
	t.plain(func(l *lifter) { l.setST(0, l.x87Compute(fp.Scale80, l.stOperand(0), l.stOperand(1))) }, x86asm.FSCALE)
	t.plain(func(l *lifter) { l.fprem(fp.Remainder80) }, x86asm.FPREM)
	t.plain(func(l *lifter) { l.fprem(fp.RemainderNearest80) }, x86asm.FPREM1)
	t.plain(func(l *lifter) { l.changeSign(l.Not) }, x86asm.FCHS)
	t.plain(func(l *lifter) { l.changeSign(func(ir.Value) ir.Value { return l.Const(1, 0) }) }, x86asm.FABS)
	t.plain((*lifter).fxtract, x86asm.FXTRACT)
	t.plain(func(l *lifter) { l.trigonometric(fp.Sin, l.stOperand(0)) }, x86asm.FSIN)
	t.plain(func(l *lifter) { l.trigonometric(fp.Cos, l.stOperand(0)) }, x86asm.FCOS)
	t.plain((*lifter).fsincos, x86asm.FSINCOS)
	t.plain((*lifter).fptan, x86asm.FPTAN)
}

func (l *lifter) fprem(f fp.Func) {
	x, y := l.stOperand(0), l.stOperand(1)
	l.setST(0, l.x87Compute(f, x, y))
	l.setX87Condition(l.x87Call(f.Part(fp.Condition), x, y))
}

func (l *lifter) changeSign(change func(ir.Value) ir.Value) {
	x := l.rawST(0)
	x.exponent = l.Insert(x.exponent, 15, change(l.Bit(x.exponent, 15)))
	l.setST(0, l.unlessStackFault(l.stFull(0), x, l.indefinite()))
}

// operandOfTwoResults returns st(0) for an instruction that will push.
func (l *lifter) operandOfTwoResults() extended {
	return l.unlessStackFault(l.And(l.stFull(0), l.Not(l.stFull(x87Registers-1))), l.rawST(0), l.unnormal())
}

func (l *lifter) fxtract() {
	x := l.operandOfTwoResults()
	l.setST(0, l.x87Compute(fp.Logb80, x))
	l.pushST(l.x87Compute(fp.Mantissa80, x))
}

// trigonometric replaces st(0), and returns the bit that x is in range. If it is not, C2 is set.
func (l *lifter) trigonometric(f fp.Func, x extended) (inRange ir.Value) {
	const limit = extendedBias + 63
	large := l.Ult(l.Offset(l.Low(x.exponent, 15), -limit), l.Const(15, extendedSpecial-limit))
	large = l.And(large, l.Bit(x.significand, 63))
	l.Put(ir.X87Status, l.Insert(l.x87Status(), 10, large))
	l.setST(0, l.x87Compute(f, x))
	return l.Not(large)
}

// pushSTIf pushes x, for which there is room unless it is the indefinite.
func (l *lifter) pushSTIf(cond ir.Value, x extended) {
	const last = x87Registers - 1
	l.setRawST(last, l.selectExtended(cond, x, l.rawST(last)))
	l.Put(ir.X87Tags, l.Insert(l.x87Tags(), last, cond))
	l.turnStack(cond, last)
}

func (l *lifter) fsincos() {
	x := l.operandOfTwoResults()
	l.pushSTIf(l.trigonometric(fp.Sin, x), l.x87Compute(fp.Cos, x))
}

func (l *lifter) fptan() {
	inRange := l.trigonometric(fp.Tan, l.operandOfTwoResults())
	result := l.rawST(0)
	l.pushSTIf(inRange, l.selectExtended(l.classify(result).special, result, l.extendedConst(integerBit, extendedBias)))
}

func (t *table) addX87Comparisons() {
	t.plain(x87Comparison((*lifter).floatSource, 0), x86asm.FCOM, x86asm.FUCOM)
	t.plain(x87Comparison((*lifter).floatSource, 1), x86asm.FCOMP, x86asm.FUCOMP)
	t.plain(x87Comparison((*lifter).floatSource, 2), x86asm.FCOMPP, x86asm.FUCOMPP)
	t.plain(x87Comparison((*lifter).integerSource, 0), x86asm.FICOM)
	t.plain(x87Comparison((*lifter).integerSource, 1), x86asm.FICOMP)
	t.plain(x87Comparison(func(l *lifter, _ int) extended { return l.extendedConst(0, 0) }, 0), x86asm.FTST)
	t.flagged(func(l *lifter) { l.fcomi(0) }, x86asm.FCOMI, x86asm.FUCOMI)
	t.flagged(func(l *lifter) { l.fcomi(1) }, x86asm.FCOMIP, x86asm.FUCOMIP)
	t.plain((*lifter).fxam, x86asm.FXAM)
}

// x87Compare returns the relation of st(0) to y. Only the unordered comparisons let a quiet NaN pass.
func (l *lifter) x87Compare(y extended) ir.Value {
	x := l.stOperand(0)
	relation := l.x87Call(fp.Compare80, x, y)
	if l.raiseX87(fp.Compare80, x, y); !strings.HasPrefix(x86.Mnemonic(l.inst.Op), "fucom") {
		l.raiseIfUnordered(relation)
	}
	return relation
}

func x87Comparison(source x87Source, pops int) func(*lifter) {
	return func(l *lifter) {
		relation := l.x87Compare(source(l, 0))
		l.setX87Condition(l.Concat(l.Bit(relation, zero.position()), l.Low(relation, 3)))
		l.popST(pops)
	}
}

func (l *lifter) fcomi(pops int) {
	relation := l.x87Compare(l.floatSource(1))
	l.setFlags(flagState{kind: flagsExplicit, a: l.ZExt(relation, 64)})
	l.popST(pops)
}

func (l *lifter) fxam() {
	x, full := l.rawST(0), l.stFull(0)
	is := l.classify(x)
	c3 := l.Or(l.Not(full), is.tiny)
	// C2 is for normal numbers, infinities and denormals; C0 for infinities, NaNs and nothing.
	ordinary := l.And(is.integerBit, l.Or(l.Not(is.special), is.noFraction))
	c2 := l.And(full, l.Or(ordinary, l.And(is.tiny, l.Not(is.noFraction))))
	c0 := l.Or(l.Not(full), l.And(is.special, is.integerBit))
	l.setX87Condition(l.Concat(c3, l.Concat(c2, l.Concat(l.Bit(x.exponent, 15), c0))))
}
