package expr

import (
	"fmt"

	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
)

// isChoice reports whether e selects between two constants.
func (e *Expr) isChoice() bool {
	return e.op == bv.Select && e.args[1].isConst() && e.args[2].isConst()
}

func (b *Builder) mapChoice(choice *Expr, apply func(arm *Expr) *Expr) *Expr {
	return b.Select(choice.args[0], apply(choice.args[1]), apply(choice.args[2]))
}

// Select returns ifSet where the condition holds, and ifClear elsewhere.
func (b *Builder) Select(cond, ifSet, ifClear *Expr) *Expr {
	width := ifSet.Width()
	if cond.Width() != 1 || ifClear.Width() != width {
		panic(fmt.Sprintf("expr: select by %d bits between %d and %d", cond.Width(), width, ifClear.Width()))
	}
	switch {
	case cond.isConst() && cond.values.Start == 0:
		return ifClear
	case cond.isConst(), ifSet.Same(ifClear):
		return ifSet
	case cond.op == bv.Not:
		return b.Select(cond.args[0], ifClear, ifSet)
	case ifSet.op == bv.Select && ifSet.args[0].Same(cond):
		return b.Select(cond, ifSet.args[1], ifClear)
	case ifClear.op == bv.Select && ifClear.args[0].Same(cond):
		return b.Select(cond, ifSet, ifClear.args[2])
	case width == 1:
		return b.selectBit(cond, ifSet, ifClear)
	case ifSet.isConst() && ifClear.possibleOnes() == 0:
		return b.flag(cond, ifSet, b.node(bv.Select, width, 0, cond, ifSet, ifClear))
	case ifClear.isConst() && ifSet.possibleOnes() == 0:
		return b.flag(b.Not(cond), ifClear, b.node(bv.Select, width, 0, cond, ifSet, ifClear))
	}
	return b.node(bv.Select, width, 0, cond, ifSet, ifClear)
}

// flag spells a choice between value and 0 as an extension of cond, if it is one.
func (b *Builder) flag(cond, value, choice *Expr) *Expr {
	switch value.values.Start {
	case 1:
		return b.ZExt(cond, value.Width())
	case value.mask():
		return b.SExt(cond, value.Width())
	}
	return choice
}

func (b *Builder) selectBit(cond, ifSet, ifClear *Expr) *Expr {
	switch {
	case ifSet.values.Ones == 1, ifSet.Same(cond):
		return b.Or(cond, ifClear)
	case ifSet.values.Zeros == 1, complementary(ifSet, cond):
		return b.And(b.Not(cond), ifClear)
	case ifClear.values.Ones == 1, complementary(ifClear, cond):
		return b.Or(b.Not(cond), ifSet)
	case ifClear.values.Zeros == 1, ifClear.Same(cond):
		return b.And(cond, ifSet)
	}
	return b.node(bv.Select, 1, 0, cond, ifSet, ifClear)
}

func entry(table []uint64, index uint64) uint64 {
	if index < uint64(len(table)) {
		return table[index]
	}
	return 0
}

// Table returns the entries of a Lookup, which the caller must not change.
func (e *Expr) Table() []uint64 { return *e.table }

// Lookup returns the low width bits of table[index], or 0 beyond the table. It
// takes ownership of the slice.
func (b *Builder) Lookup(index *Expr, table []uint64, width uint8) *Expr {
	for index.op == bv.ZExt {
		index = index.args[0]
	}
	lo, hi := index.Bounds()
	if lo == hi || lo >= uint64(len(table)) {
		return b.Const(entry(table, lo), width)
	}
	var hull approx.Hull
	if hi >= uint64(len(table)) {
		hull.Add(0, width)
		hi = uint64(len(table)) - 1
	}
	table = table[:hi+1]
	hash := header(bv.Lookup, width, 0).Mix(index.hash.Lo, index.hash.Hi)
	for i, value := range table {
		if value > bv.Mask(width) {
			value &= bv.Mask(width)
			table[i] = value
		}
		if index.values.Has(uint64(i)) {
			hull.Add(value, width)
			hash = hash.Mix(value, uint64(i))
		}
	}
	if e := b.interned[hash.Lo%internSlots]; e != nil && e.hash == hash {
		return e
	}
	e := Expr{hash: hash, op: bv.Lookup, table: new(table), values: hull.Set(width)}
	e.adopt(index)
	return b.intern(&e)
}
