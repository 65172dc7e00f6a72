package solver

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/lift/bv"
)

// A program is a DAG of expressions laid out flat, operands first, to be run on
// many inputs. Its variables are the input bytes, numbered as they are met.
type program struct {
	steps  []step
	values []uint64 // of each step, in the last run
	inputs []uint32 // the id of each variable
	bytes  []byte   // the value of each variable, for the next run

	stepOf     expr.Memo[int32]
	variableOf expr.Memo[int32]
}

// A step is a constant, an operator, or a leaf: a whole term of one variable,
// given as a table.
type step struct {
	e        *expr.Expr
	table    *[256]uint64
	args     [4]int32
	variable int32
	arity    uint8
}

func (st *step) operands() []int32 { return st.args[:st.arity] }

func (g *program) reset() {
	g.steps, g.values, g.inputs, g.bytes = g.steps[:0], g.values[:0], g.inputs[:0], g.bytes[:0]
	g.stepOf.Reset()
	g.variableOf.Reset()
}

// add appends the steps that e needs and returns the last. Terms of one byte
// become leaves if tableOf has a table for them, as it must for an Input.
func (g *program) add(e *expr.Expr, tableOf func(*expr.Expr) *[256]uint64) int32 {
	if index, ok := g.stepOf.Get(e.Hash()); ok {
		return index
	}
	st := step{e: e}
	if id, ok := e.SoleInput(); ok {
		st.table, st.variable = tableOf(e), g.variable(id)
	}
	if st.table == nil {
		st.arity = uint8(len(e.Args()))
		for i, arg := range e.Args() {
			st.args[i] = g.add(arg, tableOf)
		}
	}
	index := int32(len(g.steps))
	constant, _ := e.Const()
	g.steps, g.values = append(g.steps, st), append(g.values, constant)
	g.stepOf.Put(e.Hash(), index)
	return index
}

func (g *program) variable(id uint32) int32 {
	key := byteKey(id).Mix(0, 0)
	variable, ok := g.variableOf.Get(key)
	if !ok {
		variable = int32(len(g.inputs))
		g.inputs, g.bytes = append(g.inputs, id), append(g.bytes, 0)
		g.variableOf.Put(key, variable)
	}
	return variable
}

// run computes the steps from first up to, but not including, end.
func (g *program) run(first, end int32) {
	values := g.values
	for i := first; i < end; i++ {
		switch st := &g.steps[i]; {
		case st.table != nil:
			values[i] = st.table[g.bytes[st.variable]]
		case st.arity > 0:
			args := [4]uint64{values[st.args[0]], values[st.args[1]], values[st.args[2]], values[st.args[3]]}
			values[i] = st.e.Apply(&args)
		}
	}
}

func (st *step) isCall() bool { return st.table == nil && st.e.Op() == bv.Call }

// calls yields the floating-point calls that are not hidden in a leaf.
func (g *program) calls(yield func(*step) bool) {
	for i := range g.steps {
		if st := &g.steps[i]; st.isCall() && !yield(st) {
			return
		}
	}
}

func (g *program) callCount() (count int) {
	for range g.calls {
		count++
	}
	return count
}
