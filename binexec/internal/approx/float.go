package approx

import (
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
)

// Where no operand changes its sign, the basic floating-point functions are
// monotonic in each. Their results then lie between those at the corners.

// A piece is a run of bit patterns of one sign: all NaNs, or none.
type piece struct{ first, last uint64 }

// isMonotonic reports whether o is a call that this file can reason about.
func (o *Operation) isMonotonic() bool {
	m := o.Func.Meaning()
	if last := o.Args[o.Func.Arity()-1]; m.From == fp.Extended || m.To == fp.Extended || last.Width < 8 && !last.IsExact() {
		return false
	}
	return m.Op <= fp.OpRound
}

func (o *Operation) forwardCall() Set {
	result, some := Full(o.Width), false
	if o.isMonotonic() {
		o.anyResult(0, &[3]piece{}, func(part Set) bool {
			if part.tighten(); some {
				part = result.Join(part)
			}
			result, some = part, true
			return false
		})
	}
	return result
}

// beforeCall shaves from both ends of an operand's interval what cannot give a result.
func (o *Operation) beforeCall(i int, result Set) Set {
	x, trial := o.Args[i], *o
	if !o.isMonotonic() {
		return x
	}
	possible := func(start, span uint64) bool {
		trial.Args[i].Start, trial.Args[i].Span = start&x.mask(), span
		return trial.anyResult(0, &[3]piece{}, func(part Set) bool {
			_, some := part.Meet(result)
			return some
		})
	}
	below := leastSuch(x.Span, func(span uint64) bool { return possible(x.Start, span) })
	last := x.Start + x.Span
	above := leastSuch(x.Span-below, func(span uint64) bool { return possible(last-span, span) })
	return Range(x.Start+below, last-above, x.Width)
}

// leastSuch returns a number up to limit that is 0 or has holds fail just below it.
func leastSuch(limit uint64, holds func(uint64) bool) uint64 {
	if holds(0) {
		return 0
	}
	fails := uint64(0)
	for limit-fails > 1 {
		if middle := fails + (limit-fails)/2; holds(middle) {
			limit = middle
		} else {
			fails = middle
		}
	}
	return limit
}

// anyResult cuts the operands from i on into pieces, and calls accept with sets
// that together hold every result, until it returns true.
func (o *Operation) anyResult(i int, box *[3]piece, accept func(Set) bool) bool {
	x, from := o.Args[i], o.Func.Meaning().From
	if i == o.Func.Arity() || x.Width < 8 {
		return o.anyResultOf(box[:i], accept)
	}
	sign, ordinary := from.Sign(), from.Infinity()
	for _, whole := range [...]piece{{0, ordinary}, {ordinary + 1, sign - 1}, {sign, sign + ordinary}, {sign + ordinary + 1, x.mask()}} {
		if from.IsInteger() && whole.first&^sign != 0 {
			continue
		}
		first, last, some := Overlap(whole.last-whole.first, (x.Start-whole.first)&x.mask(), x.Span, x.mask())
		if box[i] = whole; first <= last {
			box[i] = piece{whole.first + first, whole.first + last}
		}
		// Bits that are known bound the piece too.
		box[i] = piece{max(box[i].first, x.Ones), min(box[i].last, ^x.Zeros&x.mask())}
		if some && box[i].first <= box[i].last && o.anyResult(i+1, box, accept) {
			return true
		}
	}
	return false
}

func (o *Operation) anyResultOf(box []piece, accept func(Set) bool) bool {
	m := o.Func.Meaning()
	sign := m.To.Sign()
	anyNaN := func() bool {
		return accept(Range(m.To.Infinity()+1, sign-1, o.Width)) || accept(Range(sign+m.To.Infinity()+1, bv.Mask(o.Width), o.Width))
	}
	for _, p := range box {
		switch {
		case m.From.IsInteger() || !m.From.IsNaN(p.first):
		case m.Op == fp.OpCompare:
			return accept(Exact(fp.Unordered, o.Width))
		case m.Op == fp.OpMin || m.Op == fp.OpMax:
			return accept(Range(box[1].first, box[1].last, o.Width))
		case m.To.IsInteger():
			return accept(Exact(sign, o.Width))
		default:
			return anyNaN()
		}
	}
	var buffer [8]uint64
	corners := o.corners(box, buffer[:0])
	switch {
	case m.Op == fp.OpCompare:
		return anyRelation(corners, accept)
	case m.To.IsInteger():
		return anyInteger(corners[0], corners[1], box[0].first >= m.From.Sign(), o.Width, accept)
	case m.Op == fp.OpSqrt && box[0].first >= sign:
		return box[0].first == sign && accept(Exact(sign, o.Width)) || anyNaN()
	}
	return anyFloat(m.To, corners, accept)
}

func (o *Operation) corners(box []piece, results []uint64) []uint64 {
	var args [4]uint64
	args[len(box)] = o.Args[len(box)].Start
	for corner := range 1 << len(box) {
		for i, p := range box {
			args[i] = [2]uint64{p.first, p.last}[corner>>i&1]
		}
		results = append(results, o.Func.Eval(args))
	}
	return results
}

func anyRelation(corners []uint64, accept func(Set) bool) bool {
	for _, relation := range corners {
		if accept(Exact(relation, 8)) || relation != corners[0] && accept(Exact(fp.Equal, 8)) {
			return true
		}
	}
	return false
}

// anyInteger takes the conversions of the smallest and the largest magnitude.
func anyInteger(inner, outer uint64, negative bool, width uint8, accept func(Set) bool) bool {
	if negative {
		return accept(Range(outer, inner, width))
	}
	return accept(Range(inner, outer, width)) // what is too large becomes the least, which follows the greatest
}

func anyFloat(f fp.Format, corners []uint64, accept func(Set) bool) bool {
	sign := f.Sign()
	positive, negative := piece{sign, 0}, piece{bv.Mask(f.Width), 0}
	for _, value := range corners {
		side := &positive
		switch {
		case f.IsNaN(value):
			return accept(Full(f.Width))
		case value >= sign:
			side = &negative
		}
		*side = piece{min(side.first, value), max(side.last, value)}
	}
	switch {
	case negative.first > negative.last:
		return accept(Range(positive.first, positive.last, f.Width))
	case positive.first > positive.last:
		return accept(Range(negative.first, negative.last, f.Width))
	}
	return accept(Range(0, positive.last, f.Width)) || accept(Range(sign, negative.last, f.Width))
}
