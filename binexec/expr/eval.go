package expr

import "github.com/binexec/binexec/lift/bv"

// Apply computes e's operator on concrete operands. e must not be an Input.
func (e *Expr) Apply(args *[4]uint64) uint64 {
	x, y := args[0], args[1]
	switch e.op {
	case bv.Const:
		return e.values.Start
	case bv.Add:
		return (x + y) & e.mask()
	case bv.ZExt:
		return x
	case bv.SExt:
		return uint64(bv.Signed(x, e.args[0].Width())) & e.mask()
	case bv.Extract:
		return x >> e.detail & e.mask()
	case bv.Concat:
		return x<<e.args[1].Width() | y
	case bv.Select:
		return args[2-x&1]
	case bv.UDivWide, bv.URemWide:
		return bv.DivideWide(e.op, x, y, args[2])
	case bv.Call:
		return e.Func().Eval(*args) & e.mask()
	case bv.Lookup:
		return entry(e.table.entries, x)
	}
	if e.arity == 1 {
		return bv.Unary(e.op, e.Width(), x)
	}
	return bv.Binary(e.op, e.args[0].Width(), x, y)
}

const (
	// Terms this shallow are cheaper to compute than to remember.
	maxUnmemoisedDepth = 3
	maxRemembered      = keptMemoSlots / 4
)

// An Evaluator computes expressions on witnesses. It remembers the values of
// terms until it is given another witness.
type Evaluator struct {
	witness Witness
	values  Memo[uint64]
	limit   int // on the size of values
}

// NewEvaluator returns an Evaluator.
func NewEvaluator() *Evaluator { return new(Evaluator) }

// Eval returns e's value when the input is w.
func (v *Evaluator) Eval(e *Expr, w Witness) uint64 {
	if w == v.witness && v.values.Len() < v.limit {
		return v.eval(e)
	}
	v.witness = w
	v.values.Reset()
	value := v.eval(e)
	// Room in proportion to e keeps the cost of starting afresh amortised.
	v.limit = maxRemembered + 2*v.values.Len()
	return value
}

func (v *Evaluator) eval(e *Expr) uint64 {
	switch {
	case e.op == bv.Const:
		return e.values.Start
	case e.op == bv.Input:
		return uint64(v.witness.Byte(e.inputs.First))
	case e.depth <= maxUnmemoisedDepth:
		return v.compute(e)
	}
	value, ok := v.values.Get(e.hash)
	if !ok {
		value = v.compute(e)
		v.values.Put(e.hash, value)
	}
	return value
}

func (v *Evaluator) compute(e *Expr) uint64 {
	if e.op == bv.Select {
		return v.eval(e.args[2-v.eval(e.args[0])])
	}
	var args [4]uint64
	for i, arg := range e.Args() {
		args[i] = v.eval(arg)
	}
	return e.Apply(&args)
}
