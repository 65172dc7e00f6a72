package cfg

import (
	"math/bits"

	"github.com/binexec/binexec/lift/bv"
)

// Terms use two operators in senses of their own.
const (
	opUnknown = bv.Input  // literal is a register as the path found it, or noRegister
	opLoad    = bv.Lookup // memory at x
)

const noRegister = 1 << 8

// A term is a value in terms of what a path starts with. Equal terms are one pointer.
type term struct {
	op      bv.Op
	width   uint8
	serial  uint32 // in its termTable
	x, y    *term
	literal uint64 // of a constant; the low bit of an Extract
}

// An algebra makes and evaluates terms.
type algebra struct {
	memory *image
	terms  *termTable
	bound  map[*term]uint64 // the values that evaluation assumes
	fuel   int
}

// A termTable holds the terms of all algebras.
type termTable struct {
	buckets [1 << bucketBits]int32 // the serial of the first term, or zero
	entries chunked[termEntry]
}

type termEntry struct {
	term
	next int32
}

const bucketBits = 12

// recycle may take back all terms, so no state may be in use.
func (table *termTable) recycle() {
	if table.entries.count > 1<<bucketBits {
		table.entries.count = 0
		clear(table.buckets[:])
	}
}

func (table *termTable) add(t term, next int32) *term {
	entry := table.entries.at(table.entries.add())
	t.serial = uint32(table.entries.count)
	*entry = termEntry{t, next}
	return &entry.term
}

func (a *algebra) intern(t term) *term {
	hash := t.literal*hashFactor + uint64(t.op)<<8 + uint64(t.width)
	for _, operand := range [...]*term{t.x, t.y} {
		if operand != nil {
			hash = hash*hashFactor + uint64(operand.serial)
		}
	}
	bucket := &a.terms.buckets[hash*hashFactor>>(64-bucketBits)]
	for serial := *bucket; serial != 0; {
		known := a.terms.entries.at(serial - 1)
		if t.serial, serial = known.serial, known.next; known.term == t {
			return &known.term
		}
	}
	added := a.terms.add(t, *bucket)
	*bucket = int32(added.serial)
	return added
}

func (a *algebra) constant(width uint8, value uint64) *term {
	return a.intern(term{op: bv.Const, width: width, literal: value & bv.Mask(width)})
}

func (a *algebra) unknown(width uint8) *term {
	return a.terms.add(term{op: opUnknown, width: width, literal: noRegister}, 0)
}

// simplify folds constants, and sees through the widening that registers impose.
func (a *algebra) simplify(t term) *term {
	if t.x.op == bv.Const && (t.y == nil || t.y.op == bv.Const) {
		if value, ok := a.value(&t); ok {
			return a.constant(t.width, value)
		}
	}
	switch x := t.x; {
	case (t.op == bv.Extract || t.op == bv.ZExt) && t.width == x.width:
		return x
	case t.op == bv.Extract && t.literal == 0 && (x.op == bv.ZExt || x.op == bv.SExt):
		if t.width > x.x.width {
			t.op = x.op
		}
		t.x = x.x
		return a.simplify(t)
	case t.op == bv.Extract && t.literal == 0 && x.op == bv.Concat && t.width <= x.y.width:
		t.x = x.y
		return a.simplify(t)
	case t.op == bv.Add && t.y.op == bv.Const && x.op == bv.Add && x.y.op == bv.Const:
		t.x, t.y = x.x, a.constant(t.width, x.y.literal+t.y.literal)
		return a.simplify(t)
	case t.op == bv.Add && t.y.op == bv.Const && t.y.literal == 0:
		return x
	}
	return a.intern(t)
}

// value evaluates t, if constants, read-only memory and the bound terms are enough.
func (a *algebra) value(t *term) (uint64, bool) {
	a.fuel = 200 // terms share their parts, so as trees they can be huge
	return a.evaluate(t)
}

func (a *algebra) evaluate(t *term) (uint64, bool) {
	if t.op == bv.Const {
		return t.literal, true
	}
	if value, ok := a.bound[t]; ok {
		return value, true
	}
	if a.fuel--; t.op == opUnknown || a.fuel < 0 {
		return 0, false
	}
	x, ok := a.evaluate(t.x)
	var y uint64
	if ok && t.y != nil {
		y, ok = a.evaluate(t.y)
	}
	switch {
	case !ok:
		return 0, false
	case t.op == opLoad:
		return a.memory.constant(x, t.width)
	case t.op == bv.ZExt:
		return x, true
	case t.op == bv.SExt:
		return uint64(bv.Signed(x, t.x.width)) & bv.Mask(t.width), true
	case t.op == bv.Extract:
		return x >> t.literal & bv.Mask(t.width), true
	case t.op == bv.Concat:
		return x<<t.y.width | y, true
	case t.op.IsUnary():
		return bv.Unary(t.op, t.width, x), true
	}
	return bv.Binary(t.op, t.x.width, x, y), true
}

// addends returns the terms whose sum is t, or t itself if they are many.
func (t *term) addends() []*term {
	const maxAddends = 8
	var parts []*term
	for stack := []*term{t}; len(stack) > 0; {
		if len(parts)+len(stack) > maxAddends {
			return []*term{t}
		}
		if next := pop(&stack); next.op == bv.Add {
			stack = append(stack, next.x, next.y)
		} else {
			parts = append(parts, next)
		}
	}
	return parts
}

// ceiling returns a value that t cannot exceed, whatever the path's conditions.
func (t *term) ceiling() uint64 {
	all := bv.Mask(t.width)
	if t.op == bv.ZExt {
		return t.x.ceiling()
	}
	if t.y == nil || t.y.op != bv.Const {
		return all
	}
	factor := t.y.literal
	switch t.op {
	case bv.And:
		return min(t.x.ceiling(), t.y.literal)
	case bv.LShr:
		return t.x.ceiling() >> t.y.literal
	case bv.Shl:
		factor = 1 << min(t.y.literal, 63)
		fallthrough
	case bv.Mul:
		if high, low := bits.Mul64(t.x.ceiling(), factor); high == 0 {
			return min(low, all)
		}
	}
	return all
}

// invert returns the innermost term whose value follows from t's, and that value.
// Bits that t does not show are taken to be zero.
func (t *term) invert(value uint64) (*term, uint64) {
	for {
		switch {
		case t.op == bv.Add && t.y.op == bv.Const:
			value = (value - t.y.literal) & bv.Mask(t.width)
		case t.op == bv.ZExt, t.op == bv.SExt, t.op == bv.Extract && t.literal == 0:
			value &= bv.Mask(t.x.width)
		default:
			return t, value
		}
		t = t.x
	}
}
