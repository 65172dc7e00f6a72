package solver

import (
	"math"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
)

// A gauge measures how far a slice's bytes are from a solution. Floats are as far
// apart as there are floats between them.
type gauge struct {
	*slice
	comparisons []int32   // for each step, the one floating-point comparison that it depends on
	flips       []float64 // for each one-bit step, how far it is from its other value
	work        int       // of one measurement
}

// What a step depends on, if not on a single comparison.
const (
	onNothing = -1
	onOthers  = -2
)

func newGauge(c *slice) *gauge {
	g := &gauge{c, make([]int32, len(c.steps)), make([]float64, len(c.steps)), 2*len(c.steps)*stepWork + c.callCount()*callWork}
	for i := range c.steps {
		st, source := &c.steps[i], int32(onNothing)
		for _, arg := range st.operands() {
			if other := g.comparisons[arg]; source == onNothing {
				source = other
			} else if other != onNothing && other != source {
				source = onOthers
			}
		}
		if st.table != nil {
			source = onOthers
		} else if st.isCall() && st.e.Func().Meaning().Op == fp.OpCompare {
			source = int32(i)
		}
		g.comparisons[i] = source
	}
	return g
}

// measure returns zero for a solution.
func (g *gauge) measure() (cost float64) {
	g.run(0, int32(len(g.steps)))
	g.spend(g.work)
	for i := range g.steps {
		switch st, source := &g.steps[i], g.comparisons[i]; {
		case source == int32(i):
			g.flips[i] = 1 + st.e.Func().Gap([4]uint64{g.values[st.args[0]], g.values[st.args[1]], g.values[st.args[2]]})
		case st.e.Width() > 1:
		case source >= 0:
			g.flips[i] = g.flips[source]
		default:
			g.flips[i] = g.flip(st, g.values[i])
		}
	}
	for _, root := range g.roots {
		if g.values[root] == 0 {
			cost += math.Log2(1 + g.flips[root])
		}
	}
	return cost
}

func (g *gauge) flip(st *step, value uint64) float64 {
	if st.arity == 0 {
		return 1
	}
	first, second := st.args[0], st.args[1]
	x, y := g.values[first], g.values[second]
	switch op, mask := st.e.Op(), bv.Mask(g.steps[first].e.Width()); {
	case op == bv.Not:
		return g.flips[first]
	case op == bv.And && value == 1, op == bv.Or && value == 0, op == bv.Xor:
		return min(g.flips[first], g.flips[second])
	case op == bv.And, op == bv.Or:
		return float64(1^x^value)*g.flips[first] + float64(1^y^value)*g.flips[second]
	case op == bv.Ult && value == 0: // an interval can be entered from either side
		return 1 + float64(min(x-y, mask-x))
	case op.IsComparison():
		return 1 + float64(min((x-y)&mask, (y-x)&mask))
	}
	return 1
}
