package effects

import (
	"math/bits"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

func exactly(word uint64, width uint8) value {
	n := bv.Signed(word, width)
	return number(n, n)
}

// compute returns the result of a Compute statement, given the values of the statements before it.
func compute(block *ir.Block, s *ir.Stmt, values []value) value {
	if v, ok := fold(block, s, values); ok {
		return v
	}
	x, from := values[s.Args[0]], block.Stmts[s.Args[0]].Width
	switch {
	case s.Op.IsComparison():
		return anyNumber(1)
	case s.Op == bv.Select:
		return join(values[s.Args[1]], values[s.Args[2]])
	case s.Op == bv.ZExt && x.isNumber() && x.lo < 0:
		return number(0, int64(bv.Mask(from)))
	case s.Op == bv.ZExt || s.Op == bv.SExt:
		return x
	case s.Op == bv.Extract && s.Low == 0:
		return truncate(x, s.Width)
	case s.Op.IsBinary():
		return truncate(binary(s.Op, s.Width, x, values[s.Args[1]]), s.Width)
	case s.Width < 64:
		return anyNumber(s.Width)
	}
	v := anyNumber(64)
	if s.Op == bv.Concat {
		v = unknown(64)
	}
	for _, operand := range s.Operands() {
		v = mangle(v, values[operand])
	}
	return v
}

func fold(block *ir.Block, s *ir.Stmt, values []value) (value, bool) {
	var args [4]uint64
	for i, operand := range s.Operands() {
		if !values[operand].isConstant() {
			return value{}, false
		}
		args[i] = uint64(values[operand].lo) & bv.Mask(block.Stmts[operand].Width)
	}
	return exactly(block.Eval(s, &args), s.Width), true
}

// truncate keeps the low bits of v. Of all pointers, only those into a program at a fixed address fit in 32.
func truncate(v value, width uint8) value {
	limit := anyNumber(width)
	switch {
	case width == 64, v.roots == inModule && width == 32:
		return v
	case v.isConstant():
		return exactly(uint64(v.lo)&bv.Mask(width), width)
	case v.isNumber() && v.lo >= limit.lo && v.hi <= limit.hi:
		return v
	}
	return limit
}

func mangle(x, y value) value {
	v := mix(x, y)
	v.mangled = !v.isNumber()
	return v
}

func binary(op bv.Op, width uint8, x, y value) value {
	switch op {
	case bv.Add:
		return add(x, y)
	case bv.Sub:
		return subtract(x, y)
	case bv.And:
		return and(x, y)
	case bv.Mul:
		return multiply(x, y)
	case bv.Shl:
		if y.isConstant() && uint64(y.lo) < 32 {
			return multiply(x, number(1<<y.lo, 1<<y.lo))
		}
	case bv.LShr, bv.AShr:
		if x.isNumber() && y.isConstant() && y.lo > 0 {
			if op == bv.LShr && x.lo < 0 {
				return number(0, int64(bv.Mask(width)>>y.lo))
			}
			return number(x.lo>>y.lo, x.hi>>y.lo)
		}
	case bv.URem, bv.SRem:
		if y.isNumber() && y.lo > 0 && (op == bv.URem || x.isNatural()) {
			return number(0, y.hi-1)
		}
	case bv.Or, bv.Xor:
		if x.isNatural() && y.isNatural() {
			return number(0, int64(uint64(1)<<bits.Len64(uint64(x.hi|y.hi))-1))
		}
	}
	return mangle(x, y)
}

// isIndex reports whether v must be an integer when it is added to a pointer.
func (v value) isIndex() bool { return v.roots&(inFrame|inModule|inHeap|inLibrary) == 0 && !v.mangled }

func add(x, y value) value {
	switch {
	case y.isNumber():
		return x.plus(y.lo, y.hi)
	case x.isNumber():
		return y.plus(x.lo, x.hi)
	case x.isSurelyPointer() && y.isIndex():
		return x.plus(lowest, highest)
	case y.isSurelyPointer() && x.isIndex():
		return y.plus(lowest, highest)
	}
	return mix(x, y)
}

// subtract keeps the roots of both sides, since compilers walk two arrays by one pointer and their distance.
func subtract(x, y value) value {
	switch {
	case y.isNumber():
		return x.plus(negate(y.hi), negate(y.lo))
	case x.roots == inFrame && y.roots == inFrame:
		return number(x.lo, x.hi).plus(negate(y.hi), negate(y.lo))
	}
	return mangle(x, y)
}

func negate(bound int64) int64 {
	if bound == lowest || bound == highest {
		return ^bound
	}
	return -bound
}

func and(x, y value) value {
	const maxAlignment, maxMask = 1 << 12, 1 << 32
	if x.isNumber() && (!y.isNumber() || x.lo >= 0 && (y.lo < 0 || x.hi < y.hi)) {
		x, y = y, x
	}
	switch {
	case y.isNatural() && (x.isNumber() || y.hi < maxMask && x.roots&inModule == 0):
		return number(0, y.hi)
	case y.isConstant() && y.lo < 0 && y.lo >= -maxAlignment:
		return x.plus(y.lo+1, 0)
	}
	return mangle(x, y)
}

func multiply(x, y value) value {
	const maxFactor, maxProduct = 1 << 20, 1 << 40
	if x.isConstant() {
		x, y = y, x
	}
	if !x.isIndex() || !y.isIndex() {
		return mangle(x, y)
	}
	v := anyNumber(64)
	if x.isNumber() && y.isConstant() && y.lo > 0 && y.lo < maxFactor {
		if x.lo > -maxProduct && x.lo < maxProduct {
			v.lo = x.lo * y.lo
		}
		if x.hi > -maxProduct && x.hi < maxProduct {
			v.hi = x.hi * y.lo
		}
	}
	return v
}
