package approx

import (
	"math/bits"

	"github.com/binexec/binexec/lift/bv"
)

// Backward returns a set in which operand i must lie for o to give a value in
// result. If no value will do, any set is right; Forward finds the conflict
// once the operands are exact.
func (o *Operation) Backward(i int, result Set) Set {
	x := o.Args[i]
	switch o.Op {
	case bv.Not:
		return not(result)
	case bv.Neg:
		return neg(result)
	case bv.ZExt:
		return truncate(result, x, 0)
	case bv.SExt:
		return truncate(result, x, x.signBit())
	case bv.Extract:
		return beforeExtract(result, x, o.Low)
	case bv.Concat:
		if i == 0 {
			return extract(result, o.Args[1].Width, x.Width)
		}
		return extract(result, 0, x.Width)
	case bv.Select:
		return o.beforeSelect(i, result)
	case bv.Call:
		return o.beforeCall(i, result)
	case bv.TrailingZeros:
		lo, hi := result.Bounds()
		return withBits(1<<lo-1, bv.Bool(lo == hi)<<lo, x.Width)
	case bv.LeadingZeros:
		lo, hi := result.Bounds()
		return Range(x.signBit()>>hi, x.mask()>>lo, x.Width)
	}
	if o.Op.IsBinary() {
		return beforeBinary(o.Op, i == 0, result, x, o.Args[1-i])
	}
	return Full(x.Width)
}

func beforeBinary(op bv.Op, isLeft bool, result, x, other Set) Set {
	switch op {
	case bv.Add:
		return sub(result, other)
	case bv.Sub:
		if isLeft {
			return add(result, other, 0)
		}
		return sub(other, result)
	case bv.Xor:
		return xor(result, other)
	case bv.And:
		lo, _ := result.Bounds()
		return Range(lo, x.mask(), x.Width).knowing(result.Zeros&other.Ones, result.Ones)
	case bv.Or:
		_, hi := result.Bounds()
		return Range(0, hi, x.Width).knowing(result.Zeros, result.Ones&other.Zeros)
	case bv.Mul:
		if other.IsExact() && other.Start != 0 {
			return beforeScale(result, x, other.Start)
		}
	case bv.MulHighU, bv.UDiv, bv.LShr:
		if other.IsExact() && (isLeft || op == bv.MulHighU) {
			return beforeMonotone(op, result, x, other.Start)
		}
	case bv.MinU:
		return beforeMin(result, other)
	case bv.MaxU:
		return not(beforeMin(not(result), not(other)))
	case bv.Eq, bv.Ult, bv.Slt:
		if result.IsExact() {
			return beforeComparison(op, isLeft, result.Start == 1, other)
		}
	}
	return Full(x.Width)
}

func beforeComparison(op bv.Op, isLeft, holds bool, other Set) Set {
	lo, hi := other.Bounds()
	switch {
	case op == bv.Slt:
		return beforeComparison(bv.Ult, isLeft, holds, other.flipSign()).flipSign()
	case op == bv.Eq && holds:
		return other
	case op == bv.Eq && other.IsExact():
		return Range(lo+1, lo-1, other.Width)
	case op == bv.Eq:
		return Full(other.Width)
	case isLeft == holds:
		return Range(0, hi-bv.Bool(holds), other.Width)
	}
	return Range(lo+bv.Bool(holds), other.mask(), other.Width)
}

func beforeMin(result, other Set) Set {
	lo, _ := result.Bounds()
	if _, possible := result.Meet(other); !possible {
		return result
	}
	return Range(lo, result.mask(), result.Width)
}

// Inverse returns the multiplicative inverse of an odd number modulo 2^64.
func Inverse(odd uint64) uint64 {
	inverse := odd // right in three bits; each Newton step doubles that
	for range 5 {
		inverse *= 2 - odd*inverse
	}
	return inverse
}

// beforeScale undoes a multiplication by a constant: for the interval, if x's
// products do not go round the circle; for the low bits, always.
func beforeScale(result, x Set, factor uint64) Set {
	mask := x.mask()
	if factor > x.signBit() {
		return beforeScale(neg(result), x, -factor&mask)
	}
	before := Full(x.Width)
	if limit, fits := Product(x.Span, factor, x.Width); fits {
		first, last, ok := Overlap(limit, (result.Start-x.Start*factor)&mask, result.Span, mask)
		if ok && first <= last {
			before = Range(x.Start+first/factor+bv.Bool(first%factor != 0), x.Start+last/factor, x.Width)
		}
	}
	shift := bits.TrailingZeros64(factor)
	if factor == 1<<shift {
		return before.knowing(result.Zeros>>shift, result.Ones>>shift)
	}
	known := lowBits(max(result.knownLowBits()-shift, 0))
	value := result.Ones >> shift * Inverse(factor>>shift)
	return before.knowing(^value&known, value&known)
}

// beforeMonotone undoes, by bisection, an operator that never falls as x rises.
func beforeMonotone(op bv.Op, result, x Set, constant uint64) Set {
	lo, hi := x.Bounds()
	firstReaching := func(goal uint64) uint64 {
		from, to := lo, hi
		for from < to {
			if middle := from + (to-from)/2; bv.Binary(op, x.Width, middle, constant) >= goal {
				to = middle
			} else {
				from = middle + 1
			}
		}
		return from
	}
	least, most := result.Bounds()
	if bv.Binary(op, x.Width, lo, constant) < least {
		lo = firstReaching(least)
	}
	if bv.Binary(op, x.Width, hi, constant) > most {
		hi = firstReaching(most+1) - 1
	}
	return Range(lo, hi, x.Width)
}

// truncate undoes an extension of x; adding bias makes it a zero extension.
func truncate(result, x Set, bias uint64) Set {
	first, last, _ := Overlap(x.mask(), (result.Start+bias)&result.mask(), result.Span, result.mask())
	return Range(first-bias, last-bias, x.Width).knowing(result.Zeros, result.Ones)
}

func beforeExtract(result, x Set, low uint8) Set {
	before, below, mask := Full(x.Width), lowBits(int(low)), result.mask()
	upper := extract(x, low, x.Width-low)
	if upper.Width == result.Width {
		before = Range(result.Start<<low, (result.Start+result.Span)<<low|below, x.Width)
	} else if upper.Span <= mask {
		first, last, ok := Overlap(upper.Span, (result.Start-upper.Start)&mask, result.Span, mask)
		if ok && first <= last {
			before = Range((upper.Start+first)<<low, (upper.Start+last)<<low|below, x.Width)
		}
	}
	return before.knowing(result.Zeros<<low, result.Ones<<low)
}

func (o *Operation) beforeSelect(i int, result Set) Set {
	if cond := o.Args[0]; i > 0 {
		if cond.IsExact() && i == 2-int(cond.Start) {
			return result
		}
		return Full(result.Width)
	}
	_, canBeSet := result.Meet(o.Args[1])
	_, canBeClear := result.Meet(o.Args[2])
	return Range(bv.Bool(!canBeClear), bv.Bool(canBeSet), 1)
}
