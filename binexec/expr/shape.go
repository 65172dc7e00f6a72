package expr

import "github.com/binexec/binexec/lift/bv"

// A parser does the same to byte after byte. So an expression's hash is that of its shape, which is the expression
// moved to start at input byte 0, plus a multiple of where it does start. What has been worked out for one place then
// serves for all.

// A step of one would not do, since a Mix of the hash with small numbers could cancel it.
const placeStep, placeStepInverse = 0x9e3779b97f4a7c15, 0xf1de83e19937733d

func (h Hash) moved(bytes int64) Hash { return Hash{h.Lo + uint64(bytes)*placeStep, h.Hi} }

// slot puts the places of a shape side by side in a hash table, which spares the processor's cache.
func (h Hash) slot() uint64 { return h.Lo * placeStepInverse }

// Shape returns a hash that e shares with the expressions that do the same to bytes elsewhere in the input.
func (e *Expr) Shape() Hash { return e.hashFrom(e.inputs.First) }

// hashFrom returns the hash that e would have if the input started at origin.
func (e *Expr) hashFrom(origin uint32) Hash {
	if e.op == bv.Const {
		return e.hash
	}
	return e.hash.moved(-int64(origin))
}

// moved returns e on the input bytes that lie so many further on. It walks e as a tree, so e must be shallow.
func (b *Builder) moved(e *Expr, bytes int64) *Expr {
	if e.op == bv.Const {
		return e
	}
	hash, inputs := e.hash.moved(bytes), e.inputs.moved(bytes)
	if known := b.find(hash); known != nil {
		return known
	}
	copied := b.allocate()
	*copied = *e
	copied.hash, copied.inputs = hash, inputs
	for i, arg := range e.Args() {
		copied.args[i] = b.moved(arg, bytes)
	}
	return b.remember(copied)
}

const (
	rewriteBits = 12
	// Deeper terms seldom come again at another place.
	maxMovedDepth = 8
)

// A rewrite is a request with its simplified result. Every path through a piece
// of code makes the same requests, and a look-up is far cheaper than the rules.
type rewrite struct {
	x, y     Hash // from origin on
	operator operator
	origin   uint32
	result   *Expr
}

// An operator has the width of its result, and an Extract's lowest bit.
type operator struct {
	op         bv.Op
	width, low uint8
	isShallow  bool // its operands are
}

// rewritten applies an operator to x and y. One that takes a single operand is given it twice.
func (b *Builder) rewritten(op bv.Op, width, low uint8, x, y *Expr) *Expr {
	o, origin := operator{op, width, low, max(x.depth, y.depth) < maxMovedDepth}, uint32(0)
	if o.isShallow {
		origin = min(x.inputs.First, y.inputs.First)
	}
	xHash, yHash := x.hashFrom(origin), y.hashFrom(origin)
	slot := &b.rewrites[spread(xHash.Lo+yHash.Lo<<32+yHash.Hi+uint64(op)<<16+uint64(width)<<24+uint64(low)<<48, rewriteBits)]
	if slot.x != xHash || slot.y != yHash || slot.operator != o {
		*slot = rewrite{xHash, yHash, o, origin, b.simplified(o, x, y)}
	} else if slot.origin != origin {
		slot.result, slot.origin = b.moved(slot.result, int64(origin)-int64(slot.origin)), origin
	}
	return slot.result
}

func (b *Builder) simplified(o operator, x, y *Expr) (e *Expr) {
	switch o.op {
	case bv.ZExt, bv.SExt:
		return b.simplifyExtension(o.op, x, o.width)
	case bv.Not:
		return b.node(bv.Not, o.width, 0, x)
	case bv.Concat:
		return b.simplifyConcat(x, y)
	case bv.Extract:
		if e = b.simplifyExtract(x, o.low, o.width); e == nil {
			e = b.node(bv.Extract, o.width, uint16(o.low), x)
		}
	default:
		if e = b.simplifyBinary(o.op, x, y); e == nil {
			e = b.node(o.op, o.width, 0, x, y)
		}
	}
	return e
}
