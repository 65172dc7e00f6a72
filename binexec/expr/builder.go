package expr

import (
	"fmt"
	"math"

	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
)

const constantBits = 10

// A Builder makes simplified expressions. What it returns depends only on the
// structure of the operands, never on what it has cached. Operands of the wrong
// width are a bug in the caller, and panic.
type Builder struct {
	constants [1 << constantBits]constant
	rewrites  *[1 << rewriteBits]rewrite // made when first needed, which in a concrete run is never
	input     *shape
}

// A constant has its value and width at hand, so that a look-up need not fetch an old expression from memory.
type constant struct {
	value uint64
	width uint8
	e     *Expr
}

// NewBuilder returns a Builder.
func NewBuilder() *Builder {
	return &Builder{input: &shape{op: bv.Input, values: approx.Full(8), digest: header(bv.Input, 8, 0), residues: 1}}
}

func header(op bv.Op, width uint8, detail uint16) Hash {
	// Spread out, so that no difference in a header can cancel one in what follows.
	return Hash{}.Mix(uint64(op)|uint64(width)<<8|uint64(detail)<<16, 0)
}

var noInputs = Footprint{First: math.MaxUint32}

// Const returns the low width bits of value.
func (b *Builder) Const(value uint64, width uint8) *Expr {
	value &= bv.Mask(width)
	slot := &b.constants[spread(value+uint64(width)<<20, constantBits)]
	if slot.value != value || slot.width != width {
		e := newShaped(noInputs)
		e.digest, e.values = Hash{Hi: math.MaxUint64}.Mix(value, uint64(width)), approx.Exact(value, width)
		*slot = constant{value, width, e}
	}
	return slot.e
}

// Bool returns a one-bit constant.
func (b *Builder) Bool(value bool) *Expr { return b.Const(bv.Bool(value), 1) }

// Input returns a byte of symbolic input.
func (b *Builder) Input(id uint32) *Expr { return &Expr{shape: b.input, first: id} }

// node applies an operator with no rewriting, but folds what has one value.
func (b *Builder) node(op bv.Op, width uint8, detail uint16, args ...*Expr) *Expr {
	if op.IsCommutative() && inWrongOrder(args[0], args[1]) {
		args[0], args[1] = args[1], args[0]
	}
	e := newNode(op, header(op, width, detail), args...)
	if e.detail = detail; e.residues == 0 {
		var constants [4]uint64
		for i, arg := range args {
			constants[i] = arg.values.Start
		}
		e.values.Width = width
		return b.Const(e.Apply(&constants), width)
	}
	var operation approx.Operation
	operation.Op, operation.Width, operation.Low, operation.Func = op, width, uint8(detail), fp.Func(detail)
	for i, arg := range args {
		operation.Args[i] = arg.values
	}
	operation.ForwardInto(&e.values)
	return b.folded(e)
}

// inWrongOrder puts constants last, and other operands in an arbitrary order that is the same at all places.
func inWrongOrder(x, y *Expr) bool {
	return !y.isConst() && (x.isConst() || x.digest.Hi > y.digest.Hi || x.digest.Hi == y.digest.Hi && x.first > y.first)
}

// newNode leaves the values to the caller. The hash is that of all but the operands.
func newNode(op bv.Op, hash Hash, args ...*Expr) *Expr {
	inputs := noInputs
	for _, arg := range args {
		inputs = inputs.union(arg.Footprint())
	}
	e := newShaped(inputs)
	s := e.shape
	for i, arg := range args {
		part := arg.hashFrom(inputs.First)
		s.operands[i], s.depth, hash = arg, max(s.depth, arg.depth+1), hash.Mix(part.Lo, part.Hi)
	}
	s.op, s.digest, s.arity = op, hash, uint8(len(args))
	return e
}

// folded returns a constant for a node that has only one value.
func (b *Builder) folded(e *Expr) *Expr {
	if e.values.IsExact() {
		return b.Const(e.values.Start, e.Width())
	}
	return e
}

// Binary applies an operator for which IsBinary holds.
func (b *Builder) Binary(op bv.Op, x, y *Expr) *Expr {
	if x.Width() != y.Width() || !op.IsBinary() {
		panic(fmt.Sprintf("expr: %s of %d and %d bits", op, x.Width(), y.Width()))
	}
	width := x.Width()
	if op.IsComparison() {
		width = 1
	}
	if x.isConst() && y.isConst() {
		return b.Const(bv.Binary(op, x.Width(), x.values.Start, y.values.Start), width)
	}
	if op.IsCommutative() && x.isConst() {
		x, y = y, x
	}
	return b.rewritten(op, width, 0, x, y)
}

// simplifyBinary, like the rules it calls, returns nil if no rule applies.
func (b *Builder) simplifyBinary(op bv.Op, x, y *Expr) *Expr {
	switch {
	case y.isConst() && x.isChoice():
		return b.mapChoice(x, func(arm *Expr) *Expr { return b.Binary(op, arm, y) })
	case x.isConst() && y.isChoice():
		return b.mapChoice(y, func(arm *Expr) *Expr { return b.Binary(op, x, arm) })
	}
	switch op {
	case bv.Add, bv.Sub:
		return b.sum(op, x, y)
	case bv.Mul:
		return b.product(x, y)
	case bv.UDiv, bv.URem, bv.SDiv, bv.SRem:
		return b.divide(op, x, y)
	case bv.And, bv.Or, bv.Xor:
		return b.bitwise(op, x, y)
	case bv.Shl, bv.LShr, bv.AShr, bv.RotL:
		return b.shift(op, x, y)
	case bv.MinU, bv.MaxU, bv.MinS, bv.MaxS:
		return extremum(op, x, y)
	case bv.Eq:
		return b.equal(x, y)
	case bv.Ult, bv.Slt:
		return b.less(op, x, y)
	}
	return nil
}

// Unary applies an operator for which IsUnary holds.
func (b *Builder) Unary(op bv.Op, x *Expr) *Expr {
	switch {
	case !op.IsUnary():
		panic("expr: not a unary operator: " + op.String())
	case op == bv.Not && x.op == bv.Not:
		return x.args()[0]
	case x.isChoice():
		return b.mapChoice(x, func(arm *Expr) *Expr { return b.Unary(op, arm) })
	case op == bv.Not:
		return b.rewritten(op, x.Width(), 0, x, x)
	case op == bv.Neg:
		return b.scale(x, x.mask())
	case op == bv.ByteSwap && x.Width()%8 == 0:
		return b.swapBytes(x)
	}
	return b.node(op, x.Width(), 0, x)
}

// Call applies a floating-point function. Operands beyond its arity are ignored.
func (b *Builder) Call(f fp.Func, args ...*Expr) *Expr {
	if m := f.Meaning(); m.Op == fp.OpCompare && m.From != fp.Extended && args[0].Same(args[1]) {
		magnitude := b.Extract(args[0], 0, m.From.Width-1)
		isNaN := b.Ult(b.Const(m.From.Infinity(), magnitude.Width()), magnitude)
		return b.Select(isNaN, b.Const(fp.Unordered, f.Width()), b.Const(fp.Equal, f.Width()))
	}
	return b.node(bv.Call, f.Width(), uint16(f), args[:f.Arity()]...)
}

// Add returns x + y.
func (b *Builder) Add(x, y *Expr) *Expr { return b.Binary(bv.Add, x, y) }

// Sub returns x - y.
func (b *Builder) Sub(x, y *Expr) *Expr { return b.Binary(bv.Sub, x, y) }

// And returns x & y.
func (b *Builder) And(x, y *Expr) *Expr { return b.Binary(bv.And, x, y) }

// Or returns x | y.
func (b *Builder) Or(x, y *Expr) *Expr { return b.Binary(bv.Or, x, y) }

// Xor returns x ^ y.
func (b *Builder) Xor(x, y *Expr) *Expr { return b.Binary(bv.Xor, x, y) }

// Not returns x's complement. For a condition it only adds or removes a Not.
func (b *Builder) Not(x *Expr) *Expr { return b.Unary(bv.Not, x) }

// Eq returns the condition x == y.
func (b *Builder) Eq(x, y *Expr) *Expr { return b.Binary(bv.Eq, x, y) }

// EqConst returns the condition that x equals the low bits of value.
func (b *Builder) EqConst(x *Expr, value uint64) *Expr { return b.Eq(x, b.Const(value, x.Width())) }

// Ne returns the condition x != y.
func (b *Builder) Ne(x, y *Expr) *Expr { return b.Not(b.Eq(x, y)) }

// Ult returns the unsigned condition x < y.
func (b *Builder) Ult(x, y *Expr) *Expr { return b.Binary(bv.Ult, x, y) }

// Ule returns the unsigned condition x <= y.
func (b *Builder) Ule(x, y *Expr) *Expr { return b.Not(b.Ult(y, x)) }

// Slt returns the signed condition x < y.
func (b *Builder) Slt(x, y *Expr) *Expr { return b.Binary(bv.Slt, x, y) }
