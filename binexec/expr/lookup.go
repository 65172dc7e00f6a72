package expr

import (
	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
)

// A table is what a Lookup reads, as far as an index with some set of values can tell.
type table struct {
	entries []uint64
	hash    Hash
	values  approx.Set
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
		e = e.args[0]
	}
	return e
}

// Lookup returns the low width bits of entries[index], or 0 beyond them. It
// takes ownership of the slice.
func (b *Builder) Lookup(index *Expr, entries []uint64, width uint8) *Expr {
	index = index.unextended()
	lo, hi := index.Bounds()
	if lo == hi || lo >= uint64(len(entries)) {
		return b.Const(entry(entries, lo), width)
	}
	var hull approx.Hull
	if hi >= uint64(len(entries)) {
		hull.Add(0, width)
		hi = uint64(len(entries)) - 1
	}
	entries = entries[:hi+1]
	hash := header(bv.Lookup, width, 0)
	for i, value := range entries {
		if value > bv.Mask(width) {
			value &= bv.Mask(width)
			entries[i] = value
		}
		if index.values.Has(uint64(i)) {
			hull.Add(value, width)
			hash = hash.Mix(value, uint64(i))
		}
	}
	return b.lookupIn(&table{entries, hash, hull.Set(width)}, index)
}

// LookupLike is Lookup in the entries that an earlier one was given, with no pass over them.
// It returns nil unless that made a Lookup, and its index has the same values.
func (b *Builder) LookupLike(earlier, index *Expr) *Expr {
	if index = index.unextended(); earlier.op != bv.Lookup || earlier.args[0].values != index.values {
		return nil
	}
	return b.lookupIn(earlier.table, index)
}

func (b *Builder) lookupIn(t *table, index *Expr) *Expr {
	e := Expr{op: bv.Lookup, table: t, values: t.values}
	if known := b.adopt(&e, t.hash, index); known != nil {
		return known
	}
	return b.intern(&e)
}
