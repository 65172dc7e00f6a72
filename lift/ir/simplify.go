package ir

import "github.com/binexec/binexec/lift/bv"

func (b *Builder) compute(op bv.Op, width uint8, x, y Value) Value {
	return b.pure(Stmt{Kind: Compute, Op: op, Width: width, Args: [4]Value{x, y}})
}

// match returns the first two operands of v, if op computes it.
func (b *Builder) match(v Value, op bv.Op) (x, y Value, ok bool) {
	s := &b.stmts[v]
	return s.Args[0], s.Args[1], s.Kind == Compute && s.Op == op
}

// matchConstant takes v apart, if op computes it from a value and a constant.
func (b *Builder) matchConstant(v Value, op bv.Op) (x Value, y uint64, ok bool) {
	x, second, ok := b.match(v, op)
	y, constant := b.Constant(second)
	return x, y, ok && constant
}

// SplitOffset returns a value and a constant whose sum is v.
func (b *Builder) SplitOffset(v Value) (base Value, offset int64) {
	if x, y, ok := b.matchConstant(v, bv.Add); ok {
		return x, int64(y)
	}
	return v, 0
}

// IsExtended reports whether the low width bits of v can be had without a statement.
func (b *Builder) IsExtended(v Value, width uint8) bool {
	x, _, ok := b.match(v, bv.ZExt)
	return ok && b.Width(x) <= width
}

// ordered puts the constant operand of a commutative operator second.
func (b *Builder) ordered(op bv.Op, x, y Value) (first, second Value) {
	if b.stmts[x].Kind == Const && op.IsCommutative() {
		return y, x
	}
	return x, y
}

// Binary applies an operator for which IsBinary holds.
func (b *Builder) Binary(op bv.Op, x, y Value) Value {
	x, y = b.ordered(op, x, y)
	if x == y {
		if result, ok := b.withItself(op, x); ok {
			return result
		}
	}
	if constant, ok := b.Constant(y); ok {
		if result, ok := b.withConstant(op, x, constant); ok {
			return result
		}
	} else if constant, ok := b.Constant(x); ok && constant == 0 && op == bv.Sub {
		return b.Neg(y)
	}
	if op.IsComparison() {
		return b.compute(op, 1, x, y)
	}
	return b.compute(op, b.Width(x), x, y)
}

func (b *Builder) withItself(op bv.Op, x Value) (Value, bool) {
	switch op {
	case bv.And, bv.Or, bv.MinU, bv.MaxU, bv.MinS, bv.MaxS:
		return x, true
	case bv.Sub, bv.Xor:
		return b.Like(x, 0), true
	case bv.Eq, bv.Ult, bv.Slt:
		return b.Const(1, bv.Bool(op == bv.Eq)), true
	}
	return 0, false
}

func (b *Builder) withConstant(op bv.Op, x Value, y uint64) (Value, bool) {
	width := b.Width(x)
	ones := bv.Mask(width)
	switch op {
	case bv.Sub:
		return b.Offset(x, -int64(y)), true
	case bv.Shl, bv.LShr, bv.AShr, bv.RotL:
		return x, y == 0
	case bv.Eq:
		return b.equalsConstant(x, y)
	case bv.Ult:
		if y == 0 {
			return b.Const(1, 0), true
		}
	case bv.Add, bv.Mul, bv.And, bv.Or, bv.Xor:
		switch {
		case op == bv.And && y == ones, op == bv.Mul && y == 1, op != bv.And && op != bv.Mul && y == 0:
			return x, true
		case y == 0, op == bv.Or && y == ones:
			return b.Const(width, y), true
		case op == bv.Xor && y == ones:
			return b.Not(x), true
		}
		if inner, first, ok := b.matchConstant(x, op); ok {
			return b.Binary(op, inner, b.Const(width, bv.Binary(op, width, first, y))), true
		}
	}
	return 0, false
}

func (b *Builder) equalsConstant(x Value, y uint64) (Value, bool) {
	if b.Width(x) == 1 {
		return b.Xor(x, b.Const(1, ^y)), true
	}
	if narrow, _, ok := b.match(x, bv.ZExt); ok {
		if y > bv.Mask(b.Width(narrow)) {
			return b.Const(1, 0), true
		}
		return b.Eq(narrow, b.Like(narrow, y)), true
	}
	return 0, false
}

// Unary applies an operator for which IsUnary holds.
func (b *Builder) Unary(op bv.Op, x Value) Value {
	if inner, _, ok := b.match(x, op); ok && (op == bv.Not || op == bv.Neg || op == bv.ByteSwap) {
		return inner
	}
	return b.compute(op, b.Width(x), x, 0)
}

// Select returns ifSet or ifClear, according to the bit cond.
func (b *Builder) Select(cond, ifSet, ifClear Value) Value {
	if value, constant := b.Constant(cond); ifSet == ifClear || constant && value != 0 {
		return ifSet
	} else if constant {
		return ifClear
	}
	if opposite, _, ok := b.match(cond, bv.Not); ok {
		cond, ifSet, ifClear = opposite, ifClear, ifSet
	}
	return b.share(Stmt{Kind: Compute, Op: bv.Select, Width: b.Width(ifSet), Args: [4]Value{cond, ifSet, ifClear}})
}

// ZExt widens x with zeros.
func (b *Builder) ZExt(x Value, width uint8) Value {
	if b.Width(x) == width {
		return x
	}
	if narrow, _, ok := b.match(x, bv.ZExt); ok {
		x = narrow
	}
	return b.compute(bv.ZExt, width, x, 0)
}

// SExt widens x with copies of its sign.
func (b *Builder) SExt(x Value, width uint8) Value {
	if b.Width(x) == width {
		return x
	}
	if narrow, _, ok := b.match(x, bv.ZExt); ok {
		return b.ZExt(narrow, width)
	}
	if narrow, _, ok := b.match(x, bv.SExt); ok {
		x = narrow
	}
	return b.compute(bv.SExt, width, x, 0)
}

// Extract returns width bits of x, from bit low upwards.
func (b *Builder) Extract(x Value, low, width uint8) Value {
	if width == b.Width(x) {
		return x
	}
	if b.stmts[x].Kind == Compute {
		if result, ok := b.extractFrom(b.stmts[x], low, width); ok {
			return result
		}
	}
	return b.pure(Stmt{Kind: Compute, Op: bv.Extract, Low: low, Width: width, Args: [4]Value{x}})
}

func (b *Builder) extractFrom(s Stmt, low, width uint8) (Value, bool) {
	x, y := s.Args[0], s.Args[1]
	switch s.Op {
	case bv.Extract:
		return b.Extract(x, s.Low+low, width), true
	case bv.ZExt:
		if low >= b.Width(x) {
			return b.Const(width, 0), true
		}
		return b.ZExt(b.Extract(x, low, min(width, b.Width(x)-low)), width), true
	case bv.SExt:
		if low < b.Width(x) {
			return b.SExt(b.Extract(x, low, min(width, b.Width(x)-low)), width), true
		}
	case bv.Concat:
		switch split := b.Width(y); {
		case low >= split:
			return b.Extract(x, low-split, width), true
		case low+width <= split:
			return b.Extract(y, low, width), true
		}
	case bv.And:
		if mask, ok := b.Constant(y); ok && mask>>low&bv.Mask(width) == 0 {
			return b.Const(width, 0), true
		}
	case bv.LShr:
		if count, ok := b.Constant(y); ok && width == 1 && count < uint64(s.Width-low) {
			return b.Bit(x, low+uint8(count)), true
		}
	}
	return 0, false
}

// Concat returns high and low side by side.
func (b *Builder) Concat(high, low Value) Value {
	width := b.Width(high) + b.Width(low)
	if value, ok := b.Constant(high); ok && value == 0 {
		return b.ZExt(low, width)
	}
	upper, _, upperIsPart := b.match(high, bv.Extract)
	lower, _, lowerIsPart := b.match(low, bv.Extract)
	if upperIsPart && lowerIsPart && upper == lower && b.stmts[high].Low == b.stmts[low].Low+b.Width(low) {
		return b.Extract(lower, b.stmts[low].Low, width)
	}
	return b.compute(bv.Concat, width, high, low)
}
