package ir

import (
	"errors"
	"fmt"

	"github.com/binexec/binexec/lift/bv"
)

// Validate returns the first way in which b breaks the rules of the IR.
func (b *Block) Validate() error {
	if len(b.Insts) == 0 {
		return errors.New("the block has no instruction")
	}
	var order orderCheck
	for i := range b.Stmts {
		s := &b.Stmts[i]
		for _, operand := range s.Operands() {
			if int(operand) >= i || !b.Stmts[operand].hasValue() {
				return fmt.Errorf("statement %d uses %d, which is no earlier value", i, operand)
			}
		}
		err := order.check(b, s)
		if !b.widthsAgree(s) {
			err = errors.New("the widths are wrong")
		}
		if err != nil {
			return fmt.Errorf("statement %d, %s: %w", i, b.stmtText(Value(i)), err)
		}
	}
	if b.Exit.HasTarget() && !b.isValue(b.Exit.Target, 64) {
		return errors.New("the target is not a 64-bit value")
	}
	if b.Exit.Kind == ExitBranch && (!b.isValue(b.Exit.Cond, 1) || b.Stmts[b.Exit.Target].Kind != Const) {
		return errors.New("a branch needs a bit and a constant target")
	}
	for _, c := range b.Conditions {
		if !b.isValue(c.Bit, 1) || int(c.Inst) >= len(b.Insts) {
			return errors.New("a condition needs a bit and an instruction")
		}
	}
	return nil
}

func (s *Stmt) hasValue() bool { return s.Kind != Put && s.Kind != Store && s.Kind != Trap }

func (b *Block) isValue(v Value, width uint8) bool {
	return int(v) < len(b.Stmts) && b.Stmts[v].hasValue() && b.Stmts[v].Width == width
}

// An orderCheck follows the statements of a block, and holds each against those before it.
type orderCheck struct {
	written     regSet
	inst        uint8
	stored, put bool // by this instruction
}

func (c *orderCheck) check(b *Block, s *Stmt) error {
	if s.Inst < c.inst || int(s.Inst) >= len(b.Insts) {
		return errors.New("its instruction is out of order")
	}
	if s.Inst > c.inst {
		c.inst, c.stored, c.put = s.Inst, false, false
	}
	switch {
	case s.IsRestartPoint() && c.put, s.IsRestartPoint() && s.Kind != Store && c.stored:
		return errors.New("its instruction could not be restarted")
	case s.Kind == Get && c.written.has(s.Reg):
		return errors.New("it follows a Put of the same slot")
	case s.Kind == Get && s.Reg.isFlags() && (s.Reg == FlagOp || !b.ReadsFlags):
		return errors.New("the block is not specialised on the flags that it reads")
	case s.Kind == Put && s.Reg == FlagOp && b.Stmts[s.Args[0]].Kind != Const:
		return errors.New("the flag operation is not a constant")
	case s.Kind == Put:
		c.written.add(s.Reg)
		c.put = true
	case s.Kind == Store:
		c.stored = true
	}
	return nil
}

func isWholeBytes(width uint8) bool { return width == 8 || width == 16 || width == 32 || width == 64 }

func (b *Block) widthsAgree(s *Stmt) bool {
	var args [4]uint8
	for i, operand := range s.Operands() {
		args[i] = b.Stmts[operand].Width
	}
	if s.hasValue() && (s.Width == 0 || s.Width > 64) {
		return false
	}
	switch s.Kind {
	case Const:
		return s.Literal <= bv.Mask(s.Width)
	case Get:
		return s.Width == 64 && s.Reg < NumRegs
	case Put:
		return args[0] == 64 && s.Reg < NumRegs
	case Trap:
		return args[0] == 1
	case Unspecified:
		return args[0] == s.Width
	case Load:
		return args[0] == 64 && isWholeBytes(s.Width)
	case Store:
		return args == [4]uint8{64, s.Width} && isWholeBytes(s.Width)
	case Packed:
		return args == [4]uint8{64, 64} && s.Width == 64 && isWholeBytes(s.Lane) && s.Op.IsBinary()
	case SignBits:
		return args[0] == 64 && isWholeBytes(s.Lane) && s.Width == 64/s.Lane
	case Interleave:
		return args == [4]uint8{32, 32} && s.Width == 64 && isWholeBytes(s.Lane) && s.Lane < 64
	case Call:
		for i := range s.Func.Arity() {
			if args[i] != s.Func.OperandWidth(i) {
				return false
			}
		}
		return s.Width == s.Func.Width()
	}
	return operatorWidthsAgree(s, args)
}

func operatorWidthsAgree(s *Stmt, args [4]uint8) bool {
	switch s.Op {
	case bv.ZExt, bv.SExt:
		return args[0] < s.Width
	case bv.Extract:
		return s.Width < args[0] && s.Low <= args[0]-s.Width
	case bv.Concat:
		return args[0]+args[1] == s.Width
	case bv.Select:
		return args == [4]uint8{1, s.Width, s.Width}
	case bv.UDivWide, bv.URemWide:
		return args == [4]uint8{64, 64, 64} && s.Width == 64
	case bv.Eq, bv.Ult, bv.Slt:
		return args[0] == args[1] && s.Width == 1
	}
	return s.Op.IsBinary() && args == [4]uint8{s.Width, s.Width} || s.Op.IsUnary() && args[0] == s.Width
}
