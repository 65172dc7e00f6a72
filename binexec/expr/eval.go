package expr

import (
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
)

// Apply computes e's operator on concrete operands. e must not be an Input.
func (e *Expr) Apply(args *[4]uint64) uint64 { return e.apply(args) }

func (s *shape) apply(args *[4]uint64) uint64 {
	x, y := args[0], args[1]
	switch s.op {
	case bv.Const:
		return s.values.Start
	case bv.Add:
		return (x + y) & bv.Mask(s.values.Width)
	case bv.ZExt:
		return x
	case bv.SExt:
		return uint64(bv.Signed(x, s.operands[0].Width())) & bv.Mask(s.values.Width)
	case bv.Extract:
		return x >> s.detail & bv.Mask(s.values.Width)
	case bv.Concat:
		return x<<s.operands[1].Width() | y
	case bv.Select:
		return args[2-x&1]
	case bv.UDivWide, bv.URemWide:
		return bv.DivideWide(s.op, x, y, args[2])
	case bv.Call:
		return fp.Func(s.detail).Eval(*args) & bv.Mask(s.values.Width)
	case bv.Lookup:
		return entry(s.table.entries, x)
	}
	if s.arity == 1 {
		return bv.Unary(s.op, s.values.Width, x)
	}
	return bv.Binary(s.op, s.operands[0].Width(), x, y)
}

const (
	// Terms this shallow, or this near to remembered ones, are cheaper to compute than to remember.
	maxUnmemoisedDepth = 3
	leastMemoisedSteps = 8
	maxRemembered      = 1 << 13
)

// An Evaluator computes expressions on witnesses. It remembers the values of
// terms until it is given another witness.
type Evaluator struct {
	witness Witness
	values  Memo[uint64]
	limit   int // on the size of values
	steps   int // that no remembered value has spared
}

// NewEvaluator returns an Evaluator.
func NewEvaluator() *Evaluator { return new(Evaluator) }

// Eval returns e's value when the input is w.
func (v *Evaluator) Eval(e *Expr, w Witness) uint64 {
	if w == v.witness && v.values.Len() < v.limit {
		return v.eval(e, 0)
	}
	v.witness = w
	v.values.Reset()
	value := v.eval(e, 0)
	// Room in proportion to e keeps the cost of starting afresh amortised.
	v.limit = maxRemembered + 2*v.values.Len()
	return value
}

// eval computes e on the bytes that lie so many further on.
func (v *Evaluator) eval(e *Expr, further uint32) uint64 {
	s, first := e.shape, e.first+further
	switch {
	case s.op == bv.Const:
		return s.values.Start
	case s.op == bv.Input:
		return uint64(v.witness.Byte(first))
	case s.depth <= maxUnmemoisedDepth:
		return v.compute(s, first-s.origin)
	}
	value, ok := v.values.Get(s.hashAt(first))
	if !ok {
		before := v.steps
		if value = v.compute(s, first-s.origin); v.steps-before >= leastMemoisedSteps {
			v.steps = before
			v.values.Put(s.hashAt(first), value)
		}
	}
	return value
}

func (v *Evaluator) compute(s *shape, further uint32) uint64 {
	if v.steps++; s.op == bv.Select {
		return v.eval(s.operands[2-v.eval(s.operands[0], further)], further)
	}
	var args [4]uint64
	for i, arg := range s.operands[:s.arity] {
		args[i] = v.eval(arg, further)
	}
	return s.apply(&args)
}
