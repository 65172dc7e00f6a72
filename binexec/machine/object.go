package machine

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// An Object is a range that accesses through a pointer into it must not leave.
type Object struct {
	Start    uint64
	Size     memory.Value
	Capacity uint64 // the most that Size can be
}

func (o Object) holds(addr, size uint64) bool {
	return size <= o.Capacity && addr-o.Start <= o.Capacity-size
}

// Fits returns the condition that size bytes at addr lie within o.
func (o Object) Fits(b *expr.Builder, addr *expr.Expr, size uint64) *expr.Expr {
	if size > o.Capacity {
		return b.Bool(false)
	}
	offset := b.Sub(addr, b.Const(o.Start, 64))
	fits := b.Ule(offset, b.Const(o.Capacity-size, 64))
	if o.Size.Sym != nil {
		fits = b.And(fits, b.Ule(b.Add(offset, b.Const(size, 64)), o.Size.Sym))
	}
	return fits
}

// PartAtObject forks on whether an access leaves the object that its address is
// based on, and returns the object if it does not. The side that leaves moves its
// witness as close to the object as it can: further away lie other objects, where
// nothing would notice.
func (m *Machine) PartAtObject(addr *expr.Expr, size uint64) Object {
	if m.config.Guard == nil {
		return Object{}
	}
	base := m.pointerNear(constantTerm(addr))
	if _, ok := m.config.Guard.ObjectNear(m, base); !ok {
		return Object{}
	}
	// The constant may have swallowed part of the index, as in p[c-'0'].
	first, last := m.solver.Bounds(m.state.path, addr)
	o, ok := m.config.Guard.ObjectNear(m, min(max(base, first), last))
	if !ok {
		return Object{}
	}
	b := m.exprs
	if o.Size.Sym == nil && o.holds(first, size) && o.holds(last, size) || m.Branch(o.Fits(b, addr, size)) {
		return o
	}
	beyond := b.Sub(addr, b.Add(b.Const(o.Start, 64), o.Size.Expr(b, 64)))
	for _, reach := range [...]uint64{1, 4, 16, 256} {
		if m.Prefer(b.Ult(beyond, b.Const(reach, 64))) || m.Prefer(m.within(addr, o.Start-size-reach+1, o.Start-size)) {
			break
		}
	}
	return Object{}
}

// PartAtEnd is like PartAtObject for a symbolic number of bytes at a known address.
func (m *Machine) PartAtEnd(addr uint64, size memory.Value) {
	if size.Sym == nil || m.config.Guard == nil {
		return
	}
	if o, ok := m.config.Guard.ObjectNear(m, addr); ok && o.holds(addr, 0) {
		b := m.exprs
		room := b.Sub(o.Size.Expr(b, 64), b.Const(addr-o.Start, 64))
		if m.Branch(b.Ult(room, size.Sym)) {
			m.Prefer(b.Eq(size.Sym, b.Add(room, b.Const(1, 64))))
		}
	}
}

// pointerNear takes an instruction's displacement out of a base: it returns the closest
// start of an object that a register holds. It returns the base if none is close.
func (m *Machine) pointerNear(base uint64) uint64 {
	const generalRegisters, largestDisplacement = 16, 128
	best, least := base, uint64(largestDisplacement)
	for r := range ir.Reg(generalRegisters) {
		value := m.slots[ir.RAX+r]
		if distance := max(value, base) - min(value, base); distance < least && !m.symbolic.Has(ir.RAX+r) {
			if o, ok := m.config.Guard.ObjectNear(m, value); ok && (value == o.Start || value == base && o.holds(value, 1)) {
				best, least = value, distance
			}
		}
	}
	return best
}

func constantTerm(e *expr.Expr) (sum uint64) {
	if value, ok := e.Const(); ok {
		return value
	}
	switch e.Op() {
	case bv.Add, bv.Or:
		for _, term := range e.Args() {
			sum += constantTerm(term)
		}
	case bv.Sub:
		sum = constantTerm(e.Args()[0])
	default:
		_, sum = e.KnownBits()
	}
	return sum
}
