package effects

import (
	"math"
	"slices"

	"github.com/binexec/binexec/cfgrecover/interval"
)

// numArgs is the number of registers that carry integer arguments.
const numArgs = 6

// roots is a set of the things that a value may point into. The low numArgs bits are the incoming arguments.
type roots uint16

const (
	inFrame   roots = 1 << (numArgs + iota)
	inModule        // the module's own code and data
	inHeap          // a block that the allocator has just returned
	inLibrary       // libc's data, or the thread's
	inEscaped       // anything that is not private to the code that names it
	inCaller        // what the caller left in a callee-saved register

	inArgs = 1<<numArgs - 1
)

func inArg(i int) roots { return 1 << i }

// A value is what is known of a register or of a slot of the frame.
type value struct {
	roots roots // none for a number
	// mangled says that it went through arithmetic that can hide a pointer in what looks like an index.
	mangled bool
	// lo and hi bound a number, read as signed. For a pointer they bound the offset from its roots: from
	// the stack pointer at the function's entry, from the argument, or from objdump's address zero.
	lo, hi int64
	// first and last bound the addresses in the module from which it was derived.
	first, last int64
}

func number(lo, hi int64) value { return value{lo: lo, hi: hi} }

func anyNumber(width uint8) value {
	return number(lowest>>(64-width), highest>>(64-width))
}

func somewhereIn(r roots) value { return value{roots: r, lo: lowest, hi: highest} }

// unknown is whatever untracked memory may hold. Only a whole word can be a pointer.
func unknown(width uint8) value {
	if width < 64 {
		return anyNumber(width)
	}
	return somewhereIn(inEscaped)
}

func moduleAddress(addr int64) value {
	return value{roots: inModule, lo: addr, hi: addr, first: addr, last: addr}
}

func (v value) isNumber() bool { return v.roots == 0 }

func (v value) isConstant() bool { return v.isNumber() && v.lo == v.hi }

func (v value) isNatural() bool { return v.isNumber() && v.lo >= 0 }

// frameOffset returns the one place in the frame at which v points.
func (v value) frameOffset() (int64, bool) { return v.lo, v.roots == inFrame && v.lo == v.hi }

// isSurelyPointer reports whether v cannot be an index, so that what is added to it must be one.
func (v value) isSurelyPointer() bool {
	return v.roots != 0 && v.roots&^(inFrame|inModule|inHeap|inLibrary) == 0 && !v.mangled
}

// plus moves v by any distance from lo to hi.
func (v value) plus(lo, hi int64) value {
	v.lo, v.hi = interval.AddLower(v.lo, lo), interval.AddUpper(v.hi, hi)
	return v
}

// bytes returns the offsets that an access of r, relative to v, may touch.
func (v value) bytes(r Range) Range {
	return Range{Start: interval.AddLower(v.lo, r.Start), End: interval.AddUpper(v.hi, r.End)}
}

// mix returns a value that may point anywhere in what x or y points into.
func mix(x, y value) value {
	v := somewhereIn(x.roots | y.roots)
	v.mangled = x.mangled || y.mangled
	switch {
	case x.roots&y.roots&inModule != 0:
		v.first, v.last = min(x.first, y.first), max(x.last, y.last)
	case x.roots&inModule != 0:
		v.first, v.last = x.first, x.last
	default:
		v.first, v.last = y.first, y.last
	}
	return v
}

// join returns a value that stands for both. A number beside a pointer is null or the like, and addresses nothing.
func join(x, y value) value {
	switch {
	case x.isNumber() && !y.isNumber():
		return y
	case y.isNumber() && !x.isNumber():
		return x
	}
	v := mix(x, y)
	switch {
	case x.hasOffset() == y.hasOffset():
		v.lo, v.hi = min(x.lo, y.lo), max(x.hi, y.hi)
	case x.hasOffset():
		v.lo, v.hi = x.lo, x.hi
	default:
		v.lo, v.hi = y.lo, y.hi
	}
	return v
}

// hasOffset reports whether v may point into something whose bytes are told apart.
func (v value) hasOffset() bool { return v.roots&(inArgs|inFrame|inModule) != 0 }

// widen is join for a loop. A bound that moves goes on to the next of the sorted stops, so that it cannot move for ever.
func widen(old, next value, width uint8, stops []int64) value {
	v := join(old, next)
	if v.roots != old.roots {
		return v
	}
	limit := anyNumber(64)
	if v.isNumber() {
		limit = anyNumber(width)
	}
	if v.lo < old.lo {
		if v.isNatural() {
			v.lo = 0
		} else {
			v.lo = limit.lo
		}
	}
	if v.hi > old.hi {
		i, _ := slices.BinarySearch(stops, v.hi)
		switch {
		case v.isNumber() && i < len(stops):
			v.hi = min(stops[i], limit.hi)
		case v.isNumber() && v.hi <= math.MaxInt32: // an int in a whole register
			v.hi = min(math.MaxInt32, limit.hi)
		default:
			v.hi = limit.hi
		}
	}
	return v
}
