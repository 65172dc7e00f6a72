package libc

import (
	"slices"

	"github.com/binexec/binexec/internal/expr"
	"github.com/binexec/binexec/internal/memory"
)

func strcmp(c call) (memory.Value, bool) { return c.compare(unlimited, true) }

func strncmp(c call) (memory.Value, bool) { return c.compare(c.size(2), true) }

func memcmp(c call) (memory.Value, bool) { return c.compare(c.size(2), false) }

// compare returns the difference of the first unequal bytes as one expression.
// A fork for each byte would make a path of every way to be unequal.
func (c call) compare(limit uint64, endsAtNUL bool) (memory.Value, bool) {
	type step struct{ goesOn, difference *expr.Expr }
	var steps []step
	b, left, right := c.b, c.pointer(0), c.pointer(1)
	last := memory.Concrete(0)
	for i := uint64(0); i < limit; i++ {
		x, leftOK := c.byteAt(left + i)
		y, rightOK := c.byteAt(right + i)
		if !leftOK || !rightOK {
			return memory.Value{}, false
		}
		c.Charge(1)
		if x.Sym == nil && y.Sym == nil {
			if x.Bits != y.Bits || endsAtNUL && x.Bits == 0 {
				last = memory.Concrete(uint64(uint32(x.Bits - y.Bits)))
				break
			}
			continue
		}
		xs, ys := x.Expr(b, 8), y.Expr(b, 8)
		next := step{b.Eq(xs, ys), b.Sub(b.ZExt(xs, 32), b.ZExt(ys, 32))}
		if endsAtNUL {
			if x.Sym == nil {
				xs, ys = ys, xs
			}
			next.goesOn = b.And(next.goesOn, b.Not(b.EqConst(ys, 0)))
		}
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
