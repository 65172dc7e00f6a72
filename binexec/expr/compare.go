package expr

import (
	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
)

// Every comparison with a constant is a test for an interval, which moves inward
// as far as it can and ends as x == c, x < c or x+k < c, or the Not of one.

// maxChainDepth bounds the chains along which a comparison is distributed.
const maxChainDepth = 128

func (b *Builder) equal(x, y *Expr) *Expr {
	if value, ok := y.Const(); ok {
		return b.within(x, value, 0)
	}
	if x.Width() == 1 {
		return b.Not(b.Xor(x, y))
	}
	xBase, xOffset := SplitOffset(x)
	yBase, yOffset := SplitOffset(y)
	switch {
	case xBase.Same(yBase):
		return b.Bool(xOffset == yOffset)
	case xOffset != 0 && xOffset == yOffset:
		return b.Eq(xBase, yBase)
	case extendedAlike(x, y):
		return b.Eq(x.args()[0], y.args()[0])
	case x.op == bv.Concat && y.op == bv.Concat && x.args()[1].Width() == y.args()[1].Width():
		return b.And(b.Eq(x.args()[0], y.args()[0]), b.Eq(x.args()[1], y.args()[1]))
	}
	return nil
}

func extendedAlike(x, y *Expr) bool {
	return x.op == y.op && x.isExtension() && x.args()[0].Width() == y.args()[0].Width()
}

func (b *Builder) less(op bv.Op, x, y *Expr) *Expr {
	mask, least := x.mask(), uint64(0)
	if op == bv.Slt {
		least = mask ^ mask>>1
	}
	switch {
	case x.Same(y), y.isConst() && y.values.Start == least:
		return b.Bool(false)
	case y.isConst():
		return b.within(x, least, (y.values.Start-1-least)&mask)
	case x.isConst():
		return b.Not(b.within(y, least, (x.values.Start-least)&mask))
	case op == bv.Slt && x.isNonNegative() && y.isNonNegative():
		return b.Ult(x, y)
	case extendedAlike(x, y):
		return b.Binary(op, x.args()[0], y.args()[0])
	case op == bv.Slt:
		return nil
	}
	xBase, xOffset := SplitOffset(x)
	yBase, yOffset := SplitOffset(y)
	_, xhi := xBase.Bounds()
	_, yhi := yBase.Bounds()
	if common := min(xOffset, yOffset); xhi <= mask-xOffset && yhi <= mask-yOffset {
		if xBase.Same(yBase) {
			return b.Bool(xOffset < yOffset)
		} else if common != 0 {
			return b.Ult(b.offset(x, -common), b.offset(y, -common))
		}
	}
	return nil
}

// within returns the condition that x lies from start to start+span, wrapping.
func (b *Builder) within(x *Expr, start, span uint64) *Expr {
	width, mask := x.Width(), x.mask()
	start &= mask
	if span == mask {
		return b.Bool(true)
	}
	if _, some := x.values.Meet(approx.Range(start, start+span, width)); !some {
		return b.Bool(false)
	}
	if _, some := x.values.Meet(approx.Range(start+span+1, start-1, width)); !some {
		return b.Bool(true)
	}
	switch {
	case width == 1 && start == 1:
		return x
	case width == 1:
		return b.Not(x)
	case span == mask-1, span > 0 && span >= mask-start:
		return b.Not(b.within(x, start+span+1, mask-span-1))
	}
	if e := b.moveInward(x, start, span); e != nil {
		return e
	}
	if span > 0 {
		return b.node(bv.Ult, 1, 0, b.offset(x, -start), b.Const(span+1, width))
	}
	if e := b.splitEquality(x, start); e != nil {
		return e
	}
	return b.node(bv.Eq, 1, 0, x, b.Const(start, width))
}

// moveInward turns a test of x for an interval that does not wrap into one of
// x's operand.
func (b *Builder) moveInward(x *Expr, start, span uint64) *Expr {
	inner, last := x.args()[0], start+span
	switch x.op {
	case bv.Add:
		if offset, ok := x.args()[1].Const(); ok {
			return b.within(inner, start-offset, span)
		}
	case bv.Not:
		return b.within(inner, ^last, span)
	case bv.Neg:
		return b.within(inner, -last, span)
	case bv.ZExt, bv.SExt:
		bias := bv.Bool(x.op == bv.SExt) << (inner.Width() - 1)
		from, to, some := approx.Overlap(inner.mask(), (start+bias)&x.mask(), span, x.mask())
		if !some {
			return b.Bool(false)
		}
		return b.within(inner, from-bias, (to-from)&inner.mask())
	case bv.Mul:
		_, hi := inner.Bounds()
		factor, ok := x.args()[1].Const()
		if _, fits := approx.Product(hi, factor, x.Width()); ok && fits {
			from, to := start/factor+bv.Bool(start%factor != 0), last/factor
			if from > to {
				return b.Bool(false)
			}
			return b.within(inner, from, to-from)
		}
	case bv.Concat:
		if high, ok := inner.Const(); ok {
			return b.within(b.ZExt(x.args()[1], x.Width()), start-high<<x.args()[1].Width(), span)
		}
	case bv.TrailingZeros:
		return b.firstSetBitWithin(inner, start, last)
	}
	return nil
}

// firstSetBitWithin turns a test of a vector comparison's first match into
// tests of its lanes.
func (b *Builder) firstSetBitWithin(x *Expr, first, last uint64) *Expr {
	if x.op != bv.Concat && (x.op != bv.ZExt || x.args()[0].op != bv.Concat) {
		return nil
	}
	clearBelow := func(bit uint64) *Expr {
		if bit == 0 || bit > uint64(x.Width()) {
			return b.Bool(bit == 0)
		}
		return b.EqConst(b.Extract(x, 0, uint8(bit)), 0)
	}
	if first == last && first < uint64(x.Width()) {
		return b.EqConst(b.Extract(x, 0, uint8(first)+1), 1<<first)
	}
	return b.And(clearBelow(first), b.Not(clearBelow(min(last, 64)+1)))
}

// splitEquality turns x == value into conditions on x's operands.
func (b *Builder) splitEquality(x *Expr, value uint64) *Expr {
	left, right := x.args()[0], x.args()[1]
	switch {
	case x.op == bv.Concat:
		return b.And(b.EqConst(left, value>>right.Width()), b.EqConst(right, value))
	case x.op == bv.Xor && right.isConst():
		return b.EqConst(left, value^right.values.Start)
	case x.op == bv.Mul && right.isConst() && right.values.Start%2 == 1:
		return b.EqConst(left, value*approx.Inverse(right.values.Start))
	case (x.op == bv.Sub || x.op == bv.Xor) && value == 0:
		return b.Eq(left, right)
	case x.depth > maxChainDepth:
		return nil
	case x.op == bv.Or && value == 0 && min(left.depth, right.depth) <= 4:
		return b.And(b.EqConst(left, 0), b.EqConst(right, 0))
	case x.op == bv.MinU && value == 0 && x.depth <= 8: // how vector code looks for a terminator
		return b.Or(b.EqConst(left, 0), b.EqConst(right, 0))
	case x.op == bv.Select && !right.values.Has(value):
		return b.And(b.Not(left), b.EqConst(x.args()[2], value))
	case x.op == bv.Select && !x.args()[2].values.Has(value):
		return b.And(left, b.EqConst(right, value))
	}
	return nil
}
