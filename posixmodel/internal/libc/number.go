package libc

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/bv"
)

// strtol stands for glibc's strtol and strtoul, which agree until a number overflows. It forks on where
// the digits start and end, but not on what kind of byte ends them, or on overflow at each
// digit. Whatever could set errno is left to the real routine, as is a concrete number.
func strtol(c call) (memory.Value, bool) { return readNumber(c, false) }

// strtolC23 also knows the prefix 0b.
func strtolC23(c call) (memory.Value, bool) { return readNumber(c, true) }

func readNumber(c call, knowsBinary bool) (memory.Value, bool) {
	const largestBase, longestLikely = 36, 32
	start, endAt, base := c.argument(0), c.argument(1), c.argument(2)
	if c.dry || start.Sym != nil || endAt.Sym != nil || base.Sym != nil {
		return memory.Value{}, false
	}
	n := numeral{call: c, at: start.Bits, base: uint64(uint32(base.Bits))}
	plain := c.Memory().PlainRun(start.Bits)
	if len(plain) >= longestLikely || slices.Contains(plain, 0) || n.base == 1 || n.base > largestBase ||
		endAt.Bits != 0 && !c.canTouch(endAt.Bits, 8, memory.Write) {
		return memory.Value{}, false
	}
	isNegative := n.sign()
	hasPrefix := n.prefix(knowsBinary)
	first := n.at
	value := n.digits(unlimited)
	switch {
	case n.failed:
		return memory.Value{}, false
	case n.at == first && hasPrefix:
		n.at-- // the number is the 0 of 0x or 0b
	case n.at == first:
		n.at = start.Bits
	}
	if endAt.Bits != 0 {
		c.Memory().Touch(endAt.Bits, 8, memory.Write)
		c.Memory().Store(endAt.Bits, 8, memory.Concrete(n.at))
	}
	if isNegative {
		value = c.b.Sub(c.b.Const(0, 64), value)
	}
	return memory.ValueOf(value), true
}

// A numeral is the text of a number that is being read.
type numeral struct {
	call
	at, base uint64
	failed   bool
}

// peek returns a byte that lies ahead, or NUL once the summary has failed.
func (n *numeral) peek(ahead uint64) *expr.Expr {
	if !n.failed {
		if v, ok := n.byteAt(n.at + ahead); ok {
			return v.Expr(n.b, 8)
		}
	}
	n.failed = true
	return n.b.Const(0, 8)
}

func (n *numeral) within(x *expr.Expr, first, count uint64) *expr.Expr {
	return n.b.Ult(n.b.Sub(x, n.b.Const(first, 8)), n.b.Const(count, 8))
}

func (n *numeral) isSpace(x *expr.Expr) *expr.Expr {
	return n.b.Or(n.b.EqConst(x, ' '), n.within(x, '\t', '\r'-'\t'+1))
}

// sign passes white space and a sign, and reports whether that is a minus.
func (n *numeral) sign() bool {
	b := n.b
	for n.Branch(n.isSpace(n.peek(0))) {
		n.at++
		n.Charge(1)
	}
	isNegative := n.Branch(b.EqConst(n.peek(0), '-'))
	if isNegative || n.Branch(b.EqConst(n.peek(0), '+')) {
		n.at++
	}
	return isNegative
}

// prefix settles the base, and reports whether it passed a 0x or 0b.
func (n *numeral) prefix(knowsBinary bool) bool {
	b := n.b
	mayBeHex, mayBeBinary := n.base == 0 || n.base == 16, knowsBinary && (n.base == 0 || n.base == 2)
	if !mayBeHex && !mayBeBinary {
		return false
	}
	hasZero := n.Branch(b.EqConst(n.peek(0), '0'))
	isMarked := func(letter uint64) bool {
		return hasZero && n.Branch(b.EqConst(b.Or(n.peek(1), b.Const(caseBit, 8)), letter))
	}
	switch {
	case mayBeHex && isMarked('x'):
		n.at, n.base = n.at+2, 16
		return true
	case mayBeBinary && isMarked('b'):
		n.at, n.base = n.at+2, 2
		return true
	case n.base == 0 && hasZero:
		n.base = 8
	case n.base == 0:
		n.base = 10
	}
	return false
}

// digit returns the condition that a byte is a digit, and its value if so.
func (n *numeral) digit(x *expr.Expr) (isDigit, value *expr.Expr) {
	b := n.b
	isDigit, value = n.within(x, '0', min(n.base, 10)), b.Sub(x, b.Const('0', 8))
	if n.base <= 10 {
		return isDigit, value
	}
	lower := b.Or(x, b.Const(caseBit, 8))
	return b.Or(isDigit, n.within(lower, 'a', n.base-10)), b.Select(isDigit, value, b.Sub(lower, b.Const('a'-10, 8)))
}

// digits passes the digits before an address, and returns their value.
func (n *numeral) digits(end uint64) *expr.Expr {
	b, value := n.b, n.b.Const(0, 64)
	for room := uint64(1) << 63; n.at < end; room /= n.base {
		isDigit, digit := n.digit(n.peek(0))
		if !n.Branch(isDigit) {
			break
		}
		if room < n.base {
			n.failed = true
			break
		}
		value = b.Add(b.Binary(bv.Mul, value, b.Const(n.base, 64)), b.ZExt(digit, 64))
		n.at++
		n.Charge(10)
	}
	return value
}
