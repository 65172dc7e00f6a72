package expr

import (
	"fmt"
	"math"

	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
)

const (
	internSlots  = 1 << 14
	rewriteSlots = 1 << 13
)

// A Builder makes simplified expressions. What it returns depends only on the
// structure of the operands, never on what it has cached. Operands of the wrong
// width are a bug in the caller, and panic.
type Builder struct {
	interned  [internSlots]*Expr
	rewritten [rewriteSlots]rewrite
}

// A rewrite is a request with its simplified result. Every path through a piece
// of code makes the same requests, and a look-up is far cheaper than the rules.
type rewrite struct {
	request Hash
	result  *Expr
}

func (b *Builder) rewriteSlot(request Hash) *rewrite { return &b.rewritten[request.Lo%rewriteSlots] }

// request identifies an operator, other than its later operands, applied to x.
func request(op bv.Op, x *Expr, width, low uint8) Hash {
	return x.hash.Mix(uint64(op)|uint64(width)<<8|uint64(low)<<16, 0)
}

// NewBuilder returns a Builder.
func NewBuilder() *Builder { return new(Builder) }

func header(op bv.Op, width uint8, detail uint16) Hash {
	// Spread out, so that no difference in a header can cancel one in what follows.
	return Hash{}.Mix(uint64(op)|uint64(width)<<8|uint64(detail)<<16, 0)
}

var noInputs = Footprint{First: math.MaxUint32}

// Const returns the low width bits of value.
func (b *Builder) Const(value uint64, width uint8) *Expr {
	value &= bv.Mask(width)
	hash := Hash{Hi: math.MaxUint64}.Mix(value, uint64(width))
	slot := &b.interned[hash.Lo%internSlots]
	if *slot == nil || (*slot).hash != hash {
		*slot = &Expr{hash: hash, values: approx.Exact(value, width), inputs: noInputs}
	}
	return *slot
}

// Bool returns a one-bit constant.
func (b *Builder) Bool(value bool) *Expr { return b.Const(bv.Bool(value), 1) }

// Input returns a byte of symbolic input.
func (b *Builder) Input(id uint32) *Expr {
	hash := Hash{Hi: math.MaxUint64}.Mix(uint64(id), 0)
	slot := &b.interned[hash.Lo%internSlots]
	if *slot == nil || (*slot).hash != hash {
		*slot = &Expr{hash: hash, op: bv.Input, values: approx.Full(8), inputs: Footprint{id, id, 1 << (id % 64)}}
	}
	return *slot
}

// node applies an operator with no rewriting, but folds what has one value.
func (b *Builder) node(op bv.Op, width uint8, detail uint16, args ...*Expr) *Expr {
	if op.IsCommutative() && inWrongOrder(args[0], args[1]) {
		args[0], args[1] = args[1], args[0]
	}
	hash := header(op, width, detail)
	for _, arg := range args {
		hash = hash.Mix(arg.hash.Lo, arg.hash.Hi)
	}
	if e := b.interned[hash.Lo%internSlots]; e != nil && e.hash == hash {
		return e
	}
	e := Expr{hash: hash, op: op, detail: detail, values: approx.Full(width)}
	e.adopt(args...)
	operation := approx.Operation{Op: op, Width: width, Low: uint8(detail), Func: fp.Func(detail)}
	var constants [4]uint64
	for i, arg := range args {
		operation.Args[i], constants[i] = arg.values, arg.values.Start
	}
	if e.inputs == noInputs {
		return b.Const(e.Apply(&constants), width)
	}
	e.values = operation.Forward()
	return b.intern(&e)
}

// inWrongOrder puts constants last, and other operands in an arbitrary fixed order.
func inWrongOrder(x, y *Expr) bool { return !y.isConst() && (x.isConst() || x.hash.Lo > y.hash.Lo) }

func (e *Expr) adopt(args ...*Expr) {
	e.inputs, e.arity = noInputs, uint8(len(args))
	for i, arg := range args {
		e.args[i] = arg
		e.inputs = e.inputs.union(arg.inputs)
		e.depth = max(e.depth, arg.depth+1)
	}
}

func (b *Builder) intern(draft *Expr) *Expr {
	if draft.values.IsExact() {
		return b.Const(draft.values.Start, draft.Width())
	}
	e := *draft
	b.interned[e.hash.Lo%internSlots] = &e
	return &e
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
	key := request(op, x, width, 0).Mix(y.hash.Lo, y.hash.Hi)
	slot := b.rewriteSlot(key)
	if slot.request != key {
		e := b.simplifyBinary(op, x, y)
		if e == nil {
			e = b.node(op, width, 0, x, y)
		}
		*slot = rewrite{key, e}
	}
	return slot.result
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
		return x.args[0]
	case x.isChoice():
		return b.mapChoice(x, func(arm *Expr) *Expr { return b.Unary(op, arm) })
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
