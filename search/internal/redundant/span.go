package redundant

import (
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A span bounds a value in a region: it is what a register held at the region's start, plus something from lo to hi.
// Unlike a value of package effects, it takes nothing on trust. The zero span may be anything.
type span struct {
	isKnown bool
	base    ir.Reg // noBase for a plain number
	lo, hi  int64
}

const (
	noBase     ir.Reg = ir.NumRegs
	numGeneral        = ir.R15 + 1
	// Bounds stay below this, so that no sum of two overflows.
	largestBound = 1 << 48
)

func between(base ir.Reg, lo, hi int64) span {
	if lo <= -largestBound || hi >= largestBound {
		return span{}
	}
	return span{true, base, lo, hi}
}

// anyOf returns the span of all values of a width. Those narrower than a word are read as unsigned.
func anyOf(width uint8) span {
	if width > 32 {
		return span{}
	}
	return between(noBase, 0, int64(bv.Mask(width)))
}

func (v span) isExact() bool   { return v.isKnown && v.lo == v.hi }
func (v span) isNumber() bool  { return v.isKnown && v.base == noBase }
func (v span) isNatural() bool { return v.isNumber() && v.lo >= 0 }
func (v span) isSmall() bool   { return v.isNatural() && v.hi < 1<<16 }

// fits reports whether a span holds only numbers of so many bits.
func (v span) fits(width uint8) bool { return v.isNatural() && uint64(v.hi) <= bv.Mask(width) }

// registers are the spans of the general ones.
type registers [numGeneral]span

func firstRegisters() (regs registers) {
	for r := range numGeneral {
		regs[r] = between(r, 0, 0)
	}
	return regs
}

// spanOf bounds the result of a statement, given those of the statements before it.
func spanOf(code *ir.Block, s *ir.Stmt, values []span, regs *registers) span {
	switch {
	case s.Kind == ir.Const:
		return between(noBase, int64(s.Literal), int64(s.Literal))
	case s.Kind == ir.Get && s.Reg < numGeneral:
		return regs[s.Reg]
	case s.Kind == ir.Load:
		return anyOf(s.Width)
	case s.Kind != ir.Compute:
		return span{}
	}
	if v := unwrapped(code, s, values[s.Args[0]], values[s.Args[1]]); s.Width == 64 || v.fits(s.Width) {
		return v
	}
	return anyOf(s.Width)
}

// spansOf bounds each statement of a block, from the registers at its start.
func (c *code) spansOf(b *ir.Block) []span {
	if c.spans[b] == nil {
		values, regs := make([]span, len(b.Stmts)), firstRegisters()
		for i := range b.Stmts {
			values[i] = spanOf(b, &b.Stmts[i], values, &regs)
		}
		c.spans[b] = values
	}
	return c.spans[b]
}

// bytesOf returns those that an access of some width at an address may touch.
func bytesOf(addr span, width uint8) span {
	addr.hi += int64(width/8) - 1
	return addr
}

// from returns where some bytes lie, given the value of their base, and whether they do not wrap round.
func (v span) from(base uint64) (place, bool) {
	p := place{addr: base + uint64(v.lo), size: uint64(v.hi-v.lo) + 1}
	return p, p.addr+p.size > p.addr
}

// unwrapped follows the operations by which addresses are made, as if the result were a whole word.
func unwrapped(code *ir.Block, s *ir.Stmt, x, y span) span {
	isConstant := y.isNatural() && y.isExact()
	switch {
	case s.Op == bv.Add && x.isKnown && y.isKnown && (x.isNumber() || y.isNumber()):
		return between(min(x.base, y.base), x.lo+y.lo, x.hi+y.hi)
	case s.Op == bv.Sub && x.isKnown && y.isNumber():
		return between(x.base, x.lo-y.hi, x.hi-y.lo)
	case s.Op == bv.And && y.isNatural():
		return between(noBase, 0, y.hi)
	case s.Op == bv.URem && isConstant && y.lo > 0:
		return between(noBase, 0, y.lo-1)
	case s.Op == bv.Mul && x.fits(32) && y.isSmall():
		return between(noBase, x.lo*y.lo, x.hi*y.hi)
	case s.Op == bv.Shl && x.fits(32) && isConstant && y.lo < 16:
		return between(noBase, x.lo<<y.lo, x.hi<<y.lo)
	case s.Op == bv.LShr && x.isNatural() && isConstant:
		return between(noBase, x.lo>>y.lo, x.hi>>y.lo)
	case s.Op == bv.ZExt, s.Op == bv.Extract && s.Low == 0, s.Op == bv.SExt && x.fits(code.Stmts[s.Args[0]].Width-1):
		return x
	}
	return span{}
}
