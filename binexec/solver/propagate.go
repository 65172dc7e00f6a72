package solver

import (
	"slices"

	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
)

// maxRounds ends propagation that creeps, as it does on x < y with y < x.
const maxRounds = 6

// propagation is word-level inversion: every step has a set of values, which
// passes forward and backward over the program shrink. Changes can be undone.
type propagation struct {
	sets     []approx.Set // empty until the slice first propagates
	demanded []bool       // whether a condition has narrowed the step

	// The pass in which each step's set, and each variable's domain, last changed.
	setChanged, domainChanged []int
	pass, lastChange          int

	setTrail    []change[approx.Set]
	domainTrail []change[ByteSet]
}

type change[V any] struct {
	index int32
	was   V
}

// A mark is a point to which changes can be undone.
type mark struct{ sets, domains int }

func (c *slice) mark() mark { return mark{len(c.setTrail), len(c.domainTrail)} }

func (c *slice) undo(m mark) {
	c.setTrail = rewind(c.setTrail, m.sets, c.sets)
	c.domainTrail = rewind(c.domainTrail, m.domains, c.domains)
}

func rewind[V any](trail []change[V], length int, values []V) []change[V] {
	for _, entry := range slices.Backward(trail[length:]) {
		values[entry.index] = entry.was
	}
	return trail[:length]
}

func zeroed[V any](buffer []V, length int) []V { return append(buffer[:0], make([]V, length)...) }

// prepare draws the consequences of the conditions, once for a slice. It returns
// false if they contradict each other.
func (c *slice) prepare() bool {
	if len(c.sets) > 0 {
		return true
	}
	for i := range c.steps {
		c.sets = append(c.sets, c.steps[i].e.Values())
	}
	c.demanded, c.setChanged = zeroed(c.demanded, len(c.steps)), zeroed(c.setChanged, len(c.steps))
	c.domainChanged = zeroed(c.domainChanged, len(c.domains))
	c.pass, c.lastChange, c.setTrail, c.domainTrail = 0, 0, c.setTrail[:0], c.domainTrail[:0]
	for _, root := range c.roots {
		if !c.demand(root, approx.Exact(1, 1)) {
			return false
		}
	}
	return c.propagate()
}

// propagate follows up the changes made since it last ran, and returns false on a conflict.
func (c *slice) propagate() bool {
	for range maxRounds {
		if !c.forwardPass() || !c.backwardPass() {
			return false
		}
		if c.lastChange < c.pass || c.solver.expired() {
			break
		}
	}
	return true
}

func (c *slice) operandChanged(st *step, since int) bool {
	for _, arg := range st.operands() {
		if c.setChanged[arg] >= since {
			return true
		}
	}
	return false
}

func (c *slice) operation(st *step) approx.Operation {
	operation := operationOf(st.e)
	for i, arg := range st.operands() {
		operation.Args[i] = c.sets[arg]
	}
	return operation
}

func (c *slice) forwardPass() bool {
	c.pass++
	c.spend(len(c.steps))
	for i := range c.steps {
		var set approx.Set
		switch st := &c.steps[i]; {
		case st.table != nil && c.domainChanged[st.variable] >= c.pass-1:
			set = c.leafValues(st)
		case c.operandChanged(st, c.pass-1):
			operation := c.operation(st)
			if set = forward(st.e, &operation); st.isCall() {
				c.spend(cornersWork)
			}
		default:
			continue
		}
		if !c.shrink(int32(i), set) {
			return false
		}
	}
	return true
}

func (c *slice) leafValues(leaf *step) approx.Set {
	domain := c.domains[leaf.variable]
	if domain.Len() == 1 {
		return approx.Exact(leaf.table[domain.nth(0)], leaf.e.Width())
	}
	return c.solver.hull(&byteTerm{e: leaf.e, key: leaf.e.Shape(), input: c.inputs[leaf.variable], allowed: domain})
}

func (c *slice) backwardPass() bool {
	c.pass++
	c.spend(len(c.steps))
	for i := len(c.steps) - 1; i >= 0; i-- {
		st := &c.steps[i]
		if !c.demanded[i] || c.setChanged[i] < c.pass-2 && !c.operandChanged(st, c.pass-2) {
			continue
		}
		operation := c.operation(st)
		for j, arg := range st.operands() {
			if !operation.Args[j].IsExact() && !c.demand(arg, backward(st.e, &operation, j, c.sets[i])) {
				return false
			}
			if st.isCall() && !operation.Args[j].IsExact() {
				c.spend(2*cornersWork + inversionWork*int(bv.Bool(c.sets[arg] != operation.Args[j])))
			}
		}
	}
	return true
}

// demand requires a step's value to be in wanted.
func (c *slice) demand(i int32, wanted approx.Set) bool {
	before := c.sets[i]
	if !c.shrink(i, wanted) {
		return false
	}
	changed := c.sets[i] != before
	c.demanded[i] = c.demanded[i] || changed
	// An interval cannot lose one value from its middle, but a domain can.
	if st := &c.steps[i]; st.table != nil && (changed || wanted.Span == bv.Mask(wanted.Width)-1) {
		domain := c.domains[st.variable]
		c.spend(domain.Len())
		if !changed {
			return c.setDomain(st.variable, filter(domain, st.table, wanted))
		}
		return c.setDomain(st.variable, filter(domain, st.table, c.sets[i]))
	}
	return true
}

func (c *slice) shrink(i int32, to approx.Set) bool {
	c.spend(transferWork)
	both, ok := c.sets[i].Meet(to)
	if ok && both != c.sets[i] {
		if len(c.setTrail) == cap(c.setTrail) { // append would leave four times its size as garbage
			c.setTrail = slices.Grow(c.setTrail, len(c.setTrail))
		}
		c.setTrail = append(c.setTrail, change[approx.Set]{i, c.sets[i]})
		c.sets[i], c.setChanged[i], c.lastChange = both, c.pass, c.pass
	}
	return ok
}

func (c *slice) setDomain(variable int32, domain ByteSet) bool {
	if domain.isEmpty() {
		return false
	}
	if domain != c.domains[variable] {
		c.domainTrail = append(c.domainTrail, change[ByteSet]{variable, c.domains[variable]})
		c.domains[variable], c.domainChanged[variable], c.lastChange = domain, c.pass, c.pass
	}
	return true
}
