package circuit

import (
	"cmp"
	"slices"

	"github.com/go-air/gini/z"
)

// True is the literal that always holds.
const True = on

// A Gate defines a literal, for those who solve a circuit by other means.
type Gate struct {
	Kind    GateKind
	X, Y, Z z.Lit // an AndGate and an XorGate have no Z
	Output  z.Lit // always positive
}

// Gates lists the gates so far, each after those that it reads.
func (c *Circuit) Gates() []Gate {
	gates := make([]Gate, 0, len(c.gates))
	for g, output := range c.gates {
		gates = append(gates, Gate{g.kind, g.x, g.y, g.z, output})
	}
	slices.SortFunc(gates, func(a, b Gate) int { return cmp.Compare(a.Output, b.Output) })
	return gates
}
