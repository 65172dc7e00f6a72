package uop

import (
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// none stands for the zero slot among a plan's operands.
const none = ^ir.Value(0)

// A plan is an operation whose operands are still values.
type plan struct {
	Op
	operands [4]ir.Value // for slots A, B and C; only Eval takes four
}

func newPlan(op Op, operands ...ir.Value) plan {
	p := plan{Op: op, operands: [4]ir.Value{none, none, none, none}}
	copy(p.operands[:], operands)
	return p
}

// A selector chooses operations for the statements of a block.
type selector struct {
	stmts []ir.Stmt
	users []uint16
}

func isTruncation(s *ir.Stmt) bool { return s.Kind == ir.Compute && s.Op == bv.Extract && s.Low == 0 }

// untruncated returns the widest value that v is the low bits of.
func (c *selector) untruncated(v ir.Value) ir.Value {
	for isTruncation(&c.stmts[v]) {
		v = c.stmts[v].Args[0]
	}
	return v
}

// holder returns the value whose slot serves for v.
func (c *selector) holder(v ir.Value) ir.Value {
	for v != none {
		v = c.untruncated(v)
		s := &c.stmts[v]
		if s.Kind == ir.Const && s.Literal == 0 {
			return none
		}
		// Results are stored masked, so only a truncation has upper bits to clear.
		if s.Kind != ir.Compute || s.Op != bv.ZExt || isTruncation(&c.stmts[s.Args[0]]) {
			break
		}
		v = s.Args[0]
	}
	return v
}

func (c *selector) constant(v ir.Value) (uint64, bool) {
	return c.stmts[v].Literal, c.stmts[v].Kind == ir.Const
}

// split returns v as an operand plus a constant, one of which is nothing.
func (c *selector) split(v ir.Value) (ir.Value, uint64) {
	if literal, ok := c.constant(v); ok {
		return none, literal
	}
	return v, 0
}

// foldable returns the statement behind v if it applies op, and if computing it
// again inside its user is unlikely to keep an overwritten register alive.
func (c *selector) foldable(v ir.Value, op bv.Op, user *ir.Stmt) *ir.Stmt {
	v = c.untruncated(v)
	if s := &c.stmts[v]; s.Kind == ir.Compute && s.Op == op && (c.users[v] == 1 || s.Inst == user.Inst) {
		return s
	}
	return nil
}

// sum plans x + y, either of which may be none, in the form of an address.
func (c *selector) sum(x, y ir.Value, user *ir.Stmt) plan {
	var p plan
	for {
		x, y = c.peelConstant(x, &p.Imm, user), c.peelConstant(y, &p.Imm, user)
		if x == none {
			x, y = y, none
		}
		if x == none || y != none {
			break
		}
		inner := c.foldable(x, bv.Add, user)
		if inner == nil {
			break
		}
		x, y = inner.Args[0], inner.Args[1]
	}
	if index, shift, ok := c.scaled(y, user); ok {
		y, p.Shift = index, shift
	} else if index, shift, ok := c.scaled(x, user); ok {
		x, y, p.Shift = y, index, shift
	}
	switch {
	case y == none:
		p.Code = AddImm
	case p.Shift == 0:
		p.Code = Add
	default:
		p.Code = Scale
	}
	return newPlan(p.Op, x, y)
}

func (c *selector) peelConstant(v ir.Value, total *uint64, user *ir.Stmt) ir.Value {
	for v != none {
		if literal, ok := c.constant(v); ok {
			*total += literal
			return none
		}
		s := c.foldable(v, bv.Add, user)
		if s == nil || c.stmts[s.Args[1]].Kind != ir.Const {
			break
		}
		*total += c.stmts[s.Args[1]].Literal
		v = s.Args[0]
	}
	return v
}

func (c *selector) scaled(v ir.Value, user *ir.Stmt) (index ir.Value, shift uint8, ok bool) {
	if v == none {
		return none, 0, false
	}
	if s := c.foldable(v, bv.Shl, user); s != nil {
		if count, ok := c.constant(s.Args[1]); ok && count < 64 {
			return s.Args[0], uint8(count), true
		}
	}
	return none, 0, false
}

// access plans a load or store. first is the operation for one byte.
func (c *selector) access(s *ir.Stmt, first Code) plan {
	p := c.sum(s.Args[0], none, s)
	p.Code, p.Inst = first, s.Inst
	for width := s.Width; width > 8; width /= 2 {
		p.Code++
	}
	if s.Kind == ir.Store {
		p.operands[2], p.Mask = c.split(s.Args[1])
	}
	return p
}

// value plans the computation of a value that is its own holder.
func (c *selector) value(v ir.Value) plan {
	s := &c.stmts[v]
	x, y := s.Args[0], s.Args[1]
	switch s.Kind {
	case ir.Const:
		return newPlan(Op{Code: AddImm, Imm: s.Literal, Mask: ^uint64(0)})
	case ir.Load:
		return c.access(s, Load8)
	case ir.Packed:
		y, imm := c.split(y)
		return newPlan(Op{Code: Packed, Inst: uint8(s.Op), Shift: s.Lane, Imm: imm}, x, y)
	case ir.SignBits:
		return newPlan(Op{Code: SignBits, Shift: s.Lane}, x)
	case ir.Interleave:
		return newPlan(Op{Code: Interleave, Shift: s.Lane}, x, y)
	case ir.Compute:
		if p, ok := c.comparison(v); ok {
			return p
		}
		if s.Op.IsBinary() {
			return c.binary(s)
		}
		if s.Op != bv.UDivWide && s.Op != bv.URemWide {
			return c.reshape(s)
		}
	}
	return newPlan(Op{Code: Eval, Imm: uint64(v)}, s.Operands()...)
}

// reshape plans the operators that do not take two operands of one width.
func (c *selector) reshape(s *ir.Stmt) plan {
	x, y, mask := s.Args[0], s.Args[1], bv.Mask(s.Width)
	from := c.stmts[x].Width
	switch s.Op {
	case bv.Not:
		return newPlan(Op{Code: Xor, Imm: mask, Mask: mask}, x)
	case bv.Neg:
		return newPlan(Op{Code: Sub, Mask: mask}, none, x)
	case bv.ZExt:
		return newPlan(Op{Code: AddImm, Mask: bv.Mask(from)}, x)
	case bv.SExt:
		return newPlan(Op{Code: SarImm, Shift: 64 - from, Imm: uint64(64 - from), Mask: mask}, x)
	case bv.Extract:
		return newPlan(Op{Code: ShrImm, Shift: s.Low, Mask: mask}, x)
	case bv.Select:
		otherwise, imm := c.split(s.Args[2])
		return newPlan(Op{Code: Select, Imm: imm, Mask: mask}, y, otherwise, x)
	case bv.Concat:
		low := c.stmts[y].Width
		if high := &c.stmts[x]; s.Width == 64 && high.Kind == ir.Compute && high.Op == bv.Extract && high.Low == low {
			return newPlan(Op{Code: Merge, Mask: bv.Mask(low)}, high.Args[0], y)
		}
		return newPlan(Op{Code: Concat, Shift: low, Imm: bv.Mask(low), Mask: mask}, x, y)
	}
	return newPlan(Op{Code: Unary, Inst: uint8(s.Op), Shift: s.Width, Mask: mask}, x)
}

func (c *selector) binary(s *ir.Stmt) plan {
	x, y, mask := s.Args[0], s.Args[1], bv.Mask(s.Width)
	if _, ok := c.constant(x); ok && s.Op.IsCommutative() {
		x, y = y, x
	}
	rest, imm := c.split(y)
	switch s.Op {
	case bv.Add:
		p := c.sum(x, y, s)
		p.Mask = mask
		return p
	case bv.Sub:
		x, minuend := c.split(x)
		return newPlan(Op{Code: Sub, Imm: minuend - imm, Mask: mask}, x, rest)
	case bv.And:
		if rest == none {
			return newPlan(Op{Code: AddImm, Mask: imm}, x)
		}
		return newPlan(Op{Code: And, Mask: mask}, x, y)
	case bv.Or:
		return newPlan(Op{Code: Or, Imm: imm, Mask: mask}, x, rest)
	case bv.Xor:
		return newPlan(Op{Code: Xor, Imm: imm, Mask: mask}, x, rest)
	case bv.Mul:
		return newPlan(Op{Code: Mul, Imm: imm, Mask: mask}, x, rest)
	}
	if p, ok := shift(s, rest, imm); ok {
		return p
	}
	return newPlan(Op{Code: Binary, Inst: uint8(s.Op), Shift: s.Width, Imm: imm, Mask: mask}, x, rest)
}

// shift plans a shift or rotation by variable, or if that is none, by count.
func shift(s *ir.Stmt, variable ir.Value, count uint64) (plan, bool) {
	x, mask := s.Args[0], bv.Mask(s.Width)
	known := variable == none && count < uint64(s.Width)
	switch {
	case s.Op == bv.Shl && known:
		return newPlan(Op{Code: Scale, Shift: uint8(count), Mask: mask}, none, x), true
	case s.Op == bv.Shl:
		return newPlan(Op{Code: Shl, Mask: mask}, x, s.Args[1]), true
	case s.Op == bv.LShr && known:
		return newPlan(Op{Code: ShrImm, Shift: uint8(count), Mask: mask >> count}, x), true
	case s.Op == bv.LShr:
		return newPlan(Op{Code: Shr, Mask: mask}, x, s.Args[1]), true
	case s.Op == bv.AShr && known:
		return newPlan(Op{Code: SarImm, Shift: 64 - s.Width, Imm: uint64(64-s.Width) + count, Mask: mask}, x), true
	case s.Op == bv.RotL && known && s.Width == 32:
		return newPlan(Op{Code: Rot32, Shift: uint8(count)}, x), true
	case s.Op == bv.RotL && known && s.Width == 64:
		return newPlan(Op{Code: Rot64, Shift: uint8(count)}, x), true
	}
	return plan{}, false
}

// comparison plans v if it is a comparison or the negation of one.
func (c *selector) comparison(v ir.Value) (plan, bool) {
	var flip uint8
	s := &c.stmts[v]
	for ; s.Kind == ir.Compute && s.Op == bv.Not && s.Width == 1; s = &c.stmts[s.Args[0]] {
		flip ^= 1
	}
	if s.Kind != ir.Compute || !s.Op.IsComparison() {
		return plan{}, false
	}
	x, y := s.Args[0], s.Args[1]
	width := c.stmts[x].Width
	op := Op{Code: Eq + Code(s.Op-bv.Eq), Shift: 64 - width, Flip: flip, Mask: bv.Mask(width)}
	largest := op.Mask >> bv.Bool(s.Op == bv.Slt)
	switch literal, ok := c.constant(x); {
	case ok && s.Op == bv.Eq:
		x, y, op.Imm = y, none, literal
	case ok && literal != largest: // k < y is not y < k+1
		x, y, op.Imm, op.Flip = y, none, literal+1, flip^1
	default:
		y, op.Imm = c.split(y)
	}
	return newPlan(op, x, y), true
}

func (c *selector) branch(cond ir.Value) plan {
	p, ok := c.comparison(cond)
	if !ok {
		return newPlan(Op{Code: BranchEq, Flip: 1, Mask: 1}, cond)
	}
	p.Code += BranchEq - Eq
	if p.Code != BranchEq || p.operands[1] != none || p.Imm != 0 {
		return p
	}
	tested := c.untruncated(p.operands[0])
	if s := &c.stmts[tested]; s.Kind == ir.Compute && s.Op == bv.And && c.users[tested] == 1 {
		if bits, ok := c.constant(s.Args[1]); ok {
			p.operands[0], p.Mask = s.Args[0], p.Mask&bits
		} else {
			p.Code, p.operands[0], p.operands[1] = BranchTest, s.Args[0], s.Args[1]
		}
	}
	return p
}

func (c *selector) exit(e *ir.Exit) plan {
	switch e.Kind {
	case ir.ExitBranch:
		return c.branch(e.Cond)
	case ir.ExitReturn:
		return newPlan(Op{Code: Return}, e.Target)
	case ir.ExitJump, ir.ExitCall:
		direct, indirect := Jump, JumpTo
		if e.Kind == ir.ExitCall {
			direct, indirect = Call, CallTo
		}
		if _, ok := c.constant(e.Target); ok {
			return newPlan(Op{Code: direct})
		}
		return newPlan(Op{Code: indirect}, e.Target)
	}
	return newPlan(Op{Code: Leave})
}
