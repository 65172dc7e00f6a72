package expr

import (
	"math/bits"

	"github.com/binexec/binexec/lift/bv"
)

// possibleOnes returns the bits of e that some input may set.
func (e *Expr) possibleOnes() uint64 { return ^e.values.Zeros & e.mask() }

func complementary(x, y *Expr) bool {
	return x.op == bv.Not && x.args()[0].Same(y) || y.op == bv.Not && y.args()[0].Same(x)
}

func (b *Builder) bitwise(op bv.Op, x, y *Expr) *Expr {
	width := x.Width()
	switch {
	case x.Same(y) && op != bv.Xor:
		return x
	case x.Same(y), complementary(x, y) && op == bv.And:
		return b.Const(0, width)
	case complementary(x, y):
		return b.Const(x.mask(), width)
	}
	for _, rule := range [...]func(*Builder, bv.Op, *Expr, *Expr) *Expr{(*Builder).absorb, (*Builder).joinFields} {
		if e := rule(b, op, x, y); e != nil {
			return e
		}
		if e := rule(b, op, y, x); e != nil {
			return e
		}
	}
	if y.isConst() {
		return b.bitwiseConst(op, x, y)
	}
	if x.op == y.op && x.isExtension() && x.args()[0].Width() == y.args()[0].Width() {
		return b.extend(x.op, b.Binary(op, x.args()[0], y.args()[0]), width)
	}
	return nil
}

// absorb drops y where it changes nothing, or undoes an earlier use of itself.
func (b *Builder) absorb(op bv.Op, x, y *Expr) *Expr {
	switch {
	case op == bv.And && x.possibleOnes()&^y.values.Ones == 0,
		op == bv.Or && y.possibleOnes()&^x.values.Ones == 0,
		op == bv.Xor && y.possibleOnes() == 0:
		return x
	case op == bv.Xor && y.values.Ones == y.mask():
		return b.Not(x)
	case x.op != op:
		return nil
	}
	for i, arg := range x.Args() {
		if arg.Same(y) && op == bv.Xor {
			return x.args()[1-i]
		} else if arg.Same(y) {
			return x
		}
	}
	return nil
}

// joinFields turns high<<n | low into a concatenation.
func (b *Builder) joinFields(op bv.Op, high, low *Expr) *Expr {
	if op == bv.And || high.isConst() || low.isConst() {
		return nil
	}
	split := uint8(bits.TrailingZeros64(high.possibleOnes()))
	if low.possibleOnes()>>split != 0 {
		return nil
	}
	return b.Concat(b.Extract(high, split, high.Width()-split), b.Extract(low, 0, split))
}

func (b *Builder) bitwiseConst(op bv.Op, x, y *Expr) *Expr {
	width, constant := x.Width(), y.values.Start
	if inner, other, ok := x.withConst(op); ok {
		return b.Binary(op, inner, b.Const(bv.Binary(op, width, constant, other), width))
	}
	switch {
	case op == bv.And && isPowerOfTwo(constant+1):
		return b.ZExt(b.Extract(x, 0, uint8(bits.Len64(constant))), width)
	case x.op == bv.ZExt && (op == bv.And || constant <= x.args()[0].mask()):
		return b.ZExt(b.Binary(op, x.args()[0], b.Const(constant, x.args()[0].Width())), width)
	case op == bv.And && x.op == bv.Concat:
		// Only worthwhile if it takes one half out of the expression.
		high, low := x.args()[0], x.args()[1]
		if constant&low.mask() == 0 || constant <= low.mask() {
			return b.Concat(b.And(high, b.Const(constant>>low.Width(), high.Width())), b.And(low, b.Const(constant, low.Width())))
		}
	}
	return nil
}

// shift turns shifts by constants into products and runs of bits.
func (b *Builder) shift(op bv.Op, x, y *Expr) *Expr {
	if x.possibleOnes() == 0 {
		return x
	}
	amount, ok := y.Const()
	if !ok {
		return nil
	}
	width := x.Width()
	switch op {
	case bv.RotL:
		amount %= uint64(width)
	case bv.AShr:
		amount = min(amount, uint64(width-1))
	}
	count := uint8(amount)
	switch {
	case amount == 0:
		return x
	case amount >= uint64(width):
		return b.Const(0, width)
	case op == bv.Shl:
		return b.scale(x, 1<<count)
	case op == bv.LShr:
		return b.ZExt(b.Extract(x, count, width-count), width)
	case op == bv.AShr:
		return b.SExt(b.Extract(x, count, width-count), width)
	}
	return b.Concat(b.Extract(x, 0, width-count), b.Extract(x, width-count, count))
}

func (b *Builder) swapBytes(x *Expr) *Expr {
	swapped := b.Extract(x, x.Width()-8, 8)
	for swapped.Width() < x.Width() {
		swapped = b.Concat(b.Extract(x, x.Width()-swapped.Width()-8, 8), swapped)
	}
	return swapped
}
