package track

import (
	"math/bits"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A partial is a value of which some bits may be anything.
type partial struct{ bits, undefined uint64 }

func (p partial) least() uint64 { return p.bits &^ p.undefined }

func (p partial) most() uint64 { return p.bits | p.undefined }

// undefinedOf returns the undefined bits of a statement's result.
func undefinedOf(code *ir.Block, s *ir.Stmt, args *[4]partial) uint64 {
	x, y, all := args[0], args[1], bv.Mask(s.Width)
	switch {
	case s.Kind == ir.SignBits || s.Kind == ir.Unspecified:
		return 0
	case s.Kind == ir.Packed:
		return packedUndefined(s.Op, s.Lane, x, y)
	case s.Kind == ir.Interleave || s.Kind == ir.Compute && (s.Op >= bv.ZExt || s.Op == bv.ByteSwap): // these only move bits
		return code.Eval(s, &[4]uint64{x.undefined, y.undefined})
	case s.Kind != ir.Compute:
		return all
	case s.Op.IsBinary():
		return binaryUndefined(s.Op, code.Stmts[s.Args[0]].Width, x, y) & all
	}
	switch s.Op {
	case bv.Select:
		if x.undefined == 0 {
			return args[2-x.bits&1].undefined
		}
		return y.undefined | args[2].undefined | (y.bits ^ args[2].bits)
	case bv.Not:
		return x.undefined
	case bv.Neg:
		return binaryUndefined(bv.Sub, s.Width, partial{}, x) & all
	case bv.LeadingZeros, bv.TrailingZeros, bv.PopCount:
		return 1<<bits.Len64(bv.Unary(s.Op, s.Width, x.least())^bv.Unary(s.Op, s.Width, x.most())) - 1
	}
	return all
}

func binaryUndefined(op bv.Op, width uint8, x, y partial) uint64 {
	either := x.undefined | y.undefined
	if either == 0 {
		return 0
	}
	switch op {
	case bv.Add:
		return either | ((x.least() + y.least()) ^ (x.most() + y.most()))
	case bv.Sub:
		return either | ((x.least() - y.most()) ^ (x.most() - y.least()))
	case bv.Mul:
		return ^uint64(0) << min(bits.TrailingZeros64(x.undefined)+bits.TrailingZeros64(y.most()), bits.TrailingZeros64(y.undefined)+bits.TrailingZeros64(x.most()))
	case bv.And:
		return either & x.most() & y.most()
	case bv.Or:
		return either &^ (x.least() | y.least())
	case bv.Xor:
		return either
	case bv.Shl, bv.LShr, bv.AShr, bv.RotL:
		if y.undefined == 0 {
			return bv.Binary(op, width, x.undefined, y.bits)
		}
	case bv.Eq:
		return bv.Bool((x.bits^y.bits)&^either == 0)
	case bv.Slt:
		sign := uint64(1) << (width - 1)
		x.bits, y.bits = x.bits^sign, y.bits^sign
		fallthrough
	case bv.Ult:
		return bv.Bool(x.least() < y.most() && x.most() >= y.least())
	case bv.MinU, bv.MaxU:
		if x.most() > y.least() {
			x, y = y, x
		}
		if x.most() <= y.least() && op == bv.MinU {
			return x.undefined
		} else if x.most() <= y.least() {
			return y.undefined
		}
	}
	return ^uint64(0)
}

func packedUndefined(op bv.Op, lane uint8, x, y partial) (undefined uint64) {
	mask := bv.Mask(lane)
	for low := uint8(0); low < 64; low += lane {
		part := binaryUndefined(op, lane, partial{x.bits >> low & mask, x.undefined >> low & mask}, partial{y.bits >> low & mask, y.undefined >> low & mask})
		if op.IsComparison() {
			part = -part
		}
		undefined |= part & mask << low
	}
	return undefined
}
