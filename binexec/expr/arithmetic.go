package expr

import (
	"math/bits"

	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
)

// Sums are kept as base*factor + offset, with the constants outermost.

// SplitOffset writes a symbolic e as base + offset.
func SplitOffset(e *Expr) (base *Expr, offset uint64) {
	if x, constant, ok := e.withConst(bv.Add); ok {
		return x, constant
	}
	return e, 0
}

// splitFactor writes e as base * factor.
func splitFactor(e *Expr) (base *Expr, factor uint64) {
	if x, constant, ok := e.withConst(bv.Mul); ok {
		return x, constant
	}
	if e.op == bv.Neg {
		return e.args()[0], e.mask()
	}
	return e, 1
}

func (b *Builder) offset(x *Expr, amount uint64) *Expr {
	if amount&x.mask() == 0 {
		return x
	}
	if x.Width() == 1 {
		return b.Not(x)
	}
	base, offset := SplitOffset(x)
	if offset = (offset + amount) & x.mask(); offset == 0 {
		return base
	}
	return b.node(bv.Add, x.Width(), 0, base, b.Const(offset, x.Width()))
}

func (b *Builder) scale(x *Expr, by uint64) *Expr {
	x, offset := SplitOffset(x)
	x, factor := splitFactor(x)
	switch factor = factor * by & x.mask(); factor {
	case 1:
	case x.mask():
		x = b.node(bv.Neg, x.Width(), 0, x)
	default:
		x = b.node(bv.Mul, x.Width(), 0, x, b.Const(factor, x.Width()))
	}
	return b.offset(x, offset*by)
}

func (b *Builder) product(x, y *Expr) *Expr {
	if factor, ok := y.Const(); ok {
		return b.scale(x, factor)
	}
	return nil
}

func (b *Builder) sum(op bv.Op, x, y *Expr) *Expr {
	sign := uint64(1)
	if op == bv.Sub {
		sign = x.mask()
	}
	switch {
	case x.Width() == 1:
		return b.Xor(x, y)
	case y.isConst():
		return b.offset(x, y.values.Start*sign)
	case x.isConst():
		return b.offset(b.scale(y, sign), x.values.Start)
	}
	x, xOffset := SplitOffset(x)
	y, yOffset := SplitOffset(y)
	total := b.combine(x, y, sign)
	if total == nil {
		total = b.node(op, x.Width(), 0, x, y)
	}
	return b.offset(total, xOffset+yOffset*sign)
}

// combine returns x + y*sign if the two have terms in common.
func (b *Builder) combine(x, y *Expr, sign uint64) *Expr {
	if x.Footprint().Residues&y.Footprint().Residues == 0 {
		return nil
	}
	xBase, xFactor := splitFactor(x)
	yBase, yFactor := splitFactor(y)
	if xBase.Same(yBase) {
		return b.scale(xBase, xFactor+yFactor*sign)
	}
	if remainder := b.remainder(x, yBase, -yFactor*sign&x.mask()); remainder != nil {
		return remainder
	}
	// Shallow first, so that a shared term cancels whole, however deep it is.
	for depth := 1; depth <= maxLinearDepth; depth++ {
		for _, yDepth := range [...]int{0, depth} {
			if e := b.cancel(x, y, sign, depth, yDepth); e != nil {
				return e
			}
		}
	}
	return b.cancel(x, y, sign, 0, 1)
}

const maxLinearDepth = 2

// A linearForm is a sum of multiples of distinct terms.
type linearForm struct {
	terms   [2 << maxLinearDepth]*Expr
	factors [2 << maxLinearDepth]uint64
	count   int
}

func (f *linearForm) add(e *Expr, times uint64, depth int) {
	e, factor := splitFactor(e)
	times *= factor
	if depth > 0 && (e.op == bv.Add || e.op == bv.Sub) {
		f.add(e.args()[0], times, depth-1)
		if e.op == bv.Sub {
			times = -times
		}
		f.add(e.args()[1], times, depth-1)
		return
	}
	for i, term := range f.terms[:f.count] {
		if term.Same(e) {
			f.factors[i] += times
			return
		}
	}
	f.terms[f.count], f.factors[f.count] = e, times
	f.count++
}

// cancel rebuilds x + y*sign only if a term drops out: otherwise multiplying out
// would lose the sharing that keeps a parsed number small.
func (b *Builder) cancel(x, y *Expr, sign uint64, xDepth, yDepth int) *Expr {
	var form linearForm
	form.add(x, 1, xDepth)
	form.add(y, sign, yDepth)
	mask, cancelled := x.mask(), false
	for _, factor := range form.factors[:form.count] {
		cancelled = cancelled || factor&mask == 0
	}
	if !cancelled {
		return nil
	}
	total := b.Const(0, x.Width())
	for i, term := range form.terms[:form.count] {
		switch factor := form.factors[i] & mask; {
		case total.isConst():
			total = b.offset(b.scale(term, factor), total.values.Start)
		case factor == mask:
			total = b.node(bv.Sub, x.Width(), 0, total, term)
		case factor != 0:
			total = b.node(bv.Add, x.Width(), 0, total, b.scale(term, factor))
		}
	}
	return total
}

// remainder recognises x - quotient*divisor.
func (b *Builder) remainder(x, quotient *Expr, divisor uint64) *Expr {
	if quotient.op == bv.ZExt {
		quotient = quotient.args()[0]
	}
	dividend, constant, ok := quotient.withConst(bv.UDiv)
	if !ok || constant != divisor {
		return nil
	}
	// The caller has taken x's offset off, and will add it back.
	base, offset := SplitOffset(b.ZExt(dividend, x.Width()))
	if !base.Same(x) {
		return nil
	}
	return b.offset(b.ZExt(b.Binary(bv.URem, dividend, quotient.args()[1]), x.Width()), -offset)
}

func isPowerOfTwo(x uint64) bool { return bits.OnesCount64(x) == 1 }

func (e *Expr) isNonNegative() bool { return e.values.Zeros>>(e.Width()-1) != 0 }

func (b *Builder) divide(op bv.Op, x, y *Expr) *Expr {
	_, xhi := x.Bounds()
	ylo, yhi := y.Bounds()
	switch {
	case op == bv.SDiv && x.isNonNegative() && y.isNonNegative():
		return b.Binary(bv.UDiv, x, y)
	case op == bv.SRem && x.isNonNegative() && y.isNonNegative():
		return b.Binary(bv.URem, x, y)
	case op == bv.SDiv || op == bv.SRem:
		return nil
	case op == bv.URem && xhi < ylo:
		return x
	case y.isConst() && isPowerOfTwo(ylo) && op == bv.URem:
		return b.And(x, b.Const(ylo-1, x.Width()))
	case y.isConst() && isPowerOfTwo(ylo):
		return b.Binary(bv.LShr, x, b.Const(uint64(bits.TrailingZeros64(ylo)), x.Width()))
	case x.op == bv.ZExt && ylo > 0 && yhi <= x.args()[0].mask():
		return b.ZExt(b.Binary(op, x.args()[0], b.Extract(y, 0, x.args()[0].Width())), x.Width())
	}
	return nil
}

// DivideWide applies UDivWide or URemWide.
func (b *Builder) DivideWide(op bv.Op, high, low, divisor *Expr) *Expr {
	if value, ok := high.Const(); !ok || value != 0 {
		return b.node(op, 64, 0, high, low, divisor)
	}
	if op == bv.UDivWide {
		return b.Binary(bv.UDiv, low, divisor)
	}
	return b.Binary(bv.URem, low, divisor)
}

// minReciprocal keeps ordinary scaling from being read as a division.
const minReciprocal = 1 << 24

// quotient recognises product >> shift as a compiler's division by a constant.
// Bounds of the quotient and, above all, of the remainder then show.
func (b *Builder) quotient(product *Expr, shift uint8) *Expr {
	x, reciprocal, ok := product.withConst(product.op)
	if !ok || reciprocal < minReciprocal || isPowerOfTwo(reciprocal) {
		return nil
	}
	_, largest := x.Bounds()
	if product.op == bv.MulHighU {
		shift += x.Width()
	} else if _, fits := approx.Product(largest, reciprocal, x.Width()); !fits {
		return nil
	}
	powerHigh, powerLow := uint64(1)<<(shift-64), uint64(1)<<shift // 2^shift; a shift too large gives 0
	if powerHigh >= reciprocal {
		return nil
	}
	divisor, rest := bits.Div64(powerHigh, powerLow, reciprocal)
	// With divisor+1, x*excess/2^shift is the error; it must stay below one.
	errorHigh, errorLow := bits.Mul64(reciprocal-rest, largest)
	if errorHigh > powerHigh || errorHigh == powerHigh && errorLow >= powerLow || divisor >= x.mask() {
		return nil
	}
	return b.Binary(bv.UDiv, x, b.Const(divisor+1, x.Width()))
}

func extremum(op bv.Op, x, y *Expr) *Expr {
	if x.Same(y) {
		return x
	}
	xlo, xhi := x.Bounds()
	ylo, yhi := y.Bounds()
	switch {
	case op == bv.MinU && xhi <= ylo, op == bv.MaxU && xlo >= yhi:
		return x
	case op == bv.MinU && yhi <= xlo, op == bv.MaxU && ylo >= xhi:
		return y
	}
	return nil
}
