package approx

import (
	"math/bits"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
)

// An Operation is an operator with the sets that its operands lie in.
type Operation struct {
	Op    bv.Op
	Width uint8   // of the result
	Low   uint8   // where an Extract starts
	Func  fp.Func // of a Call
	Args  [4]Set
}

// Forward returns a set that holds every result of o.
func (o *Operation) Forward() (result Set) {
	o.ForwardInto(&result)
	return result
}

// ForwardInto is Forward without the copies of a Set, each of which waits for the stores that made it.
func (o *Operation) ForwardInto(result *Set) {
	switch x, y := &o.Args[0], &o.Args[1]; o.Op {
	case bv.Add:
		result.setSum(x, y, 0)
	case bv.ZExt:
		result.setExtension(x, o.Width)
	default:
		*result = o.forward()
	}
	if !result.tighten() { // an operand was empty without it showing
		*result = Full(o.Width)
	}
}

func (o *Operation) forward() Set {
	x, y := o.Args[0], o.Args[1]
	switch {
	case o.Op.IsBinary() && x.IsExact() && y.IsExact():
		return Exact(bv.Binary(o.Op, x.Width, x.Start, y.Start), o.Width)
	case o.Op.IsUnary() && x.IsExact():
		return Exact(bv.Unary(o.Op, x.Width, x.Start), o.Width)
	}
	switch o.Op {
	case bv.Sub:
		return sub(x, y)
	case bv.Neg:
		return neg(x)
	case bv.Not:
		return not(x)
	case bv.Mul:
		return mul(x, y)
	case bv.MulHighS:
		return mulHighSigned(x, y)
	case bv.UDiv, bv.URem, bv.SDiv, bv.SRem:
		return divide(o.Op, x, y)
	case bv.UDivWide, bv.URemWide:
		return divideWide(o.Op, x, y, o.Args[2])
	case bv.Xor:
		return xor(x, y)
	case bv.Eq:
		_, overlap := x.Meet(y)
		return Range(0, bv.Bool(overlap), 1)
	case bv.Slt:
		return unsigned(bv.Ult, x.flipSign(), y.flipSign())
	case bv.MinS:
		return unsigned(bv.MinU, x.flipSign(), y.flipSign()).flipSign()
	case bv.MaxS:
		return unsigned(bv.MaxU, x.flipSign(), y.flipSign()).flipSign()
	case bv.MulHighU, bv.And, bv.Or, bv.Shl, bv.LShr, bv.MinU, bv.MaxU, bv.Ult:
		return unsigned(o.Op, x, y)
	case bv.PopCount, bv.LeadingZeros, bv.TrailingZeros:
		return count(o.Op, x)
	case bv.Select:
		if x.IsExact() {
			return o.Args[2-x.Start]
		}
		return y.Join(o.Args[2])
	case bv.SExt:
		return signExtend(x, o.Width)
	case bv.Extract:
		return extract(x, o.Low, o.Width)
	case bv.Concat:
		return concat(x, y)
	case bv.Call:
		return o.forwardCall()
	}
	return Full(o.Width)
}

func not(x Set) Set { return Set{x.Ones, x.Zeros, ^(x.Start + x.Span) & x.mask(), x.Span, x.Width} }

func neg(x Set) Set { return sub(Exact(0, x.Width), x) }

func sub(x, y Set) Set { return add(x, not(y), 1) }

func add(x, y Set, carry uint64) (sum Set) {
	sum.setSum(&x, &y, carry)
	return sum
}

// setSum knows a bit of the sum where the largest and the smallest operands agree
// on the carry into it.
func (s *Set) setSum(x, y *Set, carry uint64) {
	mask := x.mask()
	largest, smallest := ^x.Zeros+^y.Zeros+carry, x.Ones+y.Ones+carry
	knownCarry := ^(largest ^ x.Zeros ^ y.Zeros) | (smallest ^ x.Ones ^ y.Ones)
	known := (x.Zeros | x.Ones) & (y.Zeros | y.Ones) & knownCarry
	s.Zeros, s.Ones, s.Width = ^smallest&known, smallest&known, x.Width
	s.Start, s.Span = (x.Start+y.Start+carry)&mask, addSpans(x.Span, y.Span, mask)
}

func xor(x, y Set) Set {
	return withBits(x.Zeros&y.Zeros|x.Ones&y.Ones, x.Zeros&y.Ones|x.Ones&y.Zeros, x.Width)
}

// Product multiplies x and y, and reports whether the product fits in width bits.
func Product(x, y uint64, width uint8) (product uint64, fits bool) {
	high, low := bits.Mul64(x, y)
	return low, high == 0 && low <= bv.Mask(width)
}

func mul(x, y Set) Set {
	if x.IsExact() {
		x, y = y, x
	}
	if y.IsExact() && y.Start > y.signBit() {
		return neg(mul(x, neg(y)))
	}
	result := Full(x.Width)
	xlo, xhi := x.Bounds()
	ylo, yhi := y.Bounds()
	if span, fits := Product(x.Span, y.Start, x.Width); fits && y.IsExact() {
		result.Start, result.Span = x.Start*y.Start&x.mask(), span
	} else if hi, fits := Product(xhi, yhi, x.Width); fits {
		result = Range(xlo*ylo, hi, x.Width)
	}
	xShift, yShift := bits.TrailingZeros64(^x.Zeros), bits.TrailingZeros64(^y.Zeros)
	if y.IsExact() && y.Start == 1<<yShift {
		return result.knowing(x.Zeros<<yShift|lowBits(yShift), x.Ones<<yShift)
	}
	known := lowBits(min(x.knownLowBits()+yShift, y.knownLowBits()+xShift))
	return result.knowing(^(x.Ones*y.Ones)&known, x.Ones*y.Ones&known)
}

func mulHighSigned(x, y Set) Set {
	xlo, xhi := x.signedBounds()
	ylo, yhi := y.signedBounds()
	lo, hi := x.mask(), uint64(0)
	for _, corner := range [...][2]uint64{{xlo, ylo}, {xlo, yhi}, {xhi, ylo}, {xhi, yhi}} {
		value := bv.Binary(bv.MulHighS, x.Width, corner[0], corner[1]) ^ x.signBit()
		lo, hi = min(lo, value), max(hi, value)
	}
	return Range(lo, hi, x.Width).flipSign()
}

func divide(op bv.Op, x, y Set) Set {
	xlo, xhi := x.Bounds()
	ylo, yhi := y.Bounds()
	signed := op == bv.SDiv || op == bv.SRem
	quotient := op == bv.UDiv || op == bv.SDiv
	switch {
	case op == bv.URem && ylo == 0:
		return Range(0, xhi, x.Width)
	case ylo == 0, signed && yhi >= y.signBit():
		return Full(x.Width)
	case signed && xhi >= x.signBit():
		if !quotient {
			return Range(1-yhi, yhi-1, x.Width)
		}
		if !y.IsExact() {
			return Full(x.Width)
		}
		xlo, xhi = x.signedBounds()
		return Range(bv.Binary(op, x.Width, xlo, ylo), bv.Binary(op, x.Width, xhi, ylo), x.Width)
	case quotient:
		return Range(xlo/yhi, xhi/ylo, x.Width)
	case y.IsExact() && xlo/ylo == xhi/ylo:
		return Range(xlo%ylo, xhi%ylo, x.Width)
	}
	return Range(0, min(xhi, yhi-1), x.Width)
}

func divideWide(op bv.Op, high, low, divisor Set) Set {
	if high.IsExact() && high.Start == 0 {
		if op == bv.UDivWide {
			return divide(bv.UDiv, low, divisor)
		}
		return divide(bv.URem, low, divisor)
	}
	if lo, hi := divisor.Bounds(); op == bv.URemWide && lo > 0 {
		return Range(0, hi-1, 64)
	}
	return Full(64)
}

// unsigned handles the operators whose results follow from unsigned bounds.
func unsigned(op bv.Op, x, y Set) Set {
	width := x.Width
	xlo, xhi := x.Bounds()
	ylo, yhi := y.Bounds()
	switch op {
	case bv.And:
		return Range(0, min(xhi, yhi), width).knowing(x.Zeros|y.Zeros, x.Ones&y.Ones)
	case bv.Or:
		return Range(max(xlo, ylo), addSpans(xhi, yhi, x.mask()), width).knowing(x.Zeros&y.Zeros, x.Ones|y.Ones)
	case bv.Shl:
		if yhi < uint64(width) {
			return mul(x, Range(1<<ylo, 1<<yhi, width).knowing(1<<ylo-1, 0))
		}
		return withBits(1<<ylo-1, 0, width)
	case bv.LShr:
		return Range(xlo>>yhi, xhi>>ylo, width)
	case bv.Ult:
		return Range(bv.Bool(xhi < ylo), bv.Bool(xlo < yhi), 1)
	}
	return Range(bv.Binary(op, width, xlo, ylo), bv.Binary(op, width, xhi, yhi), width)
}

func count(op bv.Op, x Set) Set {
	fewest, most := x.Ones, ^x.Zeros&x.mask()
	switch op {
	case bv.LeadingZeros:
		most, fewest = x.Bounds()
	case bv.TrailingZeros:
		fewest, most = most, fewest
	}
	return Range(bv.Unary(op, x.Width, fewest), bv.Unary(op, x.Width, most), x.Width)
}

func (s *Set) setExtension(x *Set, width uint8) {
	lo, hi := x.Bounds()
	s.Zeros, s.Ones, s.Start, s.Span, s.Width = (x.Zeros|^x.mask())&bv.Mask(width), x.Ones, lo, hi-lo, width
}

func signExtend(x Set, width uint8) Set {
	extend := func(value uint64) uint64 { return uint64(bv.Signed(value, x.Width)) }
	lo, hi := x.signedBounds()
	return Range(extend(lo), extend(hi), width).knowing(extend(x.Zeros), extend(x.Ones))
}

func extract(x Set, low, width uint8) Set {
	mask, below := bv.Mask(width), lowBits(int(low))
	span := x.Span>>low + (x.Start&below+x.Span&below)>>low
	return Set{x.Zeros >> low & mask, x.Ones >> low & mask, x.Start >> low & mask, min(span, mask), width}
}

func concat(high, low Set) Set {
	lo, hi := low.Bounds()
	shift := low.Width
	return Set{
		high.Zeros<<shift | low.Zeros, high.Ones<<shift | low.Ones,
		high.Start<<shift | lo, high.Span<<shift | (hi - lo), high.Width + shift,
	}
}
