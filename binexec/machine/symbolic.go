package machine

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// computeSymbolic builds the expression for a pure statement with a symbolic operand.
func (m *Machine) computeSymbolic(code *ir.Block, s *ir.Stmt) memory.Value {
	if s.Kind == ir.Compute && s.Op == bv.Select && m.values[s.Args[0]].Sym == nil {
		return m.values[s.Args[2-m.values[s.Args[0]].Bits]]
	}
	var args [4]*expr.Expr
	operands := s.Operands()
	for i, operand := range operands {
		args[i] = m.operand(code, operand).Expr(m.exprs, code.Stmts[operand].Width)
	}
	b, x, y := m.exprs, args[0], args[1]
	lane := func(e *expr.Expr, i uint8) *expr.Expr { return b.Extract(e, i*s.Lane, s.Lane) }
	switch s.Kind {
	case ir.Call:
		return memory.ValueOf(b.Call(s.Func, args[:len(operands)]...))
	case ir.Packed:
		return m.gather(64/s.Lane, func(i uint8) *expr.Expr {
			return b.SExt(b.Binary(s.Op, lane(x, i), lane(y, i)), s.Lane)
		})
	case ir.SignBits:
		return m.gather(64/s.Lane, func(i uint8) *expr.Expr { return b.Extract(x, (i+1)*s.Lane-1, 1) })
	case ir.Interleave:
		return m.gather(64/s.Lane, func(i uint8) *expr.Expr { return lane(args[i%2], i/2) })
	}
	return memory.ValueOf(m.apply(s, x, y, args[2]))
}

// gather joins count parts, the first of them lowest.
func (m *Machine) gather(count uint8, part func(i uint8) *expr.Expr) memory.Value {
	whole := part(0)
	for i := uint8(1); i < count; i++ {
		whole = m.exprs.Concat(part(i), whole)
	}
	return memory.ValueOf(whole)
}

// apply does not take the binary operators.
func (m *Machine) apply(s *ir.Stmt, x, y, z *expr.Expr) *expr.Expr {
	b := m.exprs
	switch s.Op {
	case bv.ZExt:
		return b.ZExt(x, s.Width)
	case bv.SExt:
		return b.SExt(x, s.Width)
	case bv.Extract:
		return b.Extract(x, s.Low, s.Width)
	case bv.Concat:
		return b.Concat(x, y)
	case bv.UDivWide, bv.URemWide:
		return b.DivideWide(s.Op, x, y, z)
	case bv.Select:
		if value, known := m.solver.Decide(m.state.path, x); known {
			x = b.Bool(value)
		}
		return b.Select(x, y, z)
	}
	return b.Unary(s.Op, x)
}
