package libc

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
)

// A comparison says which bytes end a comparison, and which are equal.
type comparison uint8

const (
	asBytes comparison = iota
	asStrings
	ignoringCase
)

const caseBit = 'a' - 'A'

// mostStepsInWalk keeps a comparison from reading on through all of a long input, where no path says that it ends.
const mostStepsInWalk = 64

func strcmp(c call) (memory.Value, bool) { return c.compareArguments(unlimited, asStrings) }

func strncmp(c call) (memory.Value, bool) { return c.compareArguments(c.size(2), asStrings) }

func strcasecmp(c call) (memory.Value, bool) { return c.compareArguments(unlimited, ignoringCase) }

func strncasecmp(c call) (memory.Value, bool) { return c.compareArguments(c.size(2), ignoringCase) }

func memcmp(c call) (memory.Value, bool) { return c.compareArguments(c.size(2), asBytes) }

func (c call) compareArguments(limit uint64, how comparison) (memory.Value, bool) {
	return c.compare(c.pointer(0), c.pointer(1), limit, how)
}

func (c call) comparedByte(addr uint64, how comparison) (memory.Value, bool) {
	v, ok := c.byteAt(addr)
	switch b := c.b; {
	case how != ignoringCase:
	case v.Sym != nil:
		isUpper := b.Ule(b.Sub(v.Sym, b.Const('A', 8)), b.Const('Z'-'A', 8))
		v = memory.ValueOf(b.Select(isUpper, b.Or(v.Sym, b.Const(caseBit, 8)), v.Sym))
	case 'A' <= v.Bits && v.Bits <= 'Z':
		v.Bits |= caseBit
	}
	return v, ok
}

// A step compares two bytes, of which one at least is symbolic.
type step struct{ goesOn, difference *expr.Expr }

func (c call) step(x, y memory.Value, how comparison) step {
	b := c.b
	xs, ys := x.Expr(b, 8), y.Expr(b, 8)
	s := step{b.Eq(xs, ys), b.Sub(b.ZExt(xs, 32), b.ZExt(ys, 32))}
	if how != asBytes {
		if x.Sym == nil {
			ys = xs
		}
		s.goesOn = b.And(s.goesOn, b.Not(b.EqConst(ys, 0)))
	}
	return s
}

// passes forks on whether a comparison gets beyond all the steps.
func (c call) passes(steps []step) bool {
	all := c.b.Bool(true)
	for _, s := range steps {
		all = c.b.And(all, s.goesOn)
	}
	return c.Branch(all)
}

// compare returns the difference of the first unequal bytes as one expression.
// A fork for each byte would make a path of every way to be unequal.
func (c call) compare(left, right, limit uint64, how comparison) (memory.Value, bool) {
	var steps []step
	b, last := c.b, memory.Concrete(0)
	for i := uint64(0); i < limit; i++ {
		if len(steps) == mostStepsInWalk && c.IsWalking() || len(steps) > 0 && (c.Memory().IsForbidden(left+i, 1) || c.Memory().IsForbidden(right+i, 1)) {
			if !c.passes(steps) {
				break
			}
			steps = nil
		}
		x, leftOK := c.comparedByte(left+i, how)
		y, rightOK := c.comparedByte(right+i, how)
		if !leftOK || !rightOK || i == longestScan {
			return memory.Value{}, false
		}
		c.Charge(1)
		if x.Sym == nil && y.Sym == nil {
			if x.Bits != y.Bits || how != asBytes && x.Bits == 0 {
				last = memory.Concrete(uint64(uint32(x.Bits - y.Bits)))
				break
			}
			continue
		}
		next := c.step(x, y, how)
		if goesOn, known := c.Solver().Decide(c.State().Path(), next.goesOn); !known {
			steps = append(steps, next)
		} else if !goesOn {
			last = memory.ValueOf(next.difference)
			break
		}
	}
	if len(steps) == 0 && last.Sym == nil {
		return last, true
	}
	result := last.Expr(b, 32)
	for _, s := range slices.Backward(steps) {
		result = b.Select(s.goesOn, result, s.difference)
	}
	return memory.ValueOf(b.ZExt(result, 64)), true
}
