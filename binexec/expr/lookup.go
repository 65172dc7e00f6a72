package expr

import (
	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
)

// A Table is what a Lookup reads, as far as an index with some set of values can tell. It serves all such indexes.
type Table struct {
	entries         []uint64
	hash            Hash
	indexes, values approx.Set
}

func entry(entries []uint64, index uint64) uint64 {
	if index < uint64(len(entries)) {
		return entries[index]
	}
	return 0
}

// Table returns the entries of a Lookup, which the caller must not change.
func (e *Expr) Table() []uint64 { return e.table.entries }

func (e *Expr) unextended() *Expr {
	for e.op == bv.ZExt {
		e = e.args()[0]
	}
	return e
}

// Lookup returns the low width bits of entries[index], or 0 beyond them. It
// takes ownership of the slice.
func (b *Builder) Lookup(index *Expr, entries []uint64, width uint8) *Expr {
	return b.LookupIn(NewTable(index, entries, width), index)
}

// NewTable does the part of Lookup that passes over the entries.
func NewTable(index *Expr, entries []uint64, width uint8) *Table {
	t := &Table{hash: header(bv.Lookup, width, 0), indexes: index.unextended().values}
	lo, hi := t.indexes.Bounds()
	if lo == hi || lo >= uint64(len(entries)) {
		t.values = approx.Exact(entry(entries, lo)&bv.Mask(width), width)
		return t
	}
	var hull approx.Hull
	if hi >= uint64(len(entries)) {
		hull.Add(0, width)
		hi = uint64(len(entries)) - 1
	}
	t.entries = entries[:hi+1]
	for i, value := range t.entries {
		if value > bv.Mask(width) {
			value &= bv.Mask(width)
			entries[i] = value
		}
		if t.indexes.Has(uint64(i)) {
			hull.Add(value, width)
			t.hash = t.hash.Mix(value, uint64(i))
		}
	}
	t.values = hull.Set(width)
	return t
}

// LookupIn does the rest of Lookup. It returns nil if the table was made for an index with other values.
func (b *Builder) LookupIn(t *Table, index *Expr) *Expr {
	if index = index.unextended(); index.values != t.indexes {
		return nil
	}
	e := newNode(bv.Lookup, t.hash, index)
	e.table, e.values = t, t.values
	return b.folded(e)
}
