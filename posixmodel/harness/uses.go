package harness

import (
	"slices"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A use is what code shows of an argument, or of a word that it finds through one.
type use struct {
	order int // of two that are added, the earlier is taken for the pointer

	isRead, isNumber, isNarrow bool
	isTouched                  bool    // its register is copied, at least
	isOffset                   bool    // it is scaled, or added to a pointer
	isLost                     bool    // it goes where it was not followed
	constants                  []int64 // that it is compared with
	result                     *use    // if it is called

	// These are of a pointer.
	extent                       int64
	isIndexed                    bool // or stepped, so that it goes beyond its extent
	hasBytes, hasWords           bool
	isString, isWritten, isFreed bool
	fields                       map[int64]*use
	loaded                       map[int64]bool // the words of which less than all is loaded
}

const largestStructure = 1 << 15

func (u *use) isPointer() bool  { return !u.isNumber && (u.extent > 0 || u.isFreed) }
func (u *use) isCalled() bool   { return u.result != nil }
func (u *use) isNullable() bool { return !u.isNarrow && slices.Contains(u.constants, 0) }

// isUnknown reports whether a word is only handed on.
func (u *use) isUnknown() bool { return u.isLost && !u.isPointer() && !u.isCalled() && !u.isInteger() }

func (u *use) isInteger() bool {
	return !u.isPointer() && !u.isCalled() && (u.isNumber || u.isNarrow || u.isRead && !u.isLost)
}

// isBuffer reports whether a use is that of a pointer to bytes, which hold no pointers.
func (u *use) isBuffer() bool { return u.isPointer() && u.hasBytes && !u.holdsPointers() }

// isObject reports whether a use is that of a pointer to a structure.
func (u *use) isObject() bool {
	return u.isPointer() && u.hasWords && u.extent > wordSize || u.holdsPointers()
}

func (u *use) holdsPointers() bool {
	return u.hasField(func(f *use) bool { return f.isPointer() || f.isCalled() })
}

func (u *use) hasField(is func(*use) bool) bool {
	for _, f := range u.fields {
		if is(f) {
			return true
		}
	}
	return false
}

// A term is a value in terms of the arguments. The zero term is unknown.
type term struct {
	of                  *use
	offset              int64
	isNarrow            bool // it has only the low bytes of that
	isConstant, isStack bool
	isBase              bool // it is likely the address of something else
	isTable             bool // and that is a variable
}

// whole returns the use of a term that may be a pointer.
func (t term) whole() *use {
	if t.isNarrow {
		return nil
	}
	return t.of
}

// narrowed notes that only the low bytes of a term are used.
func (t term) narrowed(size int64) term {
	if size >= wordSize {
		return t
	}
	if t.of != nil {
		t.of.isRead, t.of.isNarrow = true, true
	}
	return term{of: t.of, offset: t.offset, isNarrow: true, isConstant: t.isConstant}
}

func lose(terms ...term) {
	for _, t := range terms {
		if t.of != nil {
			t.of.isLost = true
		}
	}
}

func combine(stmt *ir.Stmt, x, y term) term {
	for _, t := range []term{x, y} {
		if t.of != nil {
			t.of.isRead = true
		}
	}
	switch stmt.Op {
	case bv.Extract:
		if x = x.narrowed(1); stmt.Low == 0 {
			return x
		}
	case bv.ZExt, bv.SExt:
		return x
	case bv.And:
		if x == y {
			return x
		}
	case bv.Shl, bv.Mul:
		if x.of != nil {
			x.of.isOffset = true
		}
	case bv.Add:
		return sum(x, y)
	case bv.Sub:
		if y.isConstant {
			return sum(x, term{isConstant: true, offset: -y.offset})
		}
	}
	return term{}
}

func sum(x, y term) term {
	if x.isConstant || x.isNarrow && !y.isConstant ||
		y.whole() != nil && (x.of == nil && !x.isBase && !x.isStack || x.of != nil && y.precedes(x)) {
		x, y = y, x
	}
	if y.isConstant && (x.isStack || max(y.offset, -y.offset) < largestStructure) {
		x.offset += y.offset
		return x
	}
	for _, pair := range [][2]term{{x, y}, {y, x}} {
		if index, base := pair[0], pair[1]; index.of != nil && (base.isTable || base.isStack || base.isConstant) {
			index.of.isOffset = true
		}
	}
	switch {
	case x.isStack || x.isBase || y.isStack || y.isBase || y.isConstant:
		return term{isBase: true}
	case x.isNarrow:
		return term{}
	case y.of != nil && x.of != nil:
		y.of.isOffset = true
	}
	if x.of != nil {
		x.of.isIndexed = true
	}
	return x
}

func (t term) precedes(other term) bool {
	if t.of.isPointer() != other.of.isPointer() {
		return t.of.isPointer()
	}
	return t.of.order < other.of.order
}
