package ehframe

// The operations of DWARF expressions (DW_OP) that can occur in unwind rules.
const (
	exprDeref        = 0x06
	exprConst1       = 0x08 // then signed, and both again for 2, 4 and 8 bytes
	exprConst8Signed = 0x0f
	exprConstULEB    = 0x10
	exprConstSLEB    = 0x11
	exprDup          = 0x12
	exprDrop         = 0x13
	exprOver         = 0x14
	exprPick         = 0x15
	exprSwap         = 0x16
	exprRotate       = 0x17
	exprAbs          = 0x19
	exprAnd          = 0x1a
	exprDiv          = 0x1b
	exprMinus        = 0x1c
	exprMod          = 0x1d
	exprMul          = 0x1e
	exprNeg          = 0x1f
	exprNot          = 0x20
	exprOr           = 0x21
	exprPlus         = 0x22
	exprPlusConst    = 0x23
	exprShl          = 0x24
	exprShr          = 0x25
	exprShrSigned    = 0x26
	exprXor          = 0x27
	exprBranch       = 0x28
	exprEq           = 0x29
	exprGe           = 0x2a
	exprGt           = 0x2b
	exprLe           = 0x2c
	exprLt           = 0x2d
	exprNe           = 0x2e
	exprSkip         = 0x2f
	exprLiteral0     = 0x30
	exprLiteral31    = 0x4f
	exprRegister0    = 0x70
	exprDerefSize    = 0x94
	exprNop          = 0x96
)

const maxExpressionSteps = 256

// A Loader reads a little-endian number of up to eight bytes.
type Loader func(addr, size uint64) (uint64, bool)

// Evaluate computes a rule's expression, starting with the given values on its stack.
func Evaluate(expression []byte, regs *[NumRegisters]uint64, load Loader, stack ...uint64) (uint64, bool) {
	e := evaluator{reader: reader{data: expression}, whole: expression, regs: regs, load: load, stack: stack}
	for steps := 0; e.more() && !e.failed; steps++ {
		if steps == maxExpressionSteps {
			return 0, false
		}
		e.step(e.byte())
	}
	result := e.pop()
	return result, !e.failed
}

type evaluator struct {
	reader
	whole []byte
	regs  *[NumRegisters]uint64
	load  Loader
	stack []uint64
}

func (e *evaluator) push(values ...uint64) { e.stack = append(e.stack, values...) }

func (e *evaluator) peek(depth int) uint64 {
	if depth >= len(e.stack) {
		e.fail()
		return 0
	}
	return e.stack[len(e.stack)-1-depth]
}

func (e *evaluator) pop() uint64 {
	top := e.peek(0)
	e.stack = e.stack[:max(len(e.stack)-1, 0)]
	return top
}

func (e *evaluator) step(op byte) {
	switch {
	case exprLiteral0 <= op && op <= exprLiteral31:
		e.push(uint64(op - exprLiteral0))
	case exprRegister0 <= op && op < exprRegister0+NumRegisters:
		e.push(e.regs[op-exprRegister0] + uint64(e.sleb()))
	case exprConst1 <= op && op <= exprConst8Signed:
		size := uint64(1) << ((op - exprConst1) / 2)
		value := e.fixed(size)
		if spare := 64 - 8*size; op&1 != 0 {
			value = uint64(int64(value<<spare) >> spare)
		}
		e.push(value)
	default:
		e.operate(op)
	}
}

func (e *evaluator) operate(op byte) {
	switch op {
	case exprNop:
	case exprConstULEB:
		e.push(e.uleb())
	case exprConstSLEB:
		e.push(uint64(e.sleb()))
	case exprDeref:
		e.dereference(8)
	case exprDerefSize:
		e.dereference(e.fixed(1))
	case exprDup:
		e.push(e.peek(0))
	case exprOver:
		e.push(e.peek(1))
	case exprPick:
		e.push(e.peek(int(e.byte())))
	case exprDrop:
		e.pop()
	case exprSwap:
		e.push(e.pop(), e.pop())
	case exprRotate:
		top, second, third := e.pop(), e.pop(), e.pop()
		e.push(top, third, second)
	case exprAbs:
		x := int64(e.pop())
		e.push(uint64(max(x, -x)))
	case exprNeg:
		e.push(-e.pop())
	case exprNot:
		e.push(^e.pop())
	case exprPlusConst:
		e.push(e.pop() + e.uleb())
	case exprSkip, exprBranch:
		if distance := int16(e.fixed(2)); op == exprSkip || e.pop() != 0 {
			e.skip(int(distance))
		}
	default:
		y, x := e.pop(), e.pop()
		e.push(e.combine(op, x, y))
	}
}

func (e *evaluator) dereference(size uint64) {
	value, ok := e.load(e.pop(), min(size, 8))
	if e.push(value); !ok {
		e.fail()
	}
}

func (e *evaluator) skip(distance int) {
	if to := len(e.whole) - len(e.data) + distance; to >= 0 && to <= len(e.whole) {
		e.data = e.whole[to:]
	} else {
		e.fail()
	}
}

func (e *evaluator) combine(op byte, x, y uint64) uint64 {
	switch op {
	case exprAnd:
		return x & y
	case exprOr:
		return x | y
	case exprXor:
		return x ^ y
	case exprPlus:
		return x + y
	case exprMinus:
		return x - y
	case exprMul:
		return x * y
	case exprShl:
		return x << y
	case exprShr:
		return x >> y
	case exprShrSigned:
		return uint64(int64(x) >> y)
	case exprEq, exprNe:
		return truth((x == y) == (op == exprEq))
	case exprLt, exprGe:
		return truth((int64(x) < int64(y)) == (op == exprLt))
	case exprGt, exprLe:
		return truth((int64(x) > int64(y)) == (op == exprGt))
	case exprDiv:
		if y != 0 {
			return uint64(int64(x) / int64(y))
		}
	case exprMod:
		if y != 0 {
			return x % y
		}
	}
	e.fail()
	return 0
}

func truth(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}
