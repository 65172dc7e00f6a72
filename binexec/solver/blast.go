package solver

import (
	"math/bits"

	"github.com/binexec/binexec/binexec/solver/internal/circuit"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
)

// blast hands the slice to gini.
func (c *slice) blast() Verdict {
	if !c.prepare() {
		return Unsat
	}
	s := c.solver
	if c.isNumerical() && !s.allows(c.difficulty()/hardness*gateWork) { // not even to build the circuit
		return Unknown
	}
	s.stats.SATCalls++
	gates := circuit.New(func() bool {
		c.spend(gateWork)
		return s.expired()
	})
	variables := make([]circuit.Word, len(c.domains))
	for variable, domain := range c.domains {
		variables[variable] = blastVariable(gates, domain)
	}
	words := make([]circuit.Word, len(c.steps))
	for i := range c.steps {
		if s.expired() {
			return Unknown
		}
		// What propagation learned makes later circuits smaller.
		words[i] = gates.Pin(c.blastStep(gates, &c.steps[i], variables, words), c.sets[i].Zeros, c.sets[i].Ones)
		c.spend(transferWork)
	}
	if s.expired() {
		return Unknown
	}
	s.limits.allowed = max(s.limits.allowed, leastWithSearch)
	satisfiable, finished, work := gates.Solve(s.limits.ctx, s.workLeft())
	s.stats.Work += work
	switch {
	case !finished:
		return Unknown
	case !satisfiable:
		return Unsat
	}
	for variable, word := range variables {
		c.bytes[variable] = byte(gates.Value(word))
	}
	if !c.holds() { // never pass on a wrong witness
		return Unknown
	}
	return Sat
}

// hardness is how many gates one of a multiplier or divider counts as: those make SAT search far harder.
const hardness = 4

// difficulty estimates the slice's gates.
func (c *slice) difficulty() (gates int) {
	const perCell, perPlainCall = 3 * hardness, 1000
	size := func(i int32) int {
		if set := c.sets[i]; set.IsExact() {
			return bits.OnesCount64(set.Start ^ set.Start<<1)
		}
		return bits.Len64(c.sets[i].Span)
	}
	for i := range c.steps {
		switch st, op := &c.steps[i], c.steps[i].e.Op(); {
		case st.arity == 0:
		case op == bv.Call:
			switch m := st.e.Func().Meaning(); m.Op {
			case fp.OpAdd, fp.OpSub, fp.OpMin, fp.OpMax, fp.OpCompare, fp.OpConvert, fp.OpRound:
				gates += perPlainCall
			default:
				gates += perCell * int(m.From.Fraction) * min(size(st.args[0]), int(m.From.Fraction))
			}
		case op >= bv.Mul && op <= bv.SRem, op == bv.UDivWide, op == bv.URemWide:
			gates += perCell * size(st.args[st.arity-2]) * size(st.args[st.arity-1])
		case op.IsBinary():
			gates += size(st.args[0])
		}
	}
	c.spend(len(c.steps) * stepWork)
	return gates
}

func blastVariable(gates *circuit.Circuit, domain ByteSet) circuit.Word {
	if domain.Len() == 1 {
		return gates.Const(uint64(domain.nth(0)), 8)
	}
	var member [256]uint64
	for value := range domain.All() {
		member[value] = 1
	}
	word := gates.Variable(8)
	gates.Pin(gates.Lookup(word, member[:], 1), 0, 1)
	return word
}

func (c *slice) blastStep(gates *circuit.Circuit, st *step, variables, words []circuit.Word) circuit.Word {
	e := st.e
	x, y, z := words[st.args[0]], words[st.args[1]], words[st.args[2]]
	switch op := e.Op(); {
	case st.table != nil:
		c.spend(len(st.table) * int(e.Width()) / 8)
		return gates.Lookup(variables[st.variable], st.table[:], e.Width())
	case op == bv.Const:
		value, _ := e.Const()
		return gates.Const(value, e.Width())
	case op.IsBinary():
		return gates.Binary(op, x, y)
	case op.IsUnary():
		return gates.Unary(op, x)
	case op == bv.Select:
		return gates.Select(x, y, z)
	case op == bv.ZExt, op == bv.SExt:
		return gates.Extend(op, x, e.Width())
	case op == bv.Extract:
		return x[e.Low():][:e.Width()]
	case op == bv.Concat:
		return circuit.Concat(x, y)
	case op == bv.Call:
		return gates.Call(e.Func(), x, y, z, words[st.args[3]])
	case op == bv.Lookup:
		return gates.Lookup(x, e.Table(), e.Width())
	}
	return gates.DivideWide(e.Op(), x, y, z)
}
