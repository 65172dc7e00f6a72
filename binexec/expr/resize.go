package expr

import (
	"fmt"
	"math/bits"

	"github.com/binexec/binexec/lift/bv"
)

func (e *Expr) isExtension() bool { return e.op == bv.ZExt || e.op == bv.SExt }

// ZExt widens x with zeros.
func (b *Builder) ZExt(x *Expr, width uint8) *Expr { return b.extend(bv.ZExt, x, width) }

// SExt widens x with copies of its sign.
func (b *Builder) SExt(x *Expr, width uint8) *Expr { return b.extend(bv.SExt, x, width) }

func (b *Builder) extend(op bv.Op, x *Expr, width uint8) *Expr {
	switch {
	case width < x.Width() || width > 64:
		panic(fmt.Sprintf("expr: %s from %d to %d bits", op, x.Width(), width))
	case width == x.Width():
		return x
	}
	return b.rewritten(op, width, 0, x, x)
}

func (b *Builder) simplifyExtension(op bv.Op, x *Expr, width uint8) *Expr {
	switch {
	case op == bv.SExt && x.isNonNegative():
		return b.ZExt(x, width)
	case x.op == op:
		return b.extend(op, x.args()[0], width)
	case x.isChoice():
		return b.mapChoice(x, func(arm *Expr) *Expr { return b.extend(op, arm, width) })
	case x.op == bv.Extract && x.detail == 0 && op == bv.ZExt && x.args()[0].possibleOnes() <= x.mask():
		// Only zeros were cut off.
		if whole := x.args()[0]; whole.Width() <= width {
			return b.ZExt(whole, width)
		}
		return b.Extract(x.args()[0], 0, width)
	}
	return b.node(op, width, 0, x)
}

// Extract returns width bits of x, starting at bit low.
func (b *Builder) Extract(x *Expr, low, width uint8) *Expr {
	if width == 0 || int(low)+int(width) > int(x.Width()) {
		panic(fmt.Sprintf("expr: %d bits from bit %d of %d", width, low, x.Width()))
	}
	if width == x.Width() {
		return x
	}
	if mask := bv.Mask(width); (x.values.Zeros|x.values.Ones)>>low&mask == mask {
		return b.Const(x.values.Ones>>low, width)
	}
	return b.rewritten(bv.Extract, width, low, x, x)
}

func (b *Builder) simplifyExtract(x *Expr, low, width uint8) *Expr {
	switch x.op {
	case bv.Extract:
		return b.Extract(x.args()[0], x.Low()+low, width)
	case bv.ZExt, bv.SExt:
		inner := x.args()[0]
		low = min(low, inner.Width()-1) // beyond a ZExt's operand the bits are known
		return b.extend(x.op, b.Extract(inner, low, min(width, inner.Width()-low)), width)
	case bv.Concat:
		split := x.args()[1].Width()
		switch {
		case low >= split:
			return b.Extract(x.args()[0], low-split, width)
		case low+width <= split:
			return b.Extract(x.args()[1], low, width)
		}
		return b.Concat(b.Extract(x.args()[0], 0, low+width-split), b.Extract(x.args()[1], low, split-low))
	case bv.Mul, bv.MulHighU:
		if inner, factor, ok := x.withConst(bv.Mul); ok && isPowerOfTwo(factor) && factor <= 1<<low {
			return b.Extract(inner, low-uint8(bits.TrailingZeros64(factor)), width)
		}
		if low+width == x.Width() {
			if quotient := b.quotient(x, low); quotient != nil {
				return b.Extract(quotient, 0, width)
			}
		}
	}
	if !passesExtract(x.op, low) || !splitsCleanly(x, low, width, maxSplitDepth) {
		return nil
	}
	part := func(i int) *Expr { return b.Extract(x.args()[i], low, width) }
	switch x.arity {
	case 1:
		return b.Unary(x.op, part(0))
	case 2:
		return b.Binary(x.op, part(0), part(1))
	}
	return b.Select(x.args()[0], part(1), part(2))
}

// passesExtract reports whether a run of op's result bits, starting at low,
// depends only on the same run of its operands.
func passesExtract(op bv.Op, low uint8) bool {
	switch op {
	case bv.And, bv.Or, bv.Xor, bv.Not, bv.Select:
		return true
	case bv.Add, bv.Sub, bv.Mul, bv.Neg:
		return low == 0
	}
	return false
}

const (
	maxSplitDepth = 3
	// Below an extension or a concatenation an Extract may move on down, so deep
	// terms are split only where that cannot set off a walk of the whole DAG.
	maxSplitOperandDepth = 24
)

// splitsCleanly reports whether an Extract moved into e would soon vanish.
func splitsCleanly(e *Expr, low, width uint8, depth int) bool {
	switch {
	case e.isConst():
		return true
	case e.isExtension() || e.op == bv.Concat:
		return e.depth <= maxSplitOperandDepth || e.isExtension() && low == 0 && e.args()[0].Width() <= width
	case depth == 0 || !passesExtract(e.op, low):
		return false
	}
	operands := e.Args()
	if e.op == bv.Select {
		operands = operands[1:]
	}
	for _, arg := range operands {
		if !splitsCleanly(arg, low, width, depth-1) {
			return false
		}
	}
	return true
}

// Concat returns the bits of high followed by those of low. Chains lean right:
// high is never itself a Concat.
func (b *Builder) Concat(high, low *Expr) *Expr {
	width := high.Width() + low.Width()
	if width > 64 {
		panic(fmt.Sprintf("expr: concat of %d and %d bits", high.Width(), low.Width()))
	}
	return b.rewritten(bv.Concat, width, 0, high, low)
}

func (b *Builder) simplifyConcat(high, low *Expr) *Expr {
	width := high.Width() + low.Width()
	if fused := b.fuse(high, low); fused != nil {
		return fused
	}
	switch {
	case high.op == bv.ZExt:
		return b.ZExt(b.Concat(high.args()[0], low), width)
	case high.op == bv.Concat:
		return b.Concat(high.args()[0], b.Concat(high.args()[1], low))
	case low.op == bv.Concat:
		if fused := b.fuse(high, low.args()[0]); fused != nil {
			return b.node(bv.Concat, width, 0, fused, low.args()[1])
		}
	}
	return b.node(bv.Concat, width, 0, high, low)
}

// fuse returns one term for two that were cut from it side by side. One of the
// two may have been simplified, so it is compared with a fresh cut.
func (b *Builder) fuse(high, low *Expr) *Expr {
	width := high.Width() + low.Width()
	switch {
	case high.isConst() && low.isConst():
		return b.Const(high.values.Start<<low.Width()|low.values.Start, width)
	case high.possibleOnes() == 0:
		return b.ZExt(low, width)
	case high.isChoice() && low.isChoice() && high.args()[0].Same(low.args()[0]):
		return b.Select(high.args()[0], b.Concat(high.args()[1], low.args()[1]), b.Concat(high.args()[2], low.args()[2]))
	case high.op == bv.SExt && high.args()[0].Width() == 1 && high.args()[0].Same(b.Extract(low, low.Width()-1, 1)):
		return b.SExt(low, width)
	}
	if high.op == bv.Extract && high.Low() >= low.Width() {
		if whole, start := high.args()[0], high.Low()-low.Width(); b.Extract(whole, start, low.Width()).Same(low) {
			return b.Extract(whole, start, width)
		}
	}
	if low.op == bv.Extract && low.Low()+width <= low.args()[0].Width() {
		if whole := low.args()[0]; b.Extract(whole, low.Low()+low.Width(), high.Width()).Same(high) {
			return b.Extract(whole, low.Low(), width)
		}
	}
	return nil
}
