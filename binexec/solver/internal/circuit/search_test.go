package circuit

import (
	"context"
	"math"
	"testing"

	"github.com/binexec/binexec/lift/bv"
)

// factoring takes gini some hundred thousand propagations.
func factoring() (c *Circuit, factor Word) {
	const bits, product = 14, 16381 * 12007
	c = New(never)
	x, y := c.Variable(bits), c.Variable(bits)
	c.Pin(c.Binary(bv.Mul, c.Extend(bv.ZExt, x, 2*bits), c.Extend(bv.ZExt, y, 2*bits)), ^uint64(product), product)
	return c, x
}

func TestTheLimitOnWorkIsExact(t *testing.T) {
	c, x := factoring()
	satisfiable, _, needed := c.Solve(t.Context(), math.MaxUint64)
	factor := c.Value(x)
	if !satisfiable || factor != 16381 && factor != 12007 || needed < 100_000*propagationWork {
		t.Fatalf("satisfiable %v with the factor %d, after %d units of work", satisfiable, factor, needed)
	}
	for _, limit := range []uint64{0, needed / 2, needed - 1, needed, needed + 1} {
		c, x := factoring()
		satisfiable, finished, work := c.Solve(t.Context(), limit)
		if enough := limit >= needed; finished != enough || satisfiable != enough || work != min(limit, needed) || enough && c.Value(x) != factor {
			t.Errorf("with %d of the %d units needed: satisfiable %v, finished %v, after %d", limit, needed, satisfiable, finished, work)
		}
	}
}

func TestASearchEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	c := New(never)
	x, y := c.Variable(64), c.Variable(64)
	c.require(c.Binary(bv.Eq, c.Binary(bv.Mul, x, c.Binary(bv.Add, x, y)), c.Binary(bv.Add, c.Binary(bv.Mul, x, x), c.Binary(bv.Mul, x, y)))[0].Not())
	if _, finished, _ := c.Solve(ctx, math.MaxUint64); finished {
		t.Error("the search has finished")
	}
}
