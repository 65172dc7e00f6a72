package expr

import (
	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
)

// A shape is all of an expression but its place in the input. A parser does the same to byte after byte, so what
// has been worked out for one place serves for all, and the expression at each further place is only a few words.
type shape struct {
	operands [4]*Expr // at origin; the pointers are first, since the collector reads up to the last one
	table    *Table
	values   approx.Set
	digest   Hash   // that it has at byte 0
	residues uint64 // at origin
	origin   uint32 // the first byte of the expression that it was made for
	reach    uint32 // from the first byte to the last
	depth    uint32
	detail   uint16 // an Extract's lowest bit, or a Call's function
	op       bv.Op
	arity    uint8
}

// newShaped makes a blank shape and its first expression, in one piece of memory.
func newShaped(inputs Footprint) *Expr {
	both := new(struct {
		e Expr
		s shape
	})
	both.e.shape, both.e.first = &both.s, inputs.First
	both.s.origin, both.s.reach, both.s.residues = inputs.First, inputs.Last-inputs.First, inputs.Residues
	return &both.e
}

// A step of one would not do, since a Mix of the hash with small numbers could cancel it.
const placeStep = 0x9e3779b97f4a7c15

// hashAt returns the hash of the expression that starts at a byte.
func (s *shape) hashAt(first uint32) Hash {
	return Hash{s.digest.Lo + uint64(first)*placeStep, s.digest.Hi}
}

// Shape returns a hash that e shares with the expressions that do the same to bytes elsewhere in the input.
func (e *Expr) Shape() Hash { return e.digest }

// hashFrom returns the hash that e would have if the input started at a byte.
func (e *Expr) hashFrom(start uint32) Hash {
	if e.isConst() {
		return e.digest
	}
	return e.hashAt(e.first - start)
}

func (e *Expr) args() *[4]*Expr {
	if e.first == e.origin || e.arity == 0 {
		return &e.operands
	}
	return e.movedOperands()
}

func (e *Expr) movedOperands() *[4]*Expr {
	if args := e.moved.Load(); args != nil {
		return args
	}
	args := e.operands
	for i, arg := range args[:e.arity] {
		if !arg.isConst() {
			args[i] = &Expr{shape: arg.shape, first: arg.first + e.first - e.origin}
		}
	}
	e.moved.CompareAndSwap(nil, &args)
	return e.moved.Load()
}

const rewriteBits = 12

// A rewrite is a request with its simplified result. Every path through a piece
// of code makes the same requests, and a look-up is far cheaper than the rules.
type rewrite struct {
	x, y     Hash // from start on
	operator operator
	start    uint32
	result   *Expr
}

// An operator has the width of its result, and an Extract's lowest bit.
type operator struct {
	op         bv.Op
	width, low uint8
}

// rewritten applies an operator to x and y. One that takes a single operand is given it twice.
func (b *Builder) rewritten(op bv.Op, width, low uint8, x, y *Expr) *Expr {
	if b.rewrites == nil {
		b.rewrites = new([1 << rewriteBits]rewrite)
	}
	o, start := operator{op, width, low}, min(x.first, y.first)
	xHash, yHash := x.hashFrom(start), y.hashFrom(start)
	slot := &b.rewrites[spread(xHash.Lo+yHash.Lo<<32+yHash.Hi+uint64(op)<<16+uint64(width)<<24+uint64(low)<<48, rewriteBits)]
	switch {
	case slot.x != xHash || slot.y != yHash || slot.operator != o:
		e := b.simplified(o, x, y)
		slot.x, slot.y, slot.operator, slot.start, slot.result = xHash, yHash, o, start, e
	case slot.start != start && !slot.result.isConst():
		return &Expr{shape: slot.result.shape, first: slot.result.first + start - slot.start}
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
